package testenv

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestMain(m *testing.M) { Main(m) }

// A recorder stands in for a test that is meant to fail.
type recorder struct {
	testing.TB
	failed   bool
	output   strings.Builder
	cleanups []func()
}

func (r *recorder) Failed() bool                    { return r.failed }
func (r *recorder) Cleanup(cleanup func())          { r.cleanups = append(r.cleanups, cleanup) }
func (r *recorder) Logf(format string, args ...any) { fmt.Fprintf(&r.output, format+"\n", args...) }

func (r *recorder) Errorf(format string, args ...any) {
	r.failed = true
	r.Logf(format, args...)
}

func (r *recorder) Fatalf(format string, args ...any) {
	r.Errorf(format, args...)
	runtime.Goexit()
}

// record runs a test in a new world, with its cleanups.
func record(t *testing.T, test func(*Env)) *recorder {
	r := &recorder{TB: t}
	e := New(r)
	t.Cleanup(func() { patience = time.Minute })
	done := make(chan struct{})
	go func() {
		defer close(done)
		test(e)
	}()
	<-done
	for _, cleanup := range slices.Backward(r.cleanups) {
		cleanup()
	}
	return r
}

func (r *recorder) wantFailure(t *testing.T, mentions ...string) {
	t.Helper()
	for _, text := range mentions {
		if !r.failed || !strings.Contains(r.output.String(), text) {
			t.Errorf("the test should fail and mention %q, but printed:\n%s", text, r.output.String())
		}
	}
}

func TestAWaitThatGivesUpShowsTheLastValueAndTheWorld(t *testing.T) {
	r := record(t, func(e *Env) {
		e.WithTmux().Tmux("new-session", "-d", "printf 'on the %s' screen; sleep 600")
		Eventually(e.T, "the pane has printed", func() bool {
			return strings.Contains(e.Tmux("capture-pane", "-p").Stdout, "on the screen")
		})
		e.With("EARSHOT_TMUX=off").Agent("ann").Send("bob", "in the log")
		patience = 0
		defer func() { patience = time.Minute }()
		EventuallyValue(e.T, "it is even", func() int { return 4711 }, func(n int) bool { return n%2 == 0 })
	})
	r.wantFailure(t, "until it is even", "4711", "ann   online", `"text":"in the log"`, "on the screen")
}

func TestAProcessLeftBehindFailsItsTestAndIsEnded(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("processes are found through /proc")
	}
	for name, script := range map[string]string{
		"in another folder":    "cd / && sleep 4711 &",
		"with other variables": "env HOME=/ TMPDIR=/ sleep 4711 &",
	} {
		t.Run(name, func(t *testing.T) {
			var world *Env
			r := record(t, func(e *Env) {
				world = e
				Must(e.T, e.Program("/bin/sh", "-c", script).Run())
				Eventually(e.T, "sleep has started", func() bool {
					return slices.ContainsFunc(e.processes(), func(pid int) bool { return readProcList(pid, "cmdline")[0] == "sleep" })
				})
				patience = 0
			})
			r.wantFailure(t, "behind: sleep 4711")
			patience = time.Minute
			Eventually(t, "the process is gone", func() bool { return len(world.processes()) == 0 })
		})
	}
}

func TestAPassingTestSaysNothing(t *testing.T) {
	r := record(t, func(e *Env) { e.WithTmux().Agent("ann").Send("bob", "hello") })
	if r.failed || r.output.Len() > 0 {
		t.Errorf("the test printed:\n%s", r.output.String())
	}
}
