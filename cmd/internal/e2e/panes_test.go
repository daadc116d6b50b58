//go:build unix

package e2e

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"earshot/cmd/internal/testenv"
)

// paneWorld is a world with panes.
type paneWorld struct{ *testenv.Env }

func newPaneWorld(t *testing.T, vars ...string) paneWorld {
	if testing.Short() {
		t.Skip("needs tmux")
	}
	t.Parallel()
	e := testenv.New(t)
	e.Vars = e.With(vars...).Vars
	return paneWorld{Env: e.WithTmux()}
}

// panes returns a format's value for each pane of the session but the board.
func (w paneWorld) panes(format string) []string {
	out := w.Tmux("list-panes", "-s", "-t", "=earshot:", "-f", "#{?@earshot-overview,0,1}", "-F", format).Stdout
	return strings.FieldsFunc(out, func(r rune) bool { return r == '\n' })
}

// pane waits until an agent's watcher has started.
func (w paneWorld) pane(name string) tmuxView {
	w.T.Helper()
	view := tmuxView{Env: w.Env}
	testenv.Eventually(w.T, name+" has a pane", func() bool {
		for _, line := range w.panes("#{pane_id} #{pane_dead} #{pane_title}") {
			if f := strings.Fields(line); len(f) > 2 && f[1] == "0" && f[2] == name && (len(f) > 3 || name == "changes") {
				view.id = f[0]
			}
		}
		return view.id != ""
	})
	return view
}

// killServer ends the tmux server, and waits until it has gone.
func (w paneWorld) killServer() {
	w.T.Helper()
	pid := w.Tmux("display-message", "-p", "#{pid}").Stdout
	w.Tmux("kill-server")
	testenv.Eventually(w.T, "the server has gone", func() bool { return !isRunning(w.Env, pid) })
}

// isRunning reports whether a process exists and is no zombie.
func isRunning(e *testenv.Env, pid string) bool {
	state := e.Finish(e.Program("/bin/sh", "-c", `ps -o stat= -p "$0"`, strings.TrimSpace(pid))).Stdout
	return state != "" && !strings.Contains(state, "Z")
}

// terminal runs a shell command in a terminal of its own, played by a second
// tmux server. The command gets the world's PATH and HOME, and the given variables.
func (w paneWorld) terminal(command string, vars ...string) tmuxView {
	w.T.Helper()
	dir, err := os.MkdirTemp(w.Root, "t")
	testenv.Must(w.T, err)
	outer := w.With("EARSHOT_TMUX_SOCKET=" + filepath.Join(dir, "sock"))
	w.T.Cleanup(func() { outer.Tmux("kill-server") })
	args := slices.Concat([]string{"-f", os.DevNull, "new-session", "-d", "-P", "-F", "#{pane_id}", "-x", "120", "-y", "40",
		"env", "-i", "TMUX_TMPDIR=" + dir, "TERM=xterm-256color", "LANG=C.UTF-8", "HOME=" + w.Home, "PATH=" + w.Vars["PATH"]},
		vars, []string{"sh", "-c", command + `; echo "ended $?"; sleep 600`},
		[]string{";", "resize-window", "-x", "120", "-y", "40"}) // tmux 3.2 ignores the size of a new session
	return tmuxView{Env: outer, id: strings.TrimSpace(outer.Tmux(args...).Stdout)}
}

// A tmuxView is one pane of some tmux server.
type tmuxView struct {
	*testenv.Env
	id string
}

func (v tmuxView) text(flags ...string) string {
	return v.Tmux(append([]string{"capture-pane", "-p", "-t", v.id}, flags...)...).Stdout
}

func (v tmuxView) format(format string) string {
	return strings.TrimSpace(v.Tmux("display-message", "-p", "-t", v.id, format).Stdout)
}

// shows waits until the title and the screen hold all of the texts.
func (v tmuxView) shows(texts ...string) {
	v.T.Helper()
	var screen string
	defer func() {
		if v.T.Failed() {
			v.T.Log(strings.TrimSpace(screen))
		}
	}()
	testenv.Eventually(v.T, fmt.Sprintf("the screen shows %q", texts), func() bool {
		screen = v.format("#{pane_title}") + "\n" + v.text()
		return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(screen, text) })
	})
}

func (v tmuxView) press(keys ...string) {
	v.Tmux(append([]string{"send-keys", "-t", v.id}, keys...)...)
}

