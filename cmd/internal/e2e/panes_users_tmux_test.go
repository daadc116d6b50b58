//go:build unix

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"earshot/cmd/internal/testenv"
)

// configure gives the world's user a tmux settings file.
func (w paneWorld) configure(settings string) {
	testenv.Must(w.T, os.WriteFile(filepath.Join(w.Home, ".tmux.conf"), []byte(settings+"\n"), 0o600))
}

// attach runs `earshot attach` in a terminal.
func (w paneWorld) attach() tmuxView {
	return w.terminal("earshot attach", "EARSHOT_DIR="+w.Dir, "EARSHOT_TMUX_SOCKET="+w.Vars["EARSHOT_TMUX_SOCKET"])
}

func TestPanesRunWithAHookThatFails(t *testing.T) {
	w := newPaneWorld(t)
	w.configure(`set-hook -g after-new-window 'command-prompt "rename-window %%"'`)
	w.Run("run", "bob", "--", "sh", "-c", "echo at work; sleep 600")
	tmuxView{Env: w.Env, id: "=earshot:bob"}.shows("at work")
}

func TestPanesOfEightAgentsWithHooksThatBlock(t *testing.T) {
	w := newPaneWorld(t)
	w.configure(`set-hook -g after-new-window 'run-shell "sleep 0.2"'
set-hook -g after-split-window 'run-shell "sleep 0.2"'
set-hook -g after-new-session 'run-shell "sleep 0.2"'`)
	var servers []*testenv.Client
	for range 8 {
		servers = append(servers, w.Connect(testenv.Peer{}, w.Command("mcp")))
	}
	var joins []testenv.Pending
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
	wantEqual(t, "the number of panes", len(w.panes("#{pane_id}")), 8)
}

func TestPanesOpenInARestoredSession(t *testing.T) {
	w := newPaneWorld(t)
	w.Tmux("new-session", "-d", "-s", "earshot", "-n", "panes", ";", "split-window")
	w.Agent("bob")
	bob := w.pane("bob")
	wantEqual(t, "bob's window is current", bob.format("#{window_active}"), "1")

	w.Tmux("new-window", "-t", "=earshot:", "-n", "restored later")
	w.attach().shows("bob ● online")
	wantEqual(t, "the number of panes, with the shells", len(w.panes("#{pane_id}")), 4)
}

func TestPanesShowWhoNeedsYouWhateverTheStatusLine(t *testing.T) {
	for name, settings := range map[string]string{
		"a format of the user's": "set -g status-format[0] '#S %H:%M'",
		"no status line":         "set -g status off",
		"two status lines":       "set -g status 2\nset -g status-format[0] ''\nset -g status-format[1] '#S'",
	} {
		for _, session := range []string{"work", "earshot"} { // the second is one that was restored
			t.Run(name+" and a session "+session, func(t *testing.T) {
				w := newPaneWorld(t)
				w.configure(settings)
				w.Tmux("new-session", "-d", "-s", session, "sleep", "600")
				global := w.Tmux("show-options", "-g").Stdout
				w.Agent("ann").Send("human", "may I?")
				w.pane("ann")
				w.attach().shows("1 needs you: ann")
				wantEqual(t, "the global options", w.Tmux("show-options", "-g").Stdout, global)
				wantEqual(t, "the options of the user's session", w.Tmux("show-options", "-t", "=work:").Stdout, "")
			})
		}
	}
}

// tmux 3.7 refuses a window's name that has a dot or a colon. A script before the real tmux does the same.
func TestPanesOpenForANameWithADotOnTmux37(t *testing.T) {
	w := newPaneWorld(t)
	tmux, err := filepath.EvalSymlinks(filepath.Join(w.Bin, "tmux"))
	testenv.Must(t, err)
	w.StandIn("tmux", `if printf '%s\n' "$*" | tr -d '\\' | grep -Eq '("-n"|"rename-window" "-t" "[^"]*") "[^"]*[.:]'; then
	echo "invalid window name" >&2; exit 1
fi
exec '`+tmux+`' "$@"`)
	w.Run("run", "lead.blog", "--", "sh", "-c", "echo at work; sleep 600")
	w.pane("lead.blog")
	tmuxView{Env: w.Env, id: "=earshot:lead_blog"}.shows("at work")
}

func TestPanesHintsNameTheUsersKeys(t *testing.T) {
	w := newPaneWorld(t)
	w.configure("set -g prefix C-a\nunbind w\nbind T choose-tree -Zw\nunbind d\nbind Q detach")
	said := w.Run("run", "bob", "--", "sleep", "600")
	if !strings.Contains(said, "Ctrl-A T lists") {
		t.Errorf("run says %q", said)
	}
	if help := w.Run("attach", "--help"); strings.Contains(help, "Ctrl-B") {
		t.Errorf("attach's help says %q", help)
	}
	view := w.attach()
	view.shows("Ctrl-A Q leaves")
	view.press("C-a", "Q")
	view.shows("ended 0")
}

