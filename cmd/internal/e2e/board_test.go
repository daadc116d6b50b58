//go:build unix

package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"earshot/cmd/internal/testenv"
	"earshot/mesh"
)

// settings are what earshot needs in a terminal to find this world.
func (w paneWorld) settings() []string {
	return []string{"EARSHOT_DIR=" + w.Dir, "EARSHOT_TMUX_SOCKET=" + w.Vars["EARSHOT_TMUX_SOCKET"]}
}

// lacks waits until neither the screen nor the scrollback has a text.
func (v tmuxView) lacks(text string) {
	v.T.Helper()
	testenv.EventuallyValue(v.T, "the terminal is rid of "+text,
		func() string { return v.text("-S", "-") },
		func(all string) bool { return !strings.Contains(all, text) })
}

// statusLine waits until the last row of an attached terminal has all of the texts, and returns it.
func (v tmuxView) statusLine(texts ...string) string {
	v.T.Helper()
	return testenv.EventuallyValue(v.T, "the status line has "+strings.Join(texts, ", "),
		func() string {
			rows := strings.Split(strings.TrimRight(v.text(), "\n"), "\n")
			return rows[len(rows)-1]
		},
		func(row string) bool {
			return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(row, text) })
		})
}

func (v tmuxView) resize(columns, rows string) {
	v.Tmux("resize-window", "-t", v.id, "-x", columns, "-y", rows)
}

// countBells returns a function that tells how often the terminal has rung since.
func (v tmuxView) countBells() func() int {
	v.Tmux("set-hook", "-g", "alert-bell", "set-option -ga @bells x")
	return func() int { return strings.Count(v.Tmux("show-options", "-gqv", "@bells").Stdout, "x") }
}

// blockedSince starts an agent whose dialog opened some time ago.
func blockedSince(t *testing.T, e *testenv.Env, name string, ago time.Duration) *mesh.Session {
	var behind atomic.Int64
	m, err := mesh.Open(e.Dir, mesh.Options{Now: func() time.Time { return time.Now().Add(-time.Duration(behind.Load())) }})
	testenv.Must(t, err)
	session := m.NewSession(mesh.Identity{CLI: "codex"})
	e.Cleanup(func() {
		session.Close()
		m.Close()
	})
	behind.Store(int64(ago))
	session.Observe(mesh.Sign{Kind: mesh.DialogOpened})
	behind.Store(0)
	testenv.Must(t, session.Join(mesh.Request{Name: name}))
	return session
}

func question(text string) testenv.Args {
	return testenv.Args{"to": "human", "text": text, "expect_reply": true}
}

func TestBoardInAPipePrintsTheTableOnce(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	expectTexts(t, e.Run("board"), "Nobody needs you", "0 online")

	e.Connect(testenv.Peer{}, inProject(t, e, "shop", "mcp", "--name", "ann")).Call("health", nil)
	libraryAgent(t, e, "bob").Observe(mesh.Sign{Kind: mesh.PersonPrompted})
	blockedSince(t, e, "zed", 2*time.Minute)
	lead := e.Agent("lead")
	lead.Call("send", testenv.Args{"to": "bob", "text": "job", "expect_reply": true})
	lead.Call("ack", testenv.Args{"ids": []string{lead.Call("send", question("Never mind?")).ID}})
	lead.Call("send", question("Ship\x1b[2J it?"))

	out := e.Run("board")
	rows := strings.Split(out, "\n")
	expectTexts(t, rows[0], "2 need you: zed, lead", "1 working", "1 owed", "4 online")
	expectTexts(t, rows[3], "zed", "may be blocked 2m", "codex")
	expectTexts(t, rows[4], "lead", "asks you")
	expectTexts(t, rows[5], "bob", "working", "owes lead")
	expectTexts(t, rows[6], "ann", "shop:main")
	expectTexts(t, out, `Ship\x1b[2J it?`, "lead withdrawn │ Never mind?")
	if refused := e.Try("board", "--json"); refused.Code != 2 || !strings.Contains(refused.Stderr, "agents --json") {
		t.Errorf("with --json: %+v", refused)
	}
}

