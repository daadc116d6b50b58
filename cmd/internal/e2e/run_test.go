//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"earshot/cmd/internal/testenv"
)

func TestPanesRunGivesACommandItsNameAndTheCallersWorld(t *testing.T) {
	w := newPaneWorld(t)
	w.Agent("first") // so the tmux server was started without the caller's variables
	w.pane("first")
	w.StandIn("cli", `printf '%s\n' "key=$API_KEY$CLAUDE_CODE_MESSAGING_TOKEN." "in=$(pwd -P)" "pane=$TMUX_PANE" "$@"; exec earshot mcp`)
	project := filepath.Join(w.Home, "my #project")
	testenv.Must(t, os.Mkdir(project, 0o700))
	run := w.With("API_KEY=s3cret", "EARSHOT_NAME=caller", "CLAUDE_CODE_MESSAGING_TOKEN=callers", "TMUX_PANE=%999").Command("run", "Bob", "--", "cli", "--json", "a b;", "$HOME")
	run.Dir = project
	if out := w.Finish(run); out.Code != 0 {
		t.Fatalf("%+v", out)
	}
	window := tmuxView{Env: w.Env, id: "=earshot:bob"}
	window.shows("key=s3cret.", "/my #project\n", "pane="+window.format("#{pane_id}")+"\n", "--json\na b;\n$HOME\n")
	w.pane("bob").shows("bob ● online")

	left, _ := filepath.Glob(filepath.Join(w.Dir, "launch*"))
	kept := w.Tmux("show-environment", "-g", ";", "show-environment", "-t", "earshot").Stdout + strings.Join(w.panes("#{pane_start_command}"), "")
	if strings.Contains(kept, "s3cret") || len(left) > 0 {
		t.Errorf("the key was left in %q or in:\n%s", left, kept)
	}
}

func TestPanesRunRefusals(t *testing.T) {
	w := newPaneWorld(t)
	w.Agent("ann")
	w.Run("run", "slow", "--", "sleep", "600")
	for mention, args := range map[string][]string{
		"is held by":      {"ann", "--", "sleep", "600"},
		"already running": {"slow", "--", "sleep", "600"},
		"reserved":        {"human", "--", "sleep", "600"},
		"cannot start":    {"bob", "--", "no-such-cli"},
		"--help":          {"bob"},
		"no earlier":      {"ann"},
	} {
		if out := w.Try(append([]string{"run"}, args...)...); out.Code != 2 || !strings.Contains(out.Stderr, mention) {
			t.Errorf("%q: %+v", args, out)
		}
	}
	if out := w.With("EARSHOT_TMUX=off").Try("run", "bob", "--", "sleep", "600"); out.Code != 1 || !strings.Contains(out.Stderr, "EARSHOT_NAME") {
		t.Errorf("with panes off: %+v", out)
	}
}

func TestPanesRunKeepsAFailureOnShowAndStartsAgain(t *testing.T) {
	w := newPaneWorld(t)
	window := tmuxView{Env: w.Env, id: "=earshot:bob"}
	w.Run("run", "bob", "--", "sh", "-c", "echo not signed in; exit 3")
	window.shows("not signed in", "dead", "status 3")
	w.Run("run", "bob", "--", "sh", "-c", "echo second try; sleep 600")
	window.shows("second try")
}

func TestPanesRunGivesTheCommandTheKeyboard(t *testing.T) {
	w := newPaneWorld(t)
	window := tmuxView{Env: w.Env, id: "=earshot:bob"}
	w.Run("run", "bob", "--", "sh", "-c", `trap "echo interrupted" INT; kill -STOP $$; echo continued; until read line; do :; done`)
	window.shows("continued")
	window.press("C-c")
	window.shows("interrupted")
	window.press("Enter")
	testenv.Eventually(t, "the window has closed", func() bool { return slices.Equal(w.panes("#W"), []string{"✉ bob"}) })
}

func TestPanesRunEndsTheCommandWithItsWindow(t *testing.T) {
	w := newPaneWorld(t)
	w.Run("run", "bob", "--", "sh", "-c", `echo $$ >pid; echo ready; exec sleep 600`)
	tmuxView{Env: w.Env, id: "=earshot:bob"}.shows("ready")
	pid := contentOf(filepath.Join(w.Home, "pid"))
	w.Tmux("kill-window", "-t", "=earshot:bob")
	testenv.Eventually(t, "the command has ended", func() bool { return !isRunning(w.Env, pid) })
}
