package main

import (
	"context"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"earshot/cmd/internal/host"
)

// Only a CLI with a bell and hooks can be reminded or show what it does, so the agents play the part of Claude Code.
const (
	playedClient = "claude-code"
	turnBegins   = "UserPromptSubmit"
	dialogOpens  = "PermissionRequest"
	turnEnds     = "Stop"
)

// openInbox listens, in a folder for the agent, where a server would ring the Claude Code that started it.
func openInbox(name string) (net.Listener, error) {
	dir, err := filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Join(dir, "sessions"), 0o700); err != nil {
		return nil, err
	}
	return net.Listen("unix", filepath.Join(dir, strconv.Itoa(os.Getpid())+".sock"))
}

// ignoreBells takes bells until the inbox is closed. The script says when an agent reads.
func ignoreBells(inbox net.Listener) {
	for {
		if _, err := awaitBell(inbox); err != nil {
			return
		}
	}
}

// staySilent takes a turn for each of two bells, the job's and the reminder. As
// models often do, it writes its answer to its own terminal and sends nothing.
func (a *agent) staySilent(ctx context.Context, inbox net.Listener) error {
	for _, lastWords := range []string{releaseNote, "I have already answered, above."} {
		bell, err := awaitBell(inbox)
		if err != nil {
			return err
		}
		if err := a.report(ctx, host.Event{Name: turnBegins, Text: bell}); err != nil {
			return err
		}
		if err := a.listen(ctx, 0); err != nil {
			return err
		}
		if err := a.report(ctx, host.Event{Name: turnEnds, Text: lastWords}); err != nil {
			return err
		}
	}
	return nil
}

func awaitBell(inbox net.Listener) (string, error) {
	conn, err := inbox.Accept()
	if err != nil {
		return "", err
	}
	defer conn.Close()
	bell, err := io.ReadAll(conn)
	return string(bell), err
}

// report does what a CLI's hook does.
func (a *agent) report(ctx context.Context, event host.Event) error {
	_, err := a.CallTool(ctx, &mcp.CallToolParams{Name: host.HookTool, Arguments: event})
	return err
}