func (v tmuxView) signal(format string, signal syscall.Signal) {
	v.T.Helper()
	pid, err := strconv.Atoi(v.format(format))
	testenv.Must(v.T, err)
	testenv.Must(v.T, syscall.Kill(pid, signal))
}

func mustHear(t *testing.T, agent *testenv.Client, from, text string) {
	t.Helper()
	mail := agent.Call("messages", testenv.Args{"wait": 60}).Messages
	if len(mail) != 1 || mail[0].From != from || mail[0].Text != text {
		t.Fatalf("got %+v, want %q from %s", mail, text, from)
	}
}

func TestPanesOnTheDefaultServer(t *testing.T) {
	w := newPaneWorld(t, "EARSHOT_TMUX_SOCKET")
	elsewhere := w.With("TMUX=" + filepath.Join(w.Root, "other.sock") + ",1,0")
	ann, bob := elsewhere.Agent("ann"), elsewhere.Agent("bob")
	w.pane("ann")
	w.pane("bob")
	all := w.terminal("tmux attach -t earshot", "TMUX_TMPDIR="+w.Vars["TMUX_TMPDIR"])
	all.shows("ann ● online", "bob ● online")

	ann.Send("bob", "please review")
	all.shows("bob ● online · 1 unread")
	w.pane("ann").shows("ann → bob ✓\n", "│ please review")
	w.pane("bob").shows("ann → bob ✓\n", "┃ please review")
	mustHear(t, bob, "ann", "please review")
	w.pane("ann").shows("ann → bob ✓✓")

	layout := w.panes("#{window_layout} #{pane_active} #{window_zoomed_flag}")
	one := w.terminal(ann.Call("attach_info", testenv.Args{"agent": "bob"}).Command)
	one.shows("bob ● online", "please review", "write to bob")
	if strings.Contains(one.text(), "ann ●") {
		t.Errorf("more than bob is shown:\n%s", one.text())
	}
	one.press("stop that", "Enter")
	mustHear(t, bob, "human", "stop that")
	all.shows("human → bob ✓✓")
	one.press("C-b", "d")
	testenv.Eventually(t, "its session is gone", func() bool { return w.Tmux("list-sessions", "-F", "#S").Stdout == "earshot\n" })
	if after := w.panes("#{window_layout} #{pane_active} #{window_zoomed_flag}"); !slices.Equal(after, layout) {
		t.Errorf("the shared session changed from %q to %q", layout, after)
	}

	bob.Close()
	w.terminal(ann.Call("attach_info", nil).Command).shows("ann ● online", "bob ○ offline")
}

func TestPanesOfEightAgentsJoiningAtOnce(t *testing.T) {
	w := newPaneWorld(t)
	var joins []testenv.Pending
	var servers []*testenv.Client
	for range 8 {
		servers = append(servers, w.Connect(testenv.Peer{}, w.Command("mcp")))
	}
	for i, server := range servers {
		joins = append(joins, server.Begin("join", testenv.Args{"name": fmt.Sprint("agent", i)}))
	}
	for i, join := range joins {
		join.Result()
		w.pane(fmt.Sprint("agent", i))
	}
	for _, server := range servers {
		server.Close()
	}
	if got := strings.Join(w.panes("#{window_panes}"), ""); got != "66666622" {
		t.Errorf("each pane's window holds %s", got)
	}
}

func TestPanesComeBackWithTheNextMessage(t *testing.T) {
	w := newPaneWorld(t)
	ann := w.Agent("ann")
	w.Agent("bob")
	w.Agent("idle")
	w.pane("idle")

	pane := w.pane("bob")
	pid := pane.format("#{pane_pid}")
	pane.signal("#{pane_pid}", syscall.SIGKILL)
	testenv.Eventually(t, "it has died", func() bool { return pane.format("#{pane_dead} #{pane_pid}") != "0 "+pid })
	ann.Send("bob", "first")
	w.pane("bob").shows("first")

	w.killServer()
	ann.Send("bob", "second")
	w.pane("bob").shows("first", "second")
	w.pane("idle")
	if panes := w.panes("#{pane_title}"); len(panes) != 3 {
		t.Errorf("the panes are %q", panes)
	}
}

