package cline

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/configfile"
	"earshot/cmd/internal/host"
	"earshot/internal/clock"
)

// A hubClient is a connection to Cline's daemon, for `earshot stop`. The plugin has its own: see daemon.js.
type hubClient struct {
	conn *websocket.Conn
	id   string
}

var errNoSession = errors.New("the daemon has no such session")

// withHub does nothing if no daemon runs.
func withHub(ctx context.Context, use func(context.Context, hubClient) error) error {
	var record struct {
		URL   string `json:"url"`
		Token string `json:"authToken"`
		PID   int    `json:"pid"`
	}
	file := filepath.Join(dataDir(), "locks", "hub", "production.json")
	_, _ = configfile.Read(cli.EnvOr("CLINE_HUB_DISCOVERY_PATH", file), nil, &record) // without it, Cline finds no daemon either
	if record.PID <= 0 || host.HasEnded(record.PID) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	conn, _, err := websocket.Dial(ctx, record.URL, &websocket.DialOptions{Subprotocols: []string{"cline-hub-auth." + record.Token}})
	if host.NobodyListens(err) {
		return nil
	}
	if err != nil {
		return err
	}
	defer conn.CloseNow() //nolint:errcheck // all is said
	conn.SetReadLimit(-1) // each session comes with its system prompt
	hub := hubClient{conn: conn, id: "earshot-" + cli.NewUUID()}
	client := map[string]string{"clientId": hub.id, "clientType": "earshot", "transport": "native"}
	if err := hub.call(ctx, "client.register", "", client, new(any)); err != nil {
		return err
	}
	return use(ctx, hub)
}

func (h hubClient) call(ctx context.Context, command, session string, payload map[string]string, result any) error {
	const frame = `{"kind":"command","envelope":{"version":"v1","command":%q,"requestId":%q,"clientId":%q,"sessionId":%s,"payload":%s}}`
	request := cli.NewUUID()
	err := h.conn.Write(ctx, websocket.MessageText, fmt.Appendf(nil, frame, command, request, h.id, cli.JSONText(session), cli.JSONText(payload)))
	for err == nil {
		var reply struct {
			Envelope struct {
				RequestID string
				Payload   json.RawMessage
				Error     *struct{ Code, Message string }
			}
		}
		err = wsjson.Read(ctx, h.conn, &reply)
		switch answer := reply.Envelope; {
		case answer.RequestID != request:
		case answer.Error != nil && answer.Error.Code == "session_not_found":
			return errNoSession
		case answer.Error != nil:
			return errors.New(answer.Error.Message)
		case answer.Payload == nil:
			return nil
		default:
			return json.Unmarshal(answer.Payload, result)
		}
	}
	return err
}

func shownSessions(ctx context.Context) (shown []host.DaemonSession, err error) {
	var lists struct {
		Clients []struct {
			ClientID, ClientType string
			Metadata             struct{ PID int }
		}
		Sessions []struct {
			SessionID    string
			Participants []struct{ ClientID string }
		}
	}
	err = withHub(ctx, func(ctx context.Context, hub hubClient) error {
		none := map[string]string{}
		return errors.Join(hub.call(ctx, "client.list", "", none, &lists), hub.call(ctx, "session.list", "", none, &lists))
	})
	terminals := map[string]int{}
	for _, client := range lists.Clients {
		if pid := client.Metadata.PID; client.ClientType == "cli" && pid > 0 && !host.HasEnded(pid) {
			terminals[client.ClientID] = pid
		}
	}
	for _, session := range lists.Sessions {
		for _, participant := range session.Participants {
			if pid, found := terminals[participant.ClientID]; found {
				shown = append(shown, host.DaemonSession{
					IsShown: func() bool { return !host.HasEnded(pid) },
					EndTurn: func(ctx context.Context) error { return endTurn(ctx, session.SessionID) },
				})
			}
		}
	}
	return shown, err
}

func endTurn(ctx context.Context, session string) error {
	return withHub(ctx, func(ctx context.Context, hub hubClient) error {
		reason := map[string]string{"reason": "No terminal shows this session."}
		for {
			var record struct{ Session struct{ Status string } }
			if err := hub.call(ctx, "run.abort", session, reason, new(any)); err != nil {
				return err
			}
			err := hub.call(ctx, "session.get", session, map[string]string{}, &record)
			if errors.Is(err, errNoSession) { // one that never had a prompt may be gone
				return nil
			}
			if status := record.Session.Status; status != "running" && status != "pending" {
				return err
			}
			clock.Sleep(ctx, 100*time.Millisecond)
		}
	})
}
