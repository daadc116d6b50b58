package clis

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"earshot/cmd/internal/configfile"
	"earshot/mesh"
)

// Claude Code gives these variables to its servers.
const (
	claudeSocket     = "CLAUDE_CODE_MESSAGING_SOCKET"
	claudeToken      = "CLAUDE_CODE_MESSAGING_TOKEN"
	claudeSession    = "CLAUDE_CODE_SESSION_ID"
	claudeEntrypoint = "CLAUDE_CODE_ENTRYPOINT"
)

func claudeHost(Client) Host {
	session, isParents := claudeParentSession()
	// A command such as `claude mcp list` has no inbox of its own.
	isProgramDriven := strings.HasPrefix(os.Getenv(claudeEntrypoint), "sdk-")
	host := Host{Resume: session, Interactive: isParents && !isProgramDriven, Process: parentID()}
	switch {
	case os.Getenv(claudeEntrypoint) == "sdk-cli":
		host.Route = noBell("a one-shot run of Claude Code (-p) cannot be woken")
	case os.Getenv(claudeSocket) == "":
		host.Route = noBell("this Claude Code has no inbox: use version 2.1.248 or later, without --bare")
	case !isParents:
		host.Route = noBell("the inbox in " + claudeSocket + " is not that of the process that started this server: " +
			"let Claude Code start earshot directly, as `earshot setup` arranges")
	default:
		host.Route = claudeInboxRoute()
	}
	host.Route.Probe = probeClaude
	host.Route.ProbeAfterTurn = true
	return host
}

// claudeParentSession returns the session's id, and whether the inbox is that of this server's parent.
// Every descendant of a session inherits its variables, so they may be an outer session's.
func claudeParentSession() (id string, isParents bool) {
	parent := strconv.Itoa(os.Getppid())
	socket := os.Getenv(claudeSocket)
	// The session's record knows best, and also has the new id after /clear.
	if record := readClaudeRecord(); socket != "" && record.Socket == socket {
		return record.SessionID, true
	}
	return os.Getenv(claudeSession), filepath.Base(socket) == parent+".sock"
}

// A claudeRecord is what Claude Code keeps about each of its running sessions.
type claudeRecord struct {
	SessionID string `json:"sessionId"`
	Socket    string `json:"messagingSocketPath"`
	Status    string `json:"status"`
}

// readClaudeRecord returns the record of this server's parent, which is empty if there is none.
func readClaudeRecord() claudeRecord {
	var record claudeRecord
	_, _ = configfile.Read(filepath.Join(claudeDir(), "sessions", strconv.Itoa(os.Getppid())+".json"), nil, &record)
	return record
}

func claudeInboxRoute() mesh.Route {
	if reason := claudeInboxClosed(); reason != "" {
		return noBell(reason)
	}
	return mesh.Route{
		Name:        "claude-inbox",
		Why:         "A bell in this Claude Code session's own inbox starts a turn.",
		Unconfirmed: true,
		Ring:        ringClaudeInbox,
		Check:       checkInbox(claudeInboxClosed),
		CheckEvery:  slowCheck,
	}
}

func claudeInboxClosed() string {
	return inboxClosed("Claude Code", claudeSettingsFiles(), configfile.Path{"crossSessionInbound"})
}

func ringClaudeInbox(_ context.Context, bell string) error {
	if err := writeClaudeInbox(bell); err != nil {
		return fmt.Errorf("the inbox of Claude Code cannot be reached (%w); restart it with `claude --resume`", err)
	}
	return nil
}

// writeClaudeInbox sends one message. The inbox never answers, and drops some silently.
func writeClaudeInbox(text string) error {
	inbox, err := openInbox(os.Getenv(claudeSocket))
	if err != nil {
		return err
	}
	defer inbox.Close()
	auth := `{"type":"auth","token":` + jsonText(os.Getenv(claudeToken)) + "}\n"
	message := `{"type":"user","message":{"role":"user","content":` + jsonText(text) + "}}\n"
	_, err = io.WriteString(inbox, auth+message)
	return err
}

// openInbox also serves Qwen Code, whose inbox is modelled on this one.
func openInbox(socket string) (io.WriteCloser, error) {
	if runtime.GOOS == "windows" {
		return os.OpenFile(socket, os.O_WRONLY, 0) // a named pipe
	}
	return net.DialTimeout("unix", socket, 5*time.Second)
}

// channelRoute rings through Claude Code's channels. A client that has not
// enabled them for this server drops the notification without a sign.
func channelRoute(notify Notifier) mesh.Route {
	type meta struct {
		Kind string `json:"kind"`
	}
	type params struct {
		Content string `json:"content"`
		Meta    meta   `json:"meta"`
	}
	return mesh.Route{
		Name: "channel",
		Why: "A channel notification starts a turn, if Claude Code was started with " +
			"--dangerously-load-development-channels server:earshot.",
		Unconfirmed: true,
		Ring: func(ctx context.Context, bell string) error {
			return notify(ctx, "notifications/claude/channel", params{Content: bell, Meta: meta{Kind: "bell"}})
		},
	}
}
