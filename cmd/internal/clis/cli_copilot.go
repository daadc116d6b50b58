package clis

import (
	"path/filepath"
	"time"

	"earshot/cmd/internal/configfile"
)

func init() {
	support(&cli{
		name:     "copilot",
		title:    "Copilot CLI",
		server:   copilotServer,
		note:     approveByHand + cannotWake,
		client:   "copilot-cli",
		behavior: copilotBehavior,
	})
}

func copilotServer() serverStep {
	type copilotEntry struct {
		Type string `json:"type"`
		launch
		Tools []string `json:"tools"` // those that the model is shown, not those that are approved
	}
	return serverEntry{
		file:     filepath.Join(envOr("COPILOT_HOME", home(".copilot")), "mcp-config.json"),
		list:     configfile.Path{"mcpServers"},
		newEntry: func(l launch) any { return copilotEntry{Type: "local", launch: l, Tools: []string{"*"}} },
	}
}

// copilotBehavior allows for a timeout of three minutes.
func copilotBehavior() Behavior { return Behavior{LongestWait: 170 * time.Second} }
