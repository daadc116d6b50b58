package testenv

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"earshot/cmd/internal/control"
)

// A Claude plays an interactive Claude Code in front of a real server, as far as its dialogs go.
type Claude struct {
	*Client
	env            *Env
	name           string
	record, socket string

	mu    sync.Mutex
	since int64
}

// Claude starts an agent that can show dialogs.
func (e *Env) Claude(name string) *Claude {
	e.T.Helper()
	config := filepath.Join(e.Home, ".claude-"+name)
	c := &Claude{env: e, name: name, record: filepath.Join(config, "sessions", fmt.Sprint(os.Getpid(), ".json")), socket: filepath.Join(config, "inbox.sock")}
	Must(e.T, os.MkdirAll(filepath.Dir(c.record), 0o700))
	c.SetStatus("busy")
	server := e.With("CLAUDE_CONFIG_DIR="+config, "CLAUDE_CODE_MESSAGING_SOCKET="+c.socket).Command("mcp", "--name", name)
	c.Client = e.Connect(Peer{Name: "claude-code"}, server)
	return c
}

// SetStatus writes the session's record. "busy" is what a Yes in the terminal leaves.
func (c *Claude) SetStatus(status string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.since = max(c.since+1, time.Now().UnixMilli())
	record, _ := json.Marshal(Args{"sessionId": c.name, "messagingSocketPath": c.socket, "status": status, "statusUpdatedAt": c.since})
	_ = os.WriteFile(c.record, record, 0o600) // the world may be gone
}

// Ask opens a dialog, and returns it as the person is shown it. The hook's output comes once that is released.
func (c *Claude) Ask(tool string, input Args) (shown control.Dialog, output <-chan string) {
	t := c.env.T
	t.Helper()
	c.SetStatus("waiting")
	text, _ := json.Marshal(input)
	event := Args{"event": "PermissionRequest", "session": c.name, "tool": tool, "input": string(text), "folder": c.env.Home}
	hook := c.Request("tools/call", Args{"name": "hook", "arguments": event})
	outputs := make(chan string, 1)
	go func() {
		var result struct{ Content []struct{ Text string } }
		response, _ := hook.Answer()
		if json.Unmarshal(response.Result, &result) != nil {
			return
		}
		if result.Content[0].Text != "" {
			c.SetStatus("busy")
		}
		outputs <- result.Content[0].Text
	}()
	person := c.env.Person()
	Eventually(t, "the person is shown the dialog", func() bool {
		dialogs, _ := person.Dialogs(t.Context(), c.name)
		if len(dialogs) > 0 {
			shown = dialogs[0]
		}
		return len(dialogs) > 0
	})
	return shown, outputs
}
