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

// runScript starts a shell script under a name, and returns its pid once it is running.
func (w paneWorld) runScript(name, prelude string) (pid string) {
	w.T.Helper()
	file := filepath.Join(w.Home, name+".pid")
	_ = os.Remove(file)
	w.Run("run", name, "--", "sh", "-c", prelude+`; echo $$ >"$0"; sleep 600`, file)
	return testenv.EventuallyValue(w.T, name+" runs", func() string { return contentOf(file) }, func(pid string) bool { return pid != "" })
}

func TestStopEndsWhatRunStartedAndNothingElse(t *testing.T) {
	w := newPaneWorld(t)
	w.Agent("ann")
	polite := w.runScript("polite", `trap 'echo >saved; exit' TERM`)
	stubborn := w.runScript("stubborn", `trap '' TERM HUP`)
	elsewhere := paneWorld{w.With("EARSHOT_DIR=" + filepath.Join(w.Root, "other"))}.runScript("other", ":")
	w.runScript("taken", ":")
	w.Tmux("respawn-pane", "-k", "-t", "=earshot:taken", "sleep 600 # the user's own launch")
	w.Tmux("split-window", "-d", "-t", "=earshot:polite", "sleep 601")

	for mention, args := range map[string][]string{
		"ann has no window": {"polite", "ann"},
		"nobody is called":  {"polite", "zed"},
		"either names or":   {},
	} {
		if out := w.Try(append([]string{"stop"}, args...)...); out.Code != 2 || !strings.Contains(out.Stderr, mention) || !isRunning(w.Env, polite) {
			t.Errorf("%q: %+v", args, out)
		}
	}
	wantEqual(t, "the result", w.Run("stop", "Polite"), "stopped polite\n")
	wantEqual(t, "what it did on SIGTERM", contentOf(filepath.Join(w.Home, "saved")), "\n")
	wantEqual(t, "the second result", w.Run("stop", "polite"), "nothing to stop\n")
	wantEqual(t, "the result of --all", w.Run("stop", "--all", "--json"), `{"stopped":["stubborn"]}`+"\n")

	wantEqual(t, "who runs", []bool{isRunning(w.Env, polite), isRunning(w.Env, stubborn), isRunning(w.Env, elsewhere)}, []bool{false, false, true})
	wantEqual(t, "ann being online", w.JSON("agents").Agent("ann").Online, true)
	panes := w.panes("#W #{pane_dead} #{pane_current_command}")
	if !slices.Contains(panes, "taken 0 sleep") && !slices.Contains(panes, "taken 0 sh") || !strings.Contains(strings.Join(panes, "\n"), "polite 0 ") {
		t.Errorf("the user's own panes are gone: %q", panes)
	}
	testenv.Eventually(t, "the window has closed", func() bool { return !slices.Contains(w.panes("#W"), "stubborn") })
}

func TestClosingItsWindowEndsACommandThatIgnoresTheHangup(t *testing.T) {
	w := newPaneWorld(t)
	deaf := w.runScript("deaf", `trap '' HUP`)
	w.Tmux("kill-window", "-t", "=earshot:deaf")
	testenv.Eventually(t, "the command has ended", func() bool { return !isRunning(w.Env, deaf) })
}

func TestStopFindsACommandThatIsNoLongerInEarshotsSession(t *testing.T) {
	w := newPaneWorld(t)
	moved := w.runScript("moved", ":")
	renamed := w.runScript("renamed", ":")
	w.Tmux("new-session", "-d", "-s", "mine", "sleep 600")
	w.Tmux("join-pane", "-d", "-s", "=earshot:moved", "-t", "=mine:")
	w.Tmux("rename-session", "-t", "=earshot", "team")

	expectTexts(t, w.Try("run", "moved").Stderr, "already running")
	wantEqual(t, "the result", w.Run("stop", "moved"), "stopped moved\n")
	wantEqual(t, "the result of --all", w.Run("stop", "--all"), "stopped renamed\n")
	wantEqual(t, "who runs", []bool{isRunning(w.Env, moved), isRunning(w.Env, renamed)}, []bool{false, false})
}

func TestRunWaitsUntilTheAgentCanBeWokenAndRunsItAgainInItsFolder(t *testing.T) {
	w := newPaneWorld(t)
	project := filepath.Join(w.Home, "my project")
	testenv.Must(t, os.Mkdir(project, 0o700))
	cli := w.StandIn("cli", `sleep 0.3; echo "$PWD $KEY $1" >>"$HOME/starts"; exec earshot messages --wait 600`)
	testenv.Must(t, os.Rename(cli, filepath.Join(project, "cli")))
	first := w.With("KEY=s3cret").Command("run", "--wait", "bob", "--", "./cli", "a b")
	first.Dir = project
	out := w.Finish(first)
	wantEqual(t, "the exit code", out.Code, 0)
	expectTexts(t, out.Stderr, "bob: ready\n")
	wantEqual(t, "waiting once run has returned", w.JSON("agents").Agent("bob").Waiting, true)
	wantEqual(t, "files with the key", filesThatHold(w.Env, "s3cret"), nil)

	w.Run("stop", "bob")
	w.With("KEY=new").Run("run", "bob", "--wait")
	wantEqual(t, "the starts", contentOf(filepath.Join(w.Home, "starts")), project+" s3cret a b\n"+project+" new a b\n")

	w.Run("stop", "bob")
	testenv.Must(t, os.RemoveAll(project))
	expectTexts(t, w.Try("run", "bob").Stderr, "bob last ran in "+project)
	w.Run("forget", "bob")
	expectTexts(t, w.Try("run", "bob").Stderr, "no earlier command")
}

func TestRunStopsWaitingForACommandThatFailsAndForgetClosesItsWindow(t *testing.T) {
	w := newPaneWorld(t)
	w.Agent("ann")
	if out := w.Try("run", "--wait", "bob", "--", "sh", "-c", "exit 4"); out.Code != 1 || !strings.Contains(out.Stderr, "ended before") {
		t.Fatalf("%+v", out)
	}
	wantEqual(t, "having a window", slices.Contains(w.panes("#W"), "bob"), true)
	w.Run("forget", "bob")
	wantEqual(t, "having a window after forget", strings.Contains(strings.Join(w.panes("#{pane_start_command}"), ""), "launch"), false)
}

func TestStopClosesTheWindowOfACommandThatFailed(t *testing.T) {
	w := newPaneWorld(t)
	for _, name := range []string{"bob", "cat"} {
		wantEqual(t, "the exit code", w.Try("run", "--wait", name, "--", "sh", "-c", "exit 4").Code, 1)
	}
	windows := func() int { return strings.Count(strings.Join(w.panes("#{pane_start_command}"), "\n"), " launch ") }
	wantEqual(t, "the windows", windows(), 2)
	wantEqual(t, "the result", w.Run("stop", "bob"), "closed the window of bob, whose command had failed\n")
	wantEqual(t, "the windows after one stop", windows(), 1)
	wantEqual(t, "the result of --all", w.Run("stop", "--all"), "closed the window of cat, whose command had failed\n")
	wantEqual(t, "the windows at the end", windows(), 0)
}
