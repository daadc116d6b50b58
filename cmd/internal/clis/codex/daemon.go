package codex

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

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/host"
)

// patience is how long Codex's daemon has to answer a question.
const patience = 5 * time.Second

var errNoDaemon = errors.New("no daemon of Codex runs")

// underDaemon reports whether this server was started by the daemon that Codex's terminals share.
func underDaemon() bool { return slices.Contains(host.ParentArgs(), "--managed-daemon") }

// A daemonClient is a connection to that daemon. It answers none of the daemon's
// requests: they are dialogs, which even an error would refuse.
type daemonClient struct {
	conn   *websocket.Conn
	lastID int
}

// ownDaemon has no connection. It makes one for each call, to the daemon of this process's CODEX_HOME.
var ownDaemon daemonClient

// A daemonMessage is a response if it has no method.
type daemonMessage struct {
	Method             string
	ID, Params, Result json.RawMessage
	Error              *daemonRefusal
}

// A daemonRefusal is the daemon's own error, as opposed to a failure to reach it.
type daemonRefusal struct{ Message string }

func (r *daemonRefusal) Error() string { return r.Message }

func isRefusal(err error) bool {
	_, is := errors.AsType[*daemonRefusal](err)
	return is
}

// threadParams has the parameters of most methods that earshot calls on a thread.
type threadParams struct {
	Thread    string      `json:"threadId,omitempty"`
	Queued    string      `json:"queuedSubmissionId,omitempty"`
	Process   string      `json:"processId,omitempty"`
	Limit     int         `json:"limit,omitempty"`
	ItemsView string      `json:"itemsView,omitempty"`
	Status    string      `json:"status,omitempty"`
	OfServer  string      `json:"serverName,omitempty"`
	Detail    string      `json:"detail,omitempty"`
	Server    string      `json:"server,omitempty"`
	Tool      string      `json:"tool,omitempty"`
	Arguments *host.Event `json:"arguments,omitempty"`
}

// withDaemon connects to the daemon of a CODEX_HOME for as long as use runs.
func withDaemon(ctx context.Context, dir string, use func(*daemonClient) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	conn, err := dialDaemon(ctx, dir)
	if err != nil {
		return err
	}
	defer conn.Close(websocket.StatusNormalClosure, "") // or the daemon logs a lost connection
	conn.SetReadLimit(8 << 20)                          // a thread's description has its first prompt
	daemon := &daemonClient{conn: conn}
	const hello = `{"clientInfo":{"name":"earshot","version":"1"},"capabilities":{"experimentalApi":true}}`
	if err := daemon.call(ctx, "initialize", json.RawMessage(hello), nil); err != nil {
		return err
	}
	return use(daemon)
}

func dialDaemon(ctx context.Context, dir string) (*websocket.Conn, error) {
	// The link's own path may be too long for a socket's address.
	path, err := filepath.EvalSymlinks(filepath.Join(dir, "app-server-control", "app-server-control.sock"))
	if err != nil {
		return nil, errNoDaemon
	}
	dial := func(context.Context, string, string) (net.Conn, error) { return host.Dial(ctx, "unix", path) }
	client := &http.Client{Transport: &http.Transport{DialContext: dial}, Timeout: patience}
	conn, _, err := websocket.Dial(ctx, "ws://localhost/", &websocket.DialOptions{HTTPClient: client}) //nolint:bodyclose // the connection owns it
	if host.NobodyListens(err) {
		return nil, errNoDaemon
	}
	return conn, err
}

// send asks without waiting for the answer.
func (d *daemonClient) send(ctx context.Context, method string, params any) error {
	d.lastID++
	return d.conn.Write(ctx, websocket.MessageText, fmt.Appendf(nil, `{"id":%d,"method":%q,"params":%s}`, d.lastID, method, cli.JSONText(params)))
}

func (d *daemonClient) next(ctx context.Context) (message daemonMessage, err error) {
	err = wsjson.Read(ctx, d.conn, &message)
	return message, err
}

// call drops the notifications that come before its answer. The result may be nil.
func (d *daemonClient) call(ctx context.Context, method string, params, result any) error {
	if d.conn == nil {
		return withDaemon(ctx, configDir(), func(connected *daemonClient) error { return connected.call(ctx, method, params, result) })
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err := d.send(ctx, method, params)
	for err == nil {
		var message daemonMessage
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

type threadInfo struct {
	ID string
	// Root is the thread's own id, unless it is a subagent's.
	Root   string `json:"sessionId"`
	Source string `json:"threadSource"`
	Cwd    string
	Status threadStatus
}

type threadStatus struct {
	Type  string
	Flags []string `json:"activeFlags"`
}

func (s threadStatus) isWorking() bool { return s.Type == "active" }

func (s threadStatus) isAsking() bool {
	return slices.Contains(s.Flags, "waitingOnApproval") || slices.Contains(s.Flags, "waitingOnUserInput")
}

// thread neither loads a thread nor keeps it loaded.
func (d *daemonClient) thread(ctx context.Context, id string) (threadInfo, error) {
	var result struct{ Thread threadInfo }
	err := d.call(ctx, "thread/read", threadParams{Thread: id}, &result)
	return result.Thread, err
}

// loadedThreads lists the threads that can run a turn.
func (d *daemonClient) loadedThreads(ctx context.Context) (threads []threadInfo, err error) {
	var loaded struct{ Data []string }
	if err := d.call(ctx, "thread/loaded/list", threadParams{}, &loaded); err != nil {
		return nil, err
	}
	for _, id := range loaded.Data {
		thread, err := d.thread(ctx, id)
		if isRefusal(err) { // it was unloaded meanwhile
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
func (d *daemonClient) terminal(ctx context.Context, thread string) (terminalPort, error) {
	var servers struct{ Data []struct{ HTTPOrigin string } }
	err := d.call(ctx, "mcpServerStatus/list", threadParams{Thread: thread, OfServer: "codex_tui", Detail: "toolsAndAuthOnly"}, &servers)
	if isRefusal(err) {
		return "", nil
	}
	if err != nil || len(servers.Data) != 1 {
		return "", err
	}
	port, isLocal := strings.CutPrefix(servers.Data[0].HTTPOrigin, "http://127.0.0.1:")
	if !isLocal {
		return "", nil
	}
	return terminalPort(port), nil
}
