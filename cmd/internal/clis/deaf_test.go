package clis

import (
	"context"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/host"
	"earshot/cmd/internal/plugin"
)

// deafListener takes connections and reads one byte of each, at which it calls reached.
func deafListener(t *testing.T, network, address string, reached func()) net.Listener {
	listener, err := net.Listen(network, address)
	mustWork(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			defer conn.Close()
			_, _ = conn.Read(make([]byte, 1))
			reached()
		}
	}()
	return listener
}

// wantReturn fails unless call returns before the shortest of the timeouts that would otherwise end it.
func wantReturn(t *testing.T, ended <-chan struct{}, call func()) {
	t.Helper()
	done := make(chan struct{})
	go func() {
		defer close(done)
		call()
	}()
	select {
	case <-done:
	case <-ended: // the time until then is the call's own work
	}
	select {
	case <-done:
	case <-time.After(4 * time.Second):
		t.Fatal("it goes on after its context has ended")
	}
}

// endlessBell is more than a socket's buffers hold.
var endlessBell = strings.Repeat("x", 16<<20)

func TestABellForADeafInboxEndsWithItsContext(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("an inbox is a named pipe there")
	}
	t.Chdir(t.TempDir()) // for a short path
	ctx, cancel := context.WithCancel(t.Context())
	deafListener(t, "unix", "inbox", cancel)
	inbox := host.Inbox{Socket: "inbox", Files: func() []string { return nil }, Frames: func(bell string) string { return bell }}
	wantReturn(t, ctx.Done(), func() {
		if inbox.Route().Ring(ctx, endlessBell) == nil {
			t.Error("it is said to have rung")
		}
	})
}

func TestACallToADeafPluginEndsWithItsContext(t *testing.T) {
	for name, call := range map[string]func(context.Context, plugin.Bridge){
		"a bell":      func(ctx context.Context, b plugin.Bridge) { _ = b.IdleHost(host.Client{}).Route.Ring(ctx, sampleBell) },
		"a long bell": func(ctx context.Context, b plugin.Bridge) { _ = b.IdleHost(host.Client{}).Route.Ring(ctx, endlessBell) },
		"hidden":      func(ctx context.Context, b plugin.Bridge) { _ = b.Hidden(ctx) },
		"end":         func(ctx context.Context, b plugin.Bridge) { _ = b.EndTurn(ctx) },
		"events":      func(ctx context.Context, b plugin.Bridge) { _ = b.IdleHost(host.Client{}).Events[0](ctx, nil) },
	} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			port := deafListener(t, "tcp", "127.0.0.1:0", cancel).Addr().(*net.TCPAddr).Port
			t.Setenv("EARSHOT_PI_BELL", strconv.Itoa(port)+" token")
			t.Setenv("EARSHOT_PI_EVENTS", "1")
			bridge, _ := plugin.Plugin{CLI: "pi"}.Bridge()
			wantReturn(t, ctx.Done(), func() { call(ctx, bridge) })
			if ctx.Err() == nil {
				t.Error("the plugin was never reached")
			}
		})
	}
}

func TestALookAtCodexsDaemonEndsWithItsContextAlsoAtTheGoodbye(t *testing.T) {
	setUpInEmptyMachine(t, "codex")
	t.Setenv("CODEX_HOME", ".") // for a short path
	mustWork(t, os.Mkdir("app-server-control", 0o700))
	listener, err := net.Listen("unix", filepath.Join("app-server-control", "app-server-control.sock"))
	mustWork(t, err)
	defer listener.Close()
	ctx, cancel := context.WithCancel(t.Context())
	go http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { //nolint:errcheck // it ends with the listener
		conn, err := websocket.Accept(w, r, nil)
		for id := 1; err == nil && id <= 2; id++ { // initialize, and the list of threads
			_, _, _ = conn.Read(t.Context())
			err = conn.Write(t.Context(), websocket.MessageText, []byte(`{"id":`+strconv.Itoa(id)+`,"result":{}}`))
		}
		time.AfterFunc(100*time.Millisecond, cancel)
		<-t.Context().Done()
		_ = conn.CloseNow()
	}))
	wantReturn(t, ctx.Done(), func() { _, _ = Hosts.ByClientName("codex-mcp-client").ShownSessions(ctx) })
	if ctx.Err() == nil {
		t.Error("the daemon was never reached")
	}
}

func TestALookForCodexsTerminalEndsWhenTheClientIsGone(t *testing.T) {
	setUpInEmptyMachine(t, "codex")
	t.Setenv("CODEX_HOME", ".") // for a short path
	mustWork(t, os.Mkdir("app-server-control", 0o700))
	parentArgs := host.ParentArgs
	t.Cleanup(func() { host.ParentArgs = parentArgs })
	host.ParentArgs = func() []string { return []string{"app-server", "--managed-daemon"} }
	ctx, cancel := context.WithCancel(t.Context())
	deafListener(t, "unix", filepath.Join("app-server-control", "app-server-control.sock"), cancel)
	wantReturn(t, ctx.Done(), func() {
		Hosts.Identify(host.Client{Open: ctx, Name: "codex-mcp-client", Parent: true, Meta: map[string]any{"threadId": "t1"}})
	})
	if ctx.Err() == nil {
		t.Error("the daemon was never reached")
	}
}

func TestALookAtADeafPluginsScreenEndsWhenTheClientIsGone(t *testing.T) {
	setUpInEmptyMachine(t, "copilot")
	ctx, cancel := context.WithCancel(t.Context())
	port := deafListener(t, "tcp", "127.0.0.1:0", cancel).Addr().(*net.TCPAddr).Port
	path := cli.Home(".cache", "earshot", "copilot-s1.json")
	mustWork(t, os.MkdirAll(filepath.Dir(path), 0o700))
	mustWork(t, os.WriteFile(path, []byte(`{"address":"`+strconv.Itoa(port)+` token"}`), 0o600))
	var h host.Host
	plugin.Plugin{CLI: "copilot"}.BridgeFile("s1").FollowScreen(ctx, &h)
	wantReturn(t, ctx.Done(), func() {
		if !h.IsShown() {
			t.Error("a session in doubt counts as hidden")
		}
	})
	if ctx.Err() == nil {
		t.Error("the plugin was never reached")
	}
}