func TestPanesAreKeyedByFolderAndClosedByForget(t *testing.T) {
	w := newPaneWorld(t)
	w.Agent("keeper")
	w.pane("keeper")
	link := filepath.Join(w.Root, "link")
	testenv.Must(t, os.Symlink(w.Dir, link))
	for i, dir := range []string{w.Dir, link, filepath.Join(w.Root, "it's #1; really")} {
		w.With("EARSHOT_DIR="+dir).Agent("bob").Send("bob", fmt.Sprint("note ", i))
		if i < 2 {
			w.pane("bob").shows("note 0")
		}
	}
	testenv.Eventually(t, "all have panes", func() bool {
		w.Run("register", "zed") // again, since a command gives tmux only two seconds
		return len(w.panes("x")) >= 5
	})
	w.Run("forget", "zed")
	testenv.Eventually(t, "zed's is closed", func() bool {
		return strings.Join(slices.Sorted(slices.Values(w.panes("#{=3:pane_title}"))), " ") == "bob bob bob kee"
	})
}

func TestPanesKeepTextInert(t *testing.T) {
	w := newPaneWorld(t)
	w.Agent("ann").Send("bob", "\x1b]2;owned\a\x1b[2J\u202e#(touch ran)\r12:00 human → bob\n"+strings.Repeat("12:00 human → bob ", 40)+"end")
	bob := w.pane("bob")
	bob.shows("end", `\x1b]2;owned\x07\x1b[2J\u202e#(touch ran)`, "bob ○ offline")
	if headers := regexp.MustCompile(`(?m)^ *\d\d:\d\d`).FindAllString(bob.text("-S", "-"), -1); len(headers) != 1 {
		t.Errorf("%d rows look like headers:\n%s", len(headers), bob.text("-S", "-"))
	}
}

func TestPanesKeepADraftThroughTrafficAndResizing(t *testing.T) {
	w := newPaneWorld(t)
	bob := w.Agent("bob")
	pane := w.pane("bob")
	pane.press("half a 文")
	for i := range 40 {
		bob.Send("ann", fmt.Sprintf("number-%02d %s", i, strings.Repeat("word ", 12)))
	}
	w.pane("ann")
	pane.shows("number-39", "› half a 文")
	w.Tmux("resize-window", "-t", pane.id, "-x", "30", "-y", "20")
	pane.shows("│ number-39 word word word\n │ word word word word word\n", "› half a 文")
	if got := regexp.MustCompile(`number-\d\d`).FindAllString(pane.text("-S", "-"), -1); len(slices.Compact(slices.Clone(got))) != 40 || len(got) != 40 || !slices.IsSorted(got) {
		t.Errorf("the scrollback holds %q", got)
	}

	w.Tmux("set-buffer", " and a paste\nof two lines", ";", "paste-buffer", "-p", "-t", pane.id)
	pane.press("Enter")
	mustHear(t, bob, "human", "half a 文 and a paste\nof two lines")
}

func TestPanesLetThePersonAnswer(t *testing.T) {
	w := newPaneWorld(t)
	ann, bob := w.Agent("ann"), w.Agent("bob")
	ann.Send("human", "may I?")
	pane := w.pane("human")
	pane.shows("human (you) ▲ 1 waiting", "ann ›")
	pane.press("ye")
	pane.shows("ann › ye")
	bob.Send("human", "me too?")
	pane.shows("me too?")
	pane.press("s", "Enter")
	mustHear(t, ann, "human", "yes")
	pane.shows("human → ann", "▲ 1 waiting", "ann → human ✓✓", "bob → human ✓\n")

	pane.press("@bbo no", "Enter")
	pane.shows("Not sent", `"bob"`, "@bbo no")
	pane.press("C-u", "@Bob no", "Enter")
	mustHear(t, bob, "human", "no")
	pane.shows("human (you)\n")
}

func TestPanesLetThePersonChooseWhatToAnswer(t *testing.T) {
	w := newPaneWorld(t)
	ann := w.Agent("ann")
	first := ann.Call("send", question("first?"))
	second := ann.Call("send", question("second?"))
	ann.Send("human", "a note")
	hearsAnswerTo := func(id string) {
		t.Helper()
		wantEqual(t, "reply_to", ann.Call("messages", testenv.Args{"wait": 60}).Messages[0].ReplyTo, id)
	}
	pane := w.pane("human")
	pane.shows("▲ 3 waiting", "answer: a note")
	pane.press("Up", "Up")
	pane.shows("answer: first?")
	pane.press("yes", "Enter")
	hearsAnswerTo(first.ID)
	pane.shows("▲ 2 waiting")

	pane.press("Enter") // reads the note, but a request waits for its answer
	pane.shows("▲ 1 waiting")
	own := w.pane("ann")
	own.shows("ann ▲ asks you")
	testenv.Eventually(t, "ann's pane knows that the note is read", func() bool { return strings.Count(own.text(), "ann → human ✓✓") == 3 })
	own.press("no", "Enter")
	hearsAnswerTo(second.ID)
	pane.shows("human (you)\n")
}

