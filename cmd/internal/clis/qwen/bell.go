package qwen

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/configfile"
	"earshot/cmd/internal/host"
	"earshot/mesh"
)

// Qwen Code gives these variables to its servers.
const (
	socketVariable = "QWEN_CODE_MESSAGING_SOCKET"
	tokenVariable  = "QWEN_CODE_MESSAGING_TOKEN"
)

// A sessionRecord is what Qwen Code keeps about each of its running sessions.
type sessionRecord struct {
	SessionID string `json:"sessionId"`
	Kind      string `json:"kind"`
	Socket    string `json:"ipcPath"`
}

// readRecord returns the record of this server's parent, which is empty if there is none.
func readRecord() sessionRecord {
	var record sessionRecord
	_, _ = configfile.Read(filepath.Join(configDir(), "sessions", strconv.Itoa(os.Getppid())+".json"), nil, &record)
	return record
}

func identify(host.Client) host.Host {
	record := readRecord()
	if record.Kind != "tui" {
		return host.Host{Route: host.NoBell("Qwen Code can be woken only in a terminal, and must start earshot directly, as `earshot setup` arranges")}
	}
	h := host.Host{Resume: record.SessionID, Interactive: true, Process: host.ParentID(), Route: bellRoute(record)}
	h.Events = host.HookCommandsAt(host.ParentID())
	h.Route.Hooks = mesh.Hooks{ReportsEveryEnd: true, HidesTurnStarts: true}
	return h
}

func bellRoute(record sessionRecord) mesh.Route {
	// Every descendant of a session inherits its variables, so they may be an outer session's.
	if record.Socket == "" || record.Socket != os.Getenv(socketVariable) {
		return host.NoBell("this Qwen Code gave earshot no inbox: restart it without agents.crossSessionMessaging set to false")
	}
	if reason := inboxClosed(); reason != "" {
		return host.NoBell(reason)
	}
	return mesh.Route{
		Name:         "qwen-inbox",
		Why:          "A bell in this Qwen Code session's own inbox starts a turn.",
		Unconfirmed:  true,
		Ring:         ringInbox,
		BetweenTurns: true,
		Check:        host.CheckInbox(inboxClosed),
		CheckEvery:   host.SlowCheck,
	}
}

func inboxClosed() string {
	return host.InboxClosed("Qwen Code", settingsFiles(), configfile.Path{"agents", "crossSessionInbound"})
}

func ringInbox(_ context.Context, bell string) error {
	if err := writeInbox(bell); err != nil {
		return fmt.Errorf("the inbox of Qwen Code cannot be reached (%w); restart it with `qwen --continue`", err)
	}
	return nil
}

func writeInbox(text string) error {
	inbox, err := host.OpenInbox(os.Getenv(socketVariable))
	if err != nil {
		return err
	}
	defer inbox.Close()
	const frames = `{"msgV":1,"type":"auth","token":%s}` + "\n" +
		`{"msgV":1,"msgId":"%s","type":"user","fromName":"earshot","message":{"role":"user","content":%s}}` + "\n"
	_, err = fmt.Fprintf(inbox, frames, cli.JsonText(os.Getenv(tokenVariable)), rand.Text(), cli.JsonText(text))
	return err
}
