//go:build full && linux

package leaving

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"earshot/cmd/internal/testenv"
	"earshot/mesh"
)

// askFarAhead makes a request that keeps the watch for a day.
var askFarAhead = []string{"send", "--as", "lead", "--due", "24h", "--create", "worker", "job"}

func TestManyAskersStartOneKeeper(t *testing.T) {
	e := newWorld(t)
	var askers sync.WaitGroup
	for i := range 12 {
		askers.Go(func() { e.Run("send", "--as", fmt.Sprint("asker", i), "--due", "3", "--create", "worker", "job") })
	}
	askers.Wait()
	theKeeper(e)
	for i := range 12 {
		testenv.Eventually(t, "each asker has its notice", func() bool {
			content, _ := os.ReadFile(e.Log(fmt.Sprint("asker", i)))
			return strings.Count(string(content), `"notice":"overdue"`) == 1
		})
	}
}

func TestTheKeeperEndsWithItsFolder(t *testing.T) {
	e := newWorld(t)
	e.Run(askFarAhead...)
	theKeeper(e)
	time.Sleep(2 * time.Second)
	testenv.Must(t, os.RemoveAll(e.Dir))
	awaitNoKeeper(e)
	if _, err := os.Stat(e.Dir); err == nil {
		t.Error("the keeper has made the folder again")
	}
}

func TestTheKeeperFollowsAnUpgradeAndEndsWithItsProgram(t *testing.T) {
	e := newWorld(t)
	program := filepath.Join(e.Bin, "installed")
	install := func() {
		testenv.Must(t, exec.Command("sh", "-c", `cp "$0" "$1.new" && mv "$1.new" "$1"`, testenv.Binary, program).Run())
	}
	install()
	testenv.Must(t, e.Program(program, askFarAhead...).Run())
	old := theKeeper(e)
	time.Sleep(2 * time.Second)
	install()
	testenv.Eventually(t, "the old keeper has ended", func() bool { return !slices.Contains(e.Keepers(), old) })
	if running, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", theKeeper(e))); running != program {
		t.Fatalf("the keeper runs %q", running)
	}

	time.Sleep(2 * time.Second)
	testenv.Must(t, os.Remove(program))
	awaitNoKeeper(e)
	e.Run("agents") // of another installation
	theKeeper(e)
}

func TestAKeeperThatIsKilledOrSuspendedIsReplaced(t *testing.T) {
	e := newWorld(t)
	teamAtWork(e)
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGSTOP} {
		old := theKeeper(e)
		time.Sleep(2 * time.Second)
		signalAll(t, signal, old)
		testenv.Eventually(t, "another has the watch", func() bool {
			record, _ := os.ReadFile(filepath.Join(e.Dir, "watch.json"))
			return strings.Contains(string(record), `"pid"`) && !strings.Contains(string(record), fmt.Sprintf(`"pid":%d,`, old))
		})
		_ = syscall.Kill(old, syscall.SIGCONT) // one that was killed is gone
		testenv.Eventually(t, "the old one has ended", func() bool { return !slices.Contains(e.Keepers(), old) })
	}
}

func TestTheWatchOutlivesItsFiles(t *testing.T) {
	e := newWorld(t)
	lead, worker := teamAtWork(e)
	theKeeper(e)
	lead.Kill()
	worker.Kill()
	testenv.Must(t, os.Remove(filepath.Join(e.Dir, "watch.json")))
	e.ExpectOneAlert(mesh.AlertStalled, "lead waits for worker")
}

// inContainer prepares earshot as the first process of its own namespace, with a home of its own.
func inContainer(e *testenv.Env, args ...string) (*testenv.Env, *exec.Cmd) {
	box := e.With("EARSHOT_TMUX=host")
	box.Home = filepath.Join(e.Root, "box")
	box.Vars["HOME"] = box.Home
	unshare, err := exec.LookPath("unshare")
	testenv.Must(e.T, err)
	testenv.Must(e.T, os.MkdirAll(box.Home, 0o700))
	return box, box.Program(unshare, slices.Concat(strings.Fields("--map-current-user --mount --net --pid --kill-child --mount-proc"), []string{testenv.Binary}, args)...)
}

func TestAContainerKeepsTheWatchWhileTheHostDoesNot(t *testing.T) {
	e := newWorld(t)
	box, server := inContainer(e, "mcp", "--name", "boxed")
	box.RecordAlerts()
	box.Connect(testenv.Peer{}, server).Call("send", testenv.Args{"to": "nobody", "text": "job", "expect_reply": true})
	box.ExpectOneAlert(mesh.AlertStalled, "boxed waits for nobody. nobody has never joined.")
}

func TestTheHostTakesTheWatchFromAContainer(t *testing.T) {
	e := newWorld(t)
	box, server := inContainer(e, "mcp", "--name", "boxed")
	box.RecordAlerts()
	boxed := box.Connect(testenv.Peer{}, server)
	boxed.Call("send", testenv.Args{"to": "worker", "text": "job", "expect_reply": true})
	inside := theKeeper(e)
	worker := startAgent(e, "worker")
	worker.wake()
	testenv.Eventually(t, "the container's keeper has given way", func() bool { return !slices.Contains(e.Keepers(), inside) })

	boxed.Kill()
	worker.Kill()
	e.ExpectOneAlert(mesh.AlertStalled, "boxed waits for worker. worker has quit or died. boxed is offline.")
	if alerts := box.Alerts(); len(alerts) > 0 {
		t.Errorf("the container called too: %+v", alerts)
	}
}
