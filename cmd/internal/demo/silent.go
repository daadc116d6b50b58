package main

import (
	"context"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"earshot/cmd/internal/clis"
)

// Only a CLI with a bell and hooks can be reminded, so the silent worker plays the part of Claude Code.
const silentClient = "claude-code"

// openInbox listens, in the working folder, where a server would ring the Claude Code that started it.
func openInbox() (net.Listener, error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	return net.Listen("unix", filepath.Join(dir, strconv.Itoa(os.Getpid())+".sock"))
}

// staySilent takes a turn for each of two bells, the job's and the reminder. As
// models often do, it writes its answer to its own terminal and sends nothing.
func (a *agent) staySilent(ctx context.Context, inbox net.Listener) error {
	for _, lastWords := range []string{releaseNote, "I have already answered, above."} {
		bell, err := awaitBell(inbox)
		if err != nil {
			return err
		}
		if err := a.report(ctx, clis.Event{Name: "UserPromptSubmit", Text: bell}); err != nil {
			return err
		}
		if err := a.listen(ctx, 0); err != nil {
			return err
		}
		if err := a.report(ctx, clis.Event{Name: "Stop", Text: lastWords}); err != nil {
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
func (a *agent) report(ctx context.Context, event clis.Event) error {
	_, err := a.CallTool(ctx, &mcp.CallToolParams{Name: clis.HookTool, Arguments: event})
	return err
}