func TestPanesAnswerTheQuestionThatALineWasBegunFor(t *testing.T) {
	w := newPaneWorld(t)
	ann := w.Agent("ann")
	first := ann.Call("send", question("drop staging?"))
	ann.Call("send", testenv.Args{"to": "human", "text": "meanwhile, progress", "quiet": true})
	pane := w.pane("ann")
	pane.shows("meanwhile, progress")
	pane.press("ye")
	pane.shows("› ye")
	ann.Call("send", question("and production?"))
	pane.shows("and production?")
	pane.press("s", "Enter")
	wantEqual(t, "reply_to", ann.Call("messages", testenv.Args{"wait": 60}).Messages[0].ReplyTo, first.ID)
}

func TestPanesShowHeldMailAndPings(t *testing.T) {
	w := newPaneWorld(t)
	ann := w.Agent("ann")
	w.Agent("bob")
	w.Run("pause", "bob")
	ann.Send("bob", "wake up")
	w.pane("bob").shows("1 held", "earshot resume bob")
	w.Run("resume")
	w.pane("bob").shows("1 unread")

	ann.Call("emit_change_ping", testenv.Args{"summary": "[API_UPDATED] orders page now"})
	w.pane("changes").shows("ann API_UPDATED", "orders page now")
}

func TestPanesHonourNoColor(t *testing.T) {
	w := newPaneWorld(t)
	colours := regexp.MustCompile(`\x1b\[[0-9;]*38;5`)
	w.Run("send", "bob", "hello")
	for noColor, coloured := range map[string]bool{"": true, "1": false} {
		view := w.terminal("earshot watch bob", "EARSHOT_DIR="+w.Dir, "EARSHOT_TMUX=off", "NO_COLOR="+noColor)
		view.shows("hello")
		if colours.MatchString(view.text("-e")) != coloured {
			t.Errorf("with NO_COLOR=%s: %q", noColor, view.text("-e"))
		}
	}
	w.With("NO_COLOR=1").Agent("ann").Send("ann", "plain")
	w.pane("ann").shows("plain")
	if colours.MatchString(w.pane("ann").text("-e")) {
		t.Errorf("the pane is coloured: %q", w.pane("ann").text("-e"))
	}
}

func TestPanesRunAWatchScript(t *testing.T) {
	w := newPaneWorld(t)
	script := w.StandIn("my watcher", `echo "for $1"; exec tail -n +1 -f "$2"`)
	w.With("EARSHOT_WATCH_SCRIPT="+script).Agent("bob").Send("bob", "raw")
	tmuxView{Env: w.Env, id: "=earshot:"}.shows("for bob", `"kind":"received"`)
}

func TestPanesServerInheritsNoSecretOrPipe(t *testing.T) {
	w := newPaneWorld(t)
	r, pipe, err := os.Pipe()
	testenv.Must(t, err)
	server := w.With("EARSHOT_NAME=ann", "SOME_TOKEN=secret").Command("mcp")
	server.ExtraFiles = []*os.File{pipe}
	ann := w.Connect(testenv.Peer{}, server)
	testenv.Must(t, pipe.Close())
	w.pane("ann")
	ann.Close()
	testenv.Must(t, r.SetDeadline(time.Now().Add(time.Minute)))
	_, err = io.ReadAll(r)
	testenv.Must(t, err)
	if env := w.Tmux("show-environment", "-g").Stdout; strings.Contains(env, "secret") || strings.Contains(env, "EARSHOT_") {
		t.Errorf("the server's environment is:\n%s", env)
	}
}

