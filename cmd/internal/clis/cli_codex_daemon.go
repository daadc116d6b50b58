package clis

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

// codexPatience is how long Codex's daemon has to answer a question.
const codexPatience = 5 * time.Second

var errNoCodexDaemon = errors.New("no daemon of Codex runs")

// underCodexDaemon reports whether this server was started by the daemon that Codex's terminals share.
func underCodexDaemon() bool { return slices.Contains(parentArgs(), "--managed-daemon") }

// A codexDaemon is a connection to that daemon. It answers none of the daemon's
// requests: they are dialogs, which even an error would refuse.
type codexDaemon struct {
	conn   *websocket.Conn
	lastID int
}

// A codexMessage is a response if it has no method.
type codexMessage struct {
	Method             string
	ID, Params, Result json.RawMessage
	Error              *codexRefusal
}

// A codexRefusal is the daemon's own error, as opposed to a failure to reach it.
type codexRefusal struct{ Message string }

func (r *codexRefusal) Error() string { return r.Message }

func isCodexRefusal(err error) bool {
	_, is := errors.AsType[*codexRefusal](err)
	return is
}

// codexParams has the parameters of most methods that earshot calls on a thread.
type codexParams struct {
	Thread    string `json:"threadId,omitempty"`
	Queued    string `json:"queuedSubmissionId,omitempty"`
	Limit     int    `json:"limit,omitempty"`
	ItemsView string `json:"itemsView,omitempty"`
	Status    string `json:"status,omitempty"`
	OfServer  string `json:"serverName,omitempty"`
	Detail    string `json:"detail,omitempty"`
	Server    string `json:"server,omitempty"`
	Tool      string `json:"tool,omitempty"`
	Arguments *Event `json:"arguments,omitempty"`
}

// withCodexDaemon connects to the daemon of a CODEX_HOME for as long as use runs.
func withCodexDaemon(ctx context.Context, dir string, use func(*codexDaemon) error) error {
	conn, err := dialCodexDaemon(ctx, dir)
	if err != nil {
		return err
	}
	defer conn.Close(websocket.StatusNormalClosure, "") // or the daemon logs a lost connection
	conn.SetReadLimit(8 << 20)                          // a thread's description has its first prompt
	daemon := &codexDaemon{conn: conn}
	const hello = `{"clientInfo":{"name":"earshot","version":"1"},"capabilities":{"experimentalApi":true}}`
	if err := daemon.call(ctx, "initialize", json.RawMessage(hello), nil); err != nil {
		return err
	}
	return use(daemon)
}

func dialCodexDaemon(ctx context.Context, dir string) (*websocket.Conn, error) {
	// The link's own path may be too long for a socket's address.
	path, err := filepath.EvalSymlinks(filepath.Join(dir, "app-server-control", "app-server-control.sock"))
	if err != nil {
		return nil, errNoCodexDaemon
	}
	ctx, cancel := context.WithTimeout(ctx, codexPatience)
	defer cancel()
	transport := &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", path)
	}}
	defer transport.CloseIdleConnections()
	conn, _, err := websocket.Dial(ctx, "ws://localhost/", &websocket.DialOptions{HTTPClient: &http.Client{Transport: transport}}) //nolint:bodyclose // the connection owns it
	if nobodyListens(err) {
		return nil, errNoCodexDaemon
	}
	return conn, err
}

// send asks without waiting for the answer.
func (d *codexDaemon) send(ctx context.Context, method string, params any) error {
	d.lastID++
	return d.conn.Write(ctx, websocket.MessageText, fmt.Appendf(nil, `{"id":%d,"method":%q,"params":%s}`, d.lastID, method, jsonText(params)))
}

func (d *codexDaemon) next(ctx context.Context) (message codexMessage, err error) {
	err = wsjson.Read(ctx, d.conn, &message)
	return message, err
}

// call drops the notifications that come before its answer. The result may be nil.
func (d *codexDaemon) call(ctx context.Context, method string, params, result any) error {
	ctx, cancel := context.WithTimeout(ctx, codexPatience)
	defer cancel()
	err := d.send(ctx, method, params)
	for err == nil {
		var message codexMessage
		message, err = d.next(ctx)
		switch {
		case message.Method != "" || string(message.ID) != fmt.Sprint(d.lastID):
		case message.Error != nil:
			err = message.Error
		case result == nil:
			return nil
		default:
			return json.Unmarshal(message.Result, result)
		}
	}
	return fmt.Errorf("%s: %w", method, err)
}

type codexThread struct {
	ID string
	// Root is the thread's own id, unless it is a subagent's.
	Root   string `json:"sessionId"`
	Source string `json:"threadSource"`
	Status codexStatus
}

type codexStatus struct {
	Type  string
	Flags []string `json:"activeFlags"`
}

func (s codexStatus) isWorking() bool { return s.Type == "active" }

// thread neither loads a thread nor keeps it loaded.
func (d *codexDaemon) thread(ctx context.Context, id string) (codexThread, error) {
	var result struct{ Thread codexThread }
	err := d.call(ctx, "thread/read", codexParams{Thread: id}, &result)
	return result.Thread, err
}

// loadedThreads lists the threads that can run a turn.
func (d *codexDaemon) loadedThreads(ctx context.Context) (threads []codexThread, err error) {
	var loaded struct{ Data []string }
	if err := d.call(ctx, "thread/loaded/list", codexParams{}, &loaded); err != nil {
		return nil, err
	}
	for _, id := range loaded.Data {
		thread, err := d.thread(ctx, id)
		if isCodexRefusal(err) { // it was unloaded meanwhile
			continue
		}
		if err != nil {
			return nil, err
		}
		threads = append(threads, thread)
	}
	return threads, nil
}

// terminal returns the terminal that loaded a thread. It is "" for another kind of client, such as an editor.
func (d *codexDaemon) terminal(ctx context.Context, thread string) (codexTerminal, error) {
	var servers struct{ Data []struct{ HTTPOrigin string } }
	err := d.call(ctx, "mcpServerStatus/list", codexParams{Thread: thread, OfServer: "codex_tui", Detail: "toolsAndAuthOnly"}, &servers)
	if isCodexRefusal(err) {
		return "", nil
	}
	if err != nil || len(servers.Data) != 1 {
		return "", err
	}
	port, isLocal := strings.CutPrefix(servers.Data[0].HTTPOrigin, "http://127.0.0.1:")
	if !isLocal {
		return "", nil
	}
	return codexTerminal(port), nil
}
