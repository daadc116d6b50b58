package clis

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"earshot/cmd/internal/configfile"
	"earshot/mesh"
)

// Qwen Code gives these variables to its servers.
const (
	qwenSocket = "QWEN_CODE_MESSAGING_SOCKET"
	qwenToken  = "QWEN_CODE_MESSAGING_TOKEN"
)

// A qwenRecord is what Qwen Code keeps about each of its running sessions.
type qwenRecord struct {
	SessionID string `json:"sessionId"`
	Kind      string `json:"kind"`
	Socket    string `json:"ipcPath"`
}

// readQwenRecord returns the record of this server's parent, which is empty if there is none.
func readQwenRecord() qwenRecord {
	var record qwenRecord
	_, _ = configfile.Read(filepath.Join(qwenDir(), "sessions", strconv.Itoa(os.Getppid())+".json"), nil, &record)
	return record
}

func qwenHost(Client) Host {
	record := readQwenRecord()
	if record.Kind != "tui" {
		return Host{Route: noBell("Qwen Code can be woken only in a terminal, and must start earshot directly, as `earshot setup` arranges")}
	}
	host := Host{Resume: record.SessionID, Interactive: true, Process: parentID(), Route: qwenRoute(record)}
	host.Events = hookCommandsAt(parentID())
	host.Route.Hooks = mesh.Hooks{ReportsEveryEnd: true, HidesTurnStarts: true}
	return host
}

func qwenRoute(record qwenRecord) mesh.Route {
	// Every descendant of a session inherits its variables, so they may be an outer session's.
	if record.Socket == "" || record.Socket != os.Getenv(qwenSocket) {
		return noBell("this Qwen Code gave earshot no inbox: restart it without agents.crossSessionMessaging set to false")
	}
	if reason := qwenInboxClosed(); reason != "" {
		return noBell(reason)
	}
	return mesh.Route{
		Name:         "qwen-inbox",
		Why:          "A bell in this Qwen Code session's own inbox starts a turn.",
		Unconfirmed:  true,
		Ring:         ringQwenInbox,
		BetweenTurns: true,
		Check:        checkInbox(qwenInboxClosed),
		CheckEvery:   slowCheck,
	}
}

func qwenInboxClosed() string {
	return inboxClosed("Qwen Code", qwenSettingsFiles(), configfile.Path{"agents", "crossSessionInbound"})
}

func ringQwenInbox(_ context.Context, bell string) error {
	if err := writeQwenInbox(bell); err != nil {
		return fmt.Errorf("the inbox of Qwen Code cannot be reached (%w); restart it with `qwen --continue`", err)
	}
	return nil
}

func writeQwenInbox(text string) error {
	inbox, err := openInbox(os.Getenv(qwenSocket))
	if err != nil {
		return err
	}
	defer inbox.Close()
	const frames = `{"msgV":1,"type":"auth","token":%s}` + "\n" +
		`{"msgV":1,"msgId":"%s","type":"user","fromName":"earshot","message":{"role":"user","content":%s}}` + "\n"
	_, err = fmt.Fprintf(inbox, frames, jsonText(os.Getenv(qwenToken)), rand.Text(), jsonText(text))
	return err
}
