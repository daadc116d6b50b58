package clis

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"earshot/mesh"
)

// underCodexDaemon reports whether this server was started by the daemon that Codex's terminals share.
func underCodexDaemon() bool { return slices.Contains(parentArgs(), "--managed-daemon") }

// codexProbe catches an API error and an answered dialog, which fire no hook. Only the daemon can be asked.
func codexProbe(thread string) func(context.Context) mesh.Activity {
	if !underCodexDaemon() {
		return nil
	}
	return func(ctx context.Context) mesh.Activity {
		status, _ := readCodexStatus(ctx, thread) // without an answer, the activity lapses
		switch {
		case status.Type == "idle", status.Type == "systemError":
			return mesh.Idle
		case status.Type != "active":
			return ""
		case slices.Contains(status.Flags, "waitingOnApproval"), slices.Contains(status.Flags, "waitingOnUserInput"):
			return mesh.Blocked
		}
		return mesh.Working
	}
}

type codexStatus struct {
	Type  string   `json:"type"`
	Flags []string `json:"activeFlags"`
}

// readCodexStatus speaks the protocol of Codex's app server. Reading a thread neither loads it nor keeps it loaded.
func readCodexStatus(ctx context.Context, thread string) (codexStatus, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	conn, err := dialCodexDaemon(ctx)
	if err != nil {
		return codexStatus{}, err
	}
	defer func() { _ = conn.CloseNow() }()
	conn.SetReadLimit(8 << 20) // a thread's description has its first prompt

	var response struct {
		ID     int
		Result struct {
			Thread struct{ Status codexStatus }
		}
	}
	for i, request := range []string{
		`"method":"initialize","params":{"clientInfo":{"name":"earshot","version":"1"}}`,
		`"method":"thread/read","params":{"threadId":` + jsonText(thread) + `}`,
	} {
		id := i + 1
		err := conn.Write(ctx, websocket.MessageText, fmt.Appendf(nil, `{"id":%d,%s}`, id, request))
		for err == nil && response.ID != id {
			err = wsjson.Read(ctx, conn, &response)
		}
		if err != nil {
			return codexStatus{}, err
		}
	}
	_ = conn.Close(websocket.StatusNormalClosure, "") // or the daemon logs a lost connection
	return response.Result.Thread.Status, nil
}

func dialCodexDaemon(ctx context.Context) (*websocket.Conn, error) {
	// The link's own path may be too long for a socket's address.
	socket, err := filepath.EvalSymlinks(filepath.Join(codexDir(), "app-server-control", "app-server-control.sock"))
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}}
	defer transport.CloseIdleConnections()
	conn, _, err := websocket.Dial(ctx, "ws://localhost/", &websocket.DialOptions{HTTPClient: &http.Client{Transport: transport}}) //nolint:bodyclose // the connection owns it
	return conn, err
}
