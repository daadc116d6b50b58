//go:build unix

package e2e

import (
	"syscall"
	"testing"

	"earshot/cmd/internal/testenv"
)

// nohup ignores SIGHUP, and a shell without job control ignores SIGINT in a background job.
func TestAnIgnoredSignalStaysIgnored(t *testing.T) {
	t.Parallel()
	for name, signal := range map[string]syscall.Signal{"HUP": syscall.SIGHUP, "INT": syscall.SIGINT} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := testenv.New(t)
			start := func(args ...string) *testenv.Daemon {
				script := []string{"-c", `trap "" "$0" && exec earshot "$@"`, name}
				return e.Daemon(e.Program("/bin/sh", append(script, args...)...))
			}
			hasSpoken := func(said string) bool { return said != "" }
			serve := start("serve", "--addr", "127.0.0.1:0")
			link := start("link", "nats://"+e.FreeAddr()) // nothing answers there, so it keeps trying
			waiting := start("messages", "--as", "bob", "--wait", "100")
			testenv.EventuallyValue(t, "serve has started", serve.Said, hasSpoken)
			testenv.EventuallyValue(t, "the link has started", link.Said, hasSpoken)
			awaitWaiting(e, "bob")

			for _, daemon := range []*testenv.Daemon{serve, link, waiting} {
				testenv.Must(t, daemon.Cmd.Process.Signal(signal))
			}
			e.Run("send", "bob", "still there?")
			expectTexts(t, testenv.EventuallyValue(t, "the wait ends", waiting.Said, hasSpoken), "still there?")
			for _, daemon := range []*testenv.Daemon{serve, link} {
				if err := daemon.Cmd.Process.Signal(signal); err != nil {
					t.Errorf("%v has ended: %v", daemon.Cmd.Args[4:], err)
				}
			}
		})
	}
}

func TestAHangupThatIsNotIgnoredEndsAServer(t *testing.T) {
	t.Parallel()
	server := testenv.New(t).Serve()
	server.Dial(testenv.Stateless).Call("agents", nil)
	wantEqual(t, "the exit code", server.Stop(syscall.SIGHUP), 0)
}
