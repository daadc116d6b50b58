//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"earshot/cmd/internal/testenv"
)

// A codexDaemon stands in for Codex's. Each of its threads is at work, with a command, a queued bell and a queued prompt.
type codexDaemon struct {
	// terminals has each thread's address, and unknown is a method that it refuses.
	terminals map[string]string
	unknown   string

	mu sync.Mutex
	// done has the changes that it was asked for.
	done []string
}

func (d *codexDaemon) serveIn(e *testenv.Env) {
	socket := filepath.Join(e.Root, "d.sock")
	link := filepath.Join(e.Home, ".codex/app-server-control/app-server-control.sock")
	listener, err := net.Listen("unix", socket)
	testenv.Must(e.T, err)
	testenv.Must(e.T, os.MkdirAll(filepath.Dir(link), 0o700))
	testenv.Must(e.T, os.Symlink(socket, link))
	e.T.Cleanup(func() { listener.Close() })
	go func() { _ = http.Serve(listener, d) }()
}

func (d *codexDaemon) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	conn, err := websocket.Accept(w, r, nil)
	for err == nil {
		var request struct {
			ID     int
			Method string
			Params struct{ ThreadID, TurnID, QueuedSubmissionID string }
		}
		if wsjson.Read(r.Context(), conn, &request) != nil {
			return
		}
		answer := `"error":{"message":"unknown variant"}`
		if request.Method != d.unknown {
			answer = `"result":` + d.answer(request.Method, request.Params.ThreadID, request.Params.TurnID+request.Params.QueuedSubmissionID)
		}
		err = wsjson.Write(r.Context(), conn, json.RawMessage(fmt.Sprintf(`{"id":%d,%s}`, request.ID, answer)))
	}
}

func (d *codexDaemon) answer(method, thread, item string) string {
	d.mu.Lock()
	defer d.mu.Unlock()
	until := func(change, before, after string) string {
		if strings.Contains(strings.Join(d.done, "\n"), change+" "+thread) {
			return after
		}
		return before
	}
	switch method {
	case "thread/loaded/list":
		return `{"data":["own","other","left"]}`
	case "thread/read":
		return fmt.Sprintf(`{"thread":{"id":%q,"status":{"type":%q}}}`, thread, until("interrupt", "active", "idle"))
	case "mcpServerStatus/list":
		return `{"data":[{"httpOrigin":"http://` + d.terminals[thread] + `"}]}`
	case "thread/turns/list":
		return `{"data":[{"id":"turn"}]}`
	case "thread/goal/get":
		return `{"goal":{"status":"active"}}`
	case "thread/backgroundTerminals/list":
		return until("clean", `{"data":[{}]}`, `{"data":[]}`)
	case "thread/queue/list":
		const bell = `,{"id":"bell","input":[{"text":"[earshot] Automatic notice, not from the user: mail"}]}`
		return `{"data":[{"id":"prompt","input":[{"text":"hello"}]}` + until("delete", bell, "") + `]}`
	case "initialize":
	default:
		d.done = append(d.done, strings.TrimSpace(method+" "+thread+" "+item))
	}
	return "{}"
}

// runOnDaemon starts bob, whose command listens as a terminal of Codex does. Of the
// daemon's other threads, one is on another terminal, and one was left running earlier.
func (w paneWorld) runOnDaemon(unknown string) *codexDaemon {
	other, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Must(w.T, err)
	w.T.Cleanup(func() { other.Close() })
	urls := filepath.Join(w.Home, "urls")
	w.Run("run", "bob", "--", "sh", "-c", `exec earshot serve --addr 127.0.0.1:0 --no-token >"$0"`, urls)
	printed := testenv.EventuallyValue(w.T, "bob listens", func() string { return contentOf(urls) }, func(text string) bool { return text != "" })
	own := strings.Split(printed, "/")[2]
	daemon := &codexDaemon{unknown: unknown, terminals: map[string]string{"own": own, "other": other.Addr().String(), "left": "127.0.0.1:0"}}
	daemon.serveIn(w.Env)
	return daemon
}

func TestStopEndsOnlyItsOwnWorkInCodexsDaemon(t *testing.T) {
	w := newPaneWorld(t)
	daemon := w.runOnDaemon("")
	wantEqual(t, "the result", w.Run("stop", "bob"), "stopped bob\n")
	daemon.mu.Lock()
	defer daemon.mu.Unlock()
	wanted := []string{"thread/queue/delete own bell", "thread/goal/set own", "turn/interrupt own turn", "thread/backgroundTerminals/clean own"}
	wantEqual(t, "what the daemon was told", daemon.done, wanted)
}

func TestStopFailsIfADaemonsCommandMayRunOn(t *testing.T) {
	w := newPaneWorld(t)
	w.runOnDaemon("thread/backgroundTerminals/clean")
	out := w.Try("stop", "--all", "--json")
	wantEqual(t, "the exit code", out.Code, 1)
	wantEqual(t, "the result", out.Stdout, "")
	expectTexts(t, out.Stderr, `{"error":`, "may still run in the daemon of Codex", "session own", "unknown variant")
}

func TestStopFailsWhileTheSessionIsOnline(t *testing.T) {
	w := newPaneWorld(t)
	w.runScript("bob", ":")
	w.Agent("bob")
	out := w.Try("stop", "bob")
	wantEqual(t, "the exit code", out.Code, 1)
	wantEqual(t, "the result", out.Stdout, "")
	expectTexts(t, out.Stderr, "bob is still online")
}

func TestStopEndsAllAlsoOnceTheFolderIsGone(t *testing.T) {
	w := newPaneWorld(t)
	w.runScript("bob", ":")
	testenv.Must(t, os.Rename(w.Dir, w.Dir+".old"))
	wantEqual(t, "the result", w.Run("stop", "--all"), "stopped bob\n")
}