func TestPanesBoardDismissesADialogThatMayHaveClosed(t *testing.T) {
	w := newPaneWorld(t)
	w.Agent("ann")
	w.pane("ann")
	blockedSince(t, w.Env, "zed", 2*time.Minute)
	view := w.attach()
	view.shows("write to ann")
	view.press("Tab")
	view.shows("1 needs you: zed", "x dismiss")
	view.press("x")
	view.shows("Nobody needs you", "may be blocked")
}

func TestPanesCallThePersonWhoAnswersFromTheBoard(t *testing.T) {
	w := newPaneWorld(t)
	ann, bob := w.Agent("ann"), w.Agent("bob")
	w.pane("ann")
	w.pane("bob")
	view := w.attach()
	view.resize("80", "24")
	w.Tmux("new-window", "-d", "-t", "=earshot:", "-n", "mine", "sleep 600")
	view.statusLine("board", "│ 1:✉ ", "ann", "bob", " 2:mine", "Tab board")
	bells := view.countBells()

	bob.Call("send", testenv.Args{"to": "human", "text": "half done", "quiet": true})
	w.pane("human").shows("half done")
	first := ann.Call("send", question("Which branch?"))
	view.statusLine("▲ 1 needs you: ann")
	testenv.Eventually(t, "the bell has rung", func() bool { return bells() > 0 })
	view.shows("ann ▲ asks you")
	bob.Call("send", question("May I merge?"))
	view.statusLine("▲ 2 need you: ann, bob")

	view.press("Tab")
	view.shows("Mail to you · 3 waiting", "┃ Which branch?", "Enter answer")
	view.press("Enter", "paging", "Enter")
	answer := ann.Call("messages", testenv.Args{"wait": 60}).Messages[0]
	wantEqual(t, "the answer", answer.From+" "+answer.Text+" "+answer.ReplyTo, "human paging "+first.ID)
	view.statusLine("▲ 1 needs you: bob")

	// Now bob is first. His question is answered, and his note stays unread.
	view.press("Enter")
	view.shows("bob ›")
	view.Tmux("set-buffer", "yes\nand tag it", ";", "paste-buffer", "-p", "-t", view.id)
	view.press("Enter")
	mustHear(t, bob, "human", "yes\nand tag it")
	view.shows("Nobody needs you", "1 waiting")
	view.press("Down", "x")
	view.lacks("1 waiting")
	wantEqual(t, "the bells", bells(), 2)

	view.press("p")
	view.shows("Paused bob", "bell off")
	view.press("P")
	view.shows("all bells paused")
	view.press("P")
	view.lacks("all bells paused")
	wantEqual(t, "bob being paused still", w.JSON("agents").Agent("bob").Held != "", true)
	view.press("p")
	view.lacks("bell off")
	view.press("m")
	testenv.Eventually(t, "bob's pane is current", func() bool { return w.pane("bob").format("#{window_active}#{pane_active}") == "11" })

	view.press("-l", "\x1b[<0;3;24M\x1b[<0;3;24m") // a click on the status line's start
	view.shows("Mail to you")
	view.press("Tab")
	view.lacks("Mail to you")
}

func TestPanesCountAnAgentThatHasBeenBlockedForHalfAMinute(t *testing.T) {
	w := newPaneWorld(t)
	libraryAgent(t, w.Env, "busy").Observe(mesh.Sign{Kind: mesh.PersonPrompted})
	blockedSince(t, w.Env, "brief", -time.Hour) // so that it stays brief on a slow machine
	view := w.attach()
	if row := view.statusLine("1 working"); strings.Contains(row, "you:") {
		t.Errorf("the status line is %q", row)
	}
	bells := view.countBells()

	stuck := blockedSince(t, w.Env, "stuck", 29*time.Second)
	view.statusLine("▲ 1 needs you: stuck")
	testenv.Eventually(t, "the bell has rung", func() bool { return bells() == 1 })
	stuck.Observe(mesh.Sign{Kind: mesh.Progressed})
	view.statusLine("board", "2 working")
}

