package claude

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/configfile"
	"earshot/cmd/internal/host"
)

// Claude Code gives these variables to its servers.
const (
	socketVariable     = "CLAUDE_CODE_MESSAGING_SOCKET"
	tokenVariable      = "CLAUDE_CODE_MESSAGING_TOKEN"
	sessionVariable    = "CLAUDE_CODE_SESSION_ID"
	entrypointVariable = "CLAUDE_CODE_ENTRYPOINT"
)

func identify(client host.Client) host.Host {
	session, isParents := parentSession()
	// A command such as `claude mcp list` has no inbox of its own.
	isProgramDriven := strings.HasPrefix(os.Getenv(entrypointVariable), "sdk-")
	h := host.Host{Resume: session, Interactive: isParents && !isProgramDriven, Process: host.ParentID(), Dialogs: openDialogs.list, HoldDialog: openDialogs.holder(client)}
	h.Interrupt = host.InterruptByEscape("Claude Code", ownActivity)
	switch {
	case client.HasBellFor(session):
		return h
	case os.Getenv(entrypointVariable) == "sdk-cli":
		h.Route = host.NoBell("a one-shot run of Claude Code (-p) cannot be woken")
	case os.Getenv(socketVariable) == "":
		h.Route = host.NoBell("this Claude Code has no inbox: use version 2.1.248 or later, without --bare")
	case !isParents:
		h.Route = host.NoBell("the inbox in " + socketVariable + " is not that of the process that started this server: " +
			"let Claude Code start earshot directly, as `earshot setup` arranges")
	default:
		h.Route = inbox().Route()
		h.Route.Check = check
	}
	h.Route.Probe = probe
	h.Route.ProbeWhenIdle = true
	return h
}

// check also holds the bell of a session in the background. That keeps its name, since the person put it there to work.
func check(ctx context.Context) error {
	if readRecord().Unwatched {
		return host.NeedsPerson("Claude Code has this session in the background, where nobody would see the turn; the bell rings once `claude attach` shows it")
	}
	return inbox().Check(ctx)
}

// parentSession returns the session's id, and whether the inbox is that of this server's parent.
// Every descendant of a session inherits its variables, so they may be an outer session's.
func parentSession() (id string, isParents bool) {
	parent := strconv.Itoa(os.Getppid())
	socket := os.Getenv(socketVariable)
	// The session's record knows best, and also has the new id after /clear.
	if record := readRecord(); socket != "" && record.Socket == socket {
		return record.SessionID, true
	}
	return os.Getenv(sessionVariable), filepath.Base(socket) == parent+".sock"
}

// A sessionRecord is what Claude Code keeps about each of its running sessions.
type sessionRecord struct {
	SessionID string `json:"sessionId"`
	Socket    string `json:"messagingSocketPath"`
	Status    string `json:"status"`
	Unwatched bool   `json:"unwatched"`
	// StatusSince is in Unix milliseconds.
	StatusSince int64 `json:"statusUpdatedAt"`
}

// readRecord returns the record of this server's parent, which is empty if there is none.
func readRecord() sessionRecord {
	return cli.SettingIn[sessionRecord](filepath.Join(configDir(), "sessions", strconv.Itoa(os.Getppid())+".json"))
}

func inbox() host.Inbox {
	return host.Inbox{
		CLI:     "claude",
		Title:   "Claude Code",
		Socket:  os.Getenv(socketVariable),
		Restart: "claude --resume",
		Setting: configfile.Path{"crossSessionInbound"},
		Files:   settingsFiles,
		Frames:  frames,
	}
}

func frames(bell string) string {
	auth := `{"type":"auth","token":` + cli.JSONText(os.Getenv(tokenVariable)) + "}\n"
	return auth + `{"type":"user","message":{"role":"user","content":` + cli.JSONText(bell) + "}}\n"
}
