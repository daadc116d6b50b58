//go:build full && linux

package agents

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"earshot/mesh"

	"earshot/cmd/internal/testenv"
)

// expectNoTurnFor checks that a name is given up, and that its mail then starts no turn.
func (t *terminal) expectNoTurnFor(name, text string) {
	t.T.Helper()
	t.await(name+" is offline", func() bool { return !t.agent(name).Online })
	everything := func(request) bool { return true }
	asked := len(t.model.seen(everything))
	status := t.JSON("send", "--as", "ann", name, text).Recipients[0].Status
	time.Sleep(settle)
	if turns := len(t.model.seen(everything)) - asked; status != "offline" || turns > 0 {
		t.T.Fatalf("mail to a closed session is %s, and led to %d requests", status, turns)
	}
}

func TestClinesDaemonRunsNoJobInAClosedSession(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "cline")
	w.setup()
	w.sh("cd && EARSHOT_NAME=first cline hub ensure") // as if another agent's terminal had started it
	bob := w.open("", "cline", "--auto-approve", "true")
	bob.await("it is named with nothing typed", func() bool { return w.agent("cline").Wake == "cline-plugin" })
	bob.label = "bob"
	bob.join()
	if folder := w.agent("bob").Cwd; folder != w.project {
		t.Errorf("its folder is %s", folder)
	}

	bob.command("/clear")
	bob.expectNoTurnFor("bob", "note:cleared")
	bob.label = ""
	bob.command("/earshot now")
	bob.awaitMail("note:cleared")

	bob.kill()
	bob.expectNoTurnFor("bob", "note:killed")
	next := w.open("", "cline", "--tui", "/earshot now")
	next.await("the next session has the mail", func() bool { return strings.Contains(next.last().all(fromTool), "note:killed") })
}

func TestAJobInClinesDaemonEndsWithItsTerminal(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "cline")
	w.setup()
	for name, end := range map[string]func(*terminal){
		"stays":  func(*terminal) {},
		"quits":  (*terminal).leave,
		"killed": (*terminal).kill,
	} {
		file := filepath.Join(w.project, name)
		worker := w.open(name, "cline", "--auto-approve", "true").join()
		w.Run("send", "--as", "ann", name, "task:late:"+file)
		worker.awaitEndlessWork()
		end(worker)
		time.Sleep(settle)
		select {
		case w.model.release <- struct{}{}:
		default: // the turn was given up
		}
		time.Sleep(2 * settle)
		if _, err := os.Stat(file); (err == nil) != (name == "stays") {
			t.Errorf("the command of a terminal that %s: %v", name, err)
		}
	}
}

// A stopped tmux stands for any parent that is late to reap its child.
func TestClineLeavesWithAKilledTerminalThatNobodyReaps(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "cline")
	w.setup()
	bob := w.open("bob", "cline").join()
	w.Run("send", "--as", "ann", "bob", "task:endless:"+filepath.Join(w.project, "touched"))
	bob.awaitEndlessWork()
	var tmux, cline int
	_, err := fmt.Sscan(w.Tmux("display-message", "-p", "-t", bob.pane, "#{pid} #{pane_pid}").Stdout, &tmux, &cline)
	testenv.Must(t, err)
	testenv.Must(t, syscall.Kill(tmux, syscall.SIGSTOP))
	t.Cleanup(func() { _ = syscall.Kill(tmux, syscall.SIGCONT) })
	testenv.Must(t, syscall.Kill(cline, syscall.SIGKILL))
	testenv.Eventually(t, "bob has left", func() bool { return !w.agent("bob").Online })
}

func TestClineTakesNoRunOfBellsForALoop(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "cline")
	w.setup()
	bob := w.open("bob", "cline").join()
	for _, text := range strings.Fields("note:a note:b note:c note:d note:e note:f") {
		w.Run("send", "bob", text)
		bob.awaitMail(text)
	}
	if shown := bob.last().all(fromUser); strings.Contains(shown, "identical calls") {
		t.Errorf("the model was warned: %s", shown)
	}
}

func TestClineKeepsItsBellWhenItRestartsASession(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "cline")
	w.setup()
	bob := w.open("bob", "cline").join()
	bob.press("Tab")
	bob.awaitScreen("● Plan")
	time.Sleep(settle)
	w.Run("send", "bob", "note:plan")
	bob.awaitMail("note:plan")

	// In the middle of a turn, the session keeps its copy of the plugin.
	w.Run("send", "--as", "ann", "bob", "task:endless:x")
	bob.awaitEndlessWork()
	bob.press("BTab")
	time.Sleep(settle)
	w.model.release <- struct{}{}
	bob.await("it is idle", func() bool { return w.agent("bob").Activity == mesh.Idle })
	w.Run("send", "bob", "note:approving")
	bob.awaitMail("note:approving")
	if bells := bob.bells(); bells != 3 {
		t.Errorf("it heard %d bells, want 3", bells)
	}
}

func TestClineUnloadsAnIdlePluginOnlyOutsideItsDaemon(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "cline")
	w.setup()
	w.write("other/notes.md", "Notes.\n")
	w.Vars["CLINE_PLUGIN_IDLE_TIMEOUT_MS"] = "6000"
	first := w.openAsItIs("first", "cline").join()
	second := w.in("other").open("second", "cline").join()
	time.Sleep(10 * time.Second)
	w.Run("send", "second", "note:second")
	second.awaitMail("note:second")

	first.expectNoTurnFor("first", "note:first")
	first.enter("hello")
	first.awaitMail("note:first")
}

func TestClinesFirstLaunchWakesAndSeesLongMailWhole(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "cline")
	w.setup()
	auth := w.openAsItIs("auth", "cline").join()
	if health := auth.prompt("please call health"); !strings.Contains(health, "30 idle minutes") {
		t.Errorf("health said %s", health)
	}
	w.Run("send", "auth", strings.Repeat("~", 9500)+"note:long")
	auth.awaitMail("note:long")
	if shown := strings.Count(auth.last().all(fromTool), "~"); shown != 9500 {
		t.Errorf("the model saw %d of 9500 characters", shown)
	}
	keepsItsNameThroughClear(auth)
	auth.command("/quit")
	auth.expectNoTurnFor("auth", "note:quit")
}

func TestAClineWithAPromptOnATerminalTakesNoName(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "cline")
	w.setup()
	for label, approval := range map[string]string{"alone": "true", "shared": "false"} { // the second runs in the daemon
		once := w.open(label, "cline", "--auto-approve", approval, "seat-"+label+" please call health")
		once.await("it has called health", func() bool { return once.last().fresh(fromTool) != "" })
		if health := once.last().fresh(fromTool); !strings.Contains(health, "No bell") || !strings.Contains(health, `"name":""`) {
			t.Errorf("health said %s", health)
		}
	}
}