func TestPanesLeadToAnAgentsOwnTerminal(t *testing.T) {
	w := newPaneWorld(t)
	// One agent runs in a session of the same server, and one on another server.
	other := w.With("EARSHOT_TMUX_SOCKET=" + filepath.Join(w.Root, "other.sock"))
	t.Cleanup(func() { other.Tmux("kill-server") })
	const initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"cli","version":"1"}}}`
	cli := w.StandIn("cli", `echo "terminal of $1"; { echo '`+initialize+`'; exec sleep 600; } | earshot mcp --name "$1" >/dev/null`)
	start := func(e *testenv.Env, name string) {
		e.Tmux(slices.Concat([]string{"new-session", "-d", "-s", "work", "sleep 600", ";", "new-window", "-d", "env"}, w.settings(), []string{cli, name})...)
		testenv.Eventually(t, name+" has told its terminal", func() bool {
			records, _ := filepath.Glob(filepath.Join(w.Home, ".local/state/earshot/folders/*/sessions", name+".json"))
			return len(records) == 1 && strings.Contains(contentOf(records[0]), `"terminal"`)
		})
	}
	start(w.Env, "near")
	start(other, "far")
	w.Run("run", "started", "--", "sh", "-c", "echo terminal of started; sleep 600")
	w.Agent("nowhere")
	keys := w.Tmux("list-keys").Stdout
	view := w.attach()
	view.shows("near ●")
	goFrom := func(name string) {
		pane := w.pane(name)
		w.Tmux("switch-client", "-t", pane.id)
		view.shows("write to " + name)
		view.press("C-t")
	}

	for _, name := range []string{"near", "started", "far"} {
		goFrom(name)
		view.shows("terminal of " + name)
	}
	view.press("C-b", "d")
	view.shows("write to far")
	goFrom("nowhere")
	view.shows("no tmux pane is known")
	wantEqual(t, "the key bindings", w.Tmux("list-keys").Stdout, keys)

	// Outside tmux, the board lends its terminal.
	board := w.terminal("earshot board", w.settings()...)
	board.shows("❯ far", "q quit")
	board.press("t")
	board.shows("terminal of far", "[work]") // the board itself shows that screen too, but no status line
	board.press("C-b", "d")
	board.shows("q quit")
	board.press("q")
	board.shows("ended 0")
}

func TestPanesAttachFromInsideTmuxDoesNotNest(t *testing.T) {
	w := newPaneWorld(t)
	w.Agent("bob")
	w.pane("bob")
	for _, socket := range []string{w.Vars["EARSHOT_TMUX_SOCKET"], filepath.Join(w.Root, "other.sock")} {
		server := w.With("EARSHOT_TMUX_SOCKET=" + socket)
		t.Cleanup(func() { server.Tmux("kill-server") })
		server.Tmux("new-session", "-d", "-s", "work", "sh")
		for _, command := range []string{"earshot attach", "earshot attach bob"} {
			view := w.terminal("tmux -S " + socket + " attach -t work")
			view.shows("[work]")
			view.press("env "+strings.Join(w.settings(), " ")+" "+command, "Enter")
			view.shows("write to bob")
			view.lacks("[work]")
			view.Tmux("kill-server")
		}
	}
}

func TestPanesAndTheBoardDropRedactedText(t *testing.T) {
	script, err := filepath.Abs("../../../scripts/watch.sh")
	testenv.Must(t, err)
	w := newPaneWorld(t)
	ann := w.Agent("ann")
	scrolled := ann.Call("send", testenv.Args{"to": "bob,human", "text": "old key hunter2"})
	ann.Send("bob", strings.Repeat("filler\n", 100)+"kept")
	last := ann.Call("send", testenv.Args{"to": "bob,human", "text": "new key hunter2"})
	bob := w.pane("bob")
	views := []tmuxView{
		w.pane("ann"), bob, w.pane("human"),
		{Env: w.Env, id: "=earshot:board"},
		w.terminal("'"+script+"' bob '"+w.Log("bob")+"'", "EARSHOT_PANE=1"),
	}
	own := w.terminal("earshot watch", "EARSHOT_DIR="+w.Dir, "EARSHOT_TMUX=off")
	for _, view := range append(views, own) {
		view.shows("new key hunter2")
	}
	w.Tmux("copy-mode", "-t", bob.id)

	w.Run("redact", scrolled.ID, last.ID)
	for _, view := range views {
		view.lacks("hunter2")
		view.shows("[redacted]")
	}
	bob.shows("kept")
	wantEqual(t, "bob's pane is in copy mode", bob.format("#{pane_in_mode}"), "0")
	wantEqual(t, "the rows that bob's pane kept", strings.Count(bob.text("-S", "-"), "filler"), 100)
	own.shows("[redacted]", "scrollback may still have it")
}
