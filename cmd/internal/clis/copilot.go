package clis

import (
	"path/filepath"
	"time"
)

// Copilot is supported from its documentation alone.
func init() {
	support(&cli{name: "copilot", title: "Copilot CLI", client: "copilot-cli", behavior: copilotBehavior, register: func(in *installer) error {
		in.note("approve each of earshot's tools when Copilot first asks. " + cannotWake)
		return in.viaCommand(filepath.Join(settingsDir("COPILOT_HOME", ".copilot"), "mcp-config.json"))
	}})
}

func copilotBehavior() Behavior { return Behavior{LongestWait: 170 * time.Second} }
