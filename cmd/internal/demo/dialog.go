package main

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"earshot/cmd/internal/host"
)

// askLeave opens a dialog for a command, which is never run. Once the person has answered, the agent tells its asker how the job went.
func (a *agent) askLeave(ctx context.Context, l line) error {
	folder, err := os.Getwd()
	if err != nil {
		return err
	}
	input, err := json.Marshal(map[string]string{"command": l.command})
	if err != nil {
		return err
	}
	if err := a.setStatus("waiting"); err != nil {
		return err
	}
	event := host.Event{Name: dialogOpens, Tool: "Bash", Input: string(input), Folder: folder}
	decision, err := a.CallTool(ctx, &mcp.CallToolParams{Name: host.HookTool, Arguments: event})
	if err != nil {
		return err
	}
	if err := a.setStatus("idle"); err != nil {
		return err
	}
	answer := arguments{To: l.to, ReplyTo: a.lastFrom(l.to).ID, Text: l.text}
	if !strings.Contains(decision.Content[0].(*mcp.TextContent).Text, `"behavior":"allow"`) {
		answer.Text = "I was not allowed to run it."
		answer.Failed = true
	}
	if _, err := a.call(ctx, "send", answer); err != nil {
		return err
	}
	return a.report(ctx, host.Event{Name: turnEnds})
}

// setStatus writes the record in which Claude Code says whether a dialog is open.
func (a *agent) setStatus(status string) error {
	record, err := json.Marshal(struct {
		Socket string `json:"messagingSocketPath"`
		Status string `json:"status"`
		Since  int64  `json:"statusUpdatedAt"`
	}{a.socket, status, time.Now().UnixMilli()})
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(filepath.Dir(a.socket), "sessions", strconv.Itoa(os.Getpid())+".json"), record, 0o600)
}