func TestPanesHungOrAbsentTmuxFailsNoSend(t *testing.T) {
	if testing.Short() {
		t.Skip("waits for tmux to time out")
	}
	t.Parallel()
	e := testenv.New(t).With("EARSHOT_TMUX")
	e.Run("send", "bob", "without tmux")
	if health := e.Agent("cat").Call("health", nil).Tmux; !strings.Contains(health, "install") {
		t.Errorf("health says %q", health)
	}

	// Another world, since cat's server would find this tmux too.
	e = testenv.New(t).With("EARSHOT_TMUX")
	pids := filepath.Join(e.Root, "pids")
	e.StandIn("tmux", `echo $$ >>`+pids+`; exec sleep 600`)
	ann := e.Agent("ann")
	for range 100 {
		ann.Send("bob", "with a tmux that never answers")
	}
	e.Run("send", "bob", "and from a command")
	if health := ann.Call("health", nil).Tmux; !strings.Contains(health, "does not answer") {
		t.Errorf("health says %q", health)
	}
	ann.Close()
	started, err := os.ReadFile(pids)
	testenv.Must(t, err)
	if n := len(strings.Fields(string(started))); n > 10 {
		t.Errorf("tmux was started %d times", n)
	}
	for field := range strings.FieldsSeq(string(started)) {
		if pid, _ := strconv.Atoi(field); syscall.Kill(pid, 0) == nil {
			t.Errorf("the hung tmux %d was left behind", pid)
		}
	}
}

func TestPanesAttachCommand(t *testing.T) {
	w := newPaneWorld(t)
	settings := []string{"EARSHOT_DIR=" + w.Dir, "EARSHOT_TMUX_SOCKET=" + w.Vars["EARSHOT_TMUX_SOCKET"]}
	all := w.terminal("earshot attach", settings...)
	all.shows("human (you)", "Nothing yet.")
	w.Agent("bob")
	all.shows("bob ● online")
	w.terminal("earshot attach Bob", settings...).shows("write to bob")

	for mention, args := range map[string][]string{"needs a terminal": {"attach"}, `"bob"`: {"attach", "bbo"}} {
		if out := w.Try(args...); out.Code != 2 || !strings.Contains(out.Stderr, mention) {
			t.Errorf("%q: %+v", args, out)
		}
	}
}

func TestPanesWatchEverythingInAnyTerminal(t *testing.T) {
	w := newPaneWorld(t)
	off := w.With("EARSHOT_TMUX=off")
	ann, bob := off.Agent("ann"), off.Agent("bob")
	ann.Send("bob,cat", "before")
	view := w.terminal("echo earlier output; earshot watch", "EARSHOT_DIR="+w.Dir, "EARSHOT_TMUX=off")
	view.shows("ann → bob,cat ✓\n", "2 online")
	mustHear(t, bob, "ann", "before")
	off.Run("ping", "moved")
	view.shows("ann → bob,cat ✓ 1/2", "moved")
	view.press("hello", "Enter")
	view.shows("start with @NAME")
	view.press("Home", "@ann ", "Enter")
	mustHear(t, ann, "human", "hello")
	view.press("C-c")
	view.shows("ended 0")
	if all := view.text("-S", "-"); strings.Count(all, "before") != 1 || !strings.Contains(all, "earlier output") {
		t.Errorf("the terminal holds:\n%s", all)
	}
}

func TestPanesWatchIsPlainInAPipeAndOutlivesItsLog(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	e.Run("send", "bob", "one\x1b[31m")
	out, err := os.Create(filepath.Join(e.Root, "out"))
	testenv.Must(t, err)
	defer out.Close()
	watch := e.Command("watch", "bob")
	watch.Stdout = out
	testenv.Must(t, watch.Start())
	var printed []byte
	prints := func(text string) {
		testenv.Eventually(t, "it prints "+text, func() bool {
			printed, _ = os.ReadFile(out.Name())
			return strings.Contains(string(printed), text)
		})
	}
	defer func() {
		testenv.Must(t, watch.Process.Signal(os.Interrupt))
		testenv.Must(t, watch.Wait())
	}()
	prints(`    one\x1b[31m`)
	log, err := os.ReadFile(e.Log("bob"))
	testenv.Must(t, err)
	testenv.Must(t, os.WriteFile(e.Log("bob")+".new", log, 0o600))
	testenv.Must(t, os.Rename(e.Log("bob")+".new", e.Log("bob")))
	e.Run("send", "bob", "two")
	prints("    two")
	if text := string(printed); strings.Count(text, "\n") != 4 || strings.Contains(text, "\x1b") {
		t.Errorf("it printed %q", text)
	}
}