func TestPanesHealthExplainsExitUnattached(t *testing.T) {
	w := newPaneWorld(t)
	w.configure("set -s exit-unattached on")
	// Health waits only two seconds for tmux, which a busy machine may exceed.
	explains := func(health string) bool { return strings.Contains(health, "exit-unattached") }
	testenv.EventuallyValue(t, "check says why", func() string { return w.Run("check") }, explains)
	ann := w.Agent("ann")
	testenv.EventuallyValue(t, "health says why", func() string { return ann.Call("health", nil).Tmux }, explains)
	ann.Close()
	if out := w.Try("run", "bob", "--", "sleep", "600"); out.Code != 1 || !strings.Contains(out.Stderr, "exit-unattached") {
		t.Errorf("run: %+v", out)
	}

	// With somebody attached, the server stays.
	w.terminal("tmux -S " + w.Vars["EARSHOT_TMUX_SOCKET"] + " new-session -s work").shows("[work]")
	w.Agent("cat")
	w.pane("cat")
}

func TestPanesLeaveNoClientOnAServerThatStallsInMidCheck(t *testing.T) {
	w := newPaneWorld(t)
	w.Tmux("new-session", "-d", "-s", "earshot", "sleep", "600")
	server := strings.TrimSpace(w.Tmux("display-message", "-p", "#{pid}").Stdout)
	tmux, err := filepath.EvalSymlinks(filepath.Join(w.Bin, "tmux"))
	testenv.Must(t, err)
	client := filepath.Join(w.Root, "client")
	// The server answers the first question, and is stopped before the change.
	w.StandIn("tmux", fmt.Sprintf(`case "$*" in *new-window*) kill -STOP %s; echo $$ >%s ;; esac; exec '%s' "$@"`, server, client, tmux))
	defer w.Finish(w.Program("/bin/sh", "-c", "kill -CONT "+server))

	testenv.Eventually(t, "a send has met the stall", func() bool {
		w.Run("send", "bob", "hello")
		return contentOf(client) != ""
	})
	if isRunning(w.Env, contentOf(client)) {
		t.Error("the hung client was left behind")
	}
}

func TestPanesDoNotBringBackAKilledServer(t *testing.T) {
	w := newPaneWorld(t)
	ann := w.With("EARSHOT_TMUX=off").Agent("ann")
	w.With("EARSHOT_TMUX=off").Run("send", "--as", "ann", "human", "may I?")
	w.attach().shows("may I?")
	pane := w.pane("human")
	watcher := pane.format("#{pane_pid}")
	// A pane checks tmux at most once a second, so the second line's check is still to come.
	pane.press("yes", "Enter")
	mustHear(t, ann, "human", "yes")
	pane.press("go on", "Enter")
	mustHear(t, ann, "human", "go on")
	w.killServer()
	testenv.Eventually(t, "the pane's program has ended", func() bool { return !isRunning(w.Env, watcher) })
	if panes := w.panes("#{pane_title}"); len(panes) > 0 {
		t.Errorf("a new server has the panes %q", panes)
	}
}

func TestPanesCloseWithCtrlC(t *testing.T) {
	w := newPaneWorld(t)
	w.Agent("ann").Send("bob", "hello")
	w.pane("ann")
	bob := w.pane("bob")
	bob.shows("hello")
	bob.press("C-c")
	testenv.Eventually(t, "it has closed", func() bool { return !slices.Contains(w.panes("#{pane_id}"), bob.id) })
}

func TestPanesOpenAfterAnUpgradeBehindALink(t *testing.T) {
	w := newPaneWorld(t)
	link := filepath.Join(w.Root, "earshot")
	install := func(version string) {
		dir := filepath.Join(w.Root, version)
		testenv.Must(t, os.Mkdir(dir, 0o700))
		testenv.Must(t, exec.Command("cp", testenv.Binary, dir).Run())
		testenv.Must(t, os.RemoveAll(link))
		testenv.Must(t, os.Symlink(filepath.Join(dir, "earshot"), link))
	}
	install("v1")
	notOnPath := w.With("PATH="+w.Bin, "EARSHOT_NAME=ann")
	ann := notOnPath.Connect(testenv.Peer{}, notOnPath.Program(link, "mcp"))
	w.pane("ann")

	install("v2")
	testenv.Must(t, os.RemoveAll(filepath.Join(w.Root, "v1")))
	ann.Send("bob", "after the upgrade")
	w.pane("bob").shows("after the upgrade")

	testenv.Must(t, os.RemoveAll(filepath.Join(w.Root, "v2")))
	expectTexts(t, ann.Call("health", nil).Tmux, "has been removed")
}
