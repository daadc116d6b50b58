package clis

import (
	"path/filepath"

	"earshot/cmd/internal/configfile"
)

func init() {
	support(&cli{
		name:       "crush",
		title:      "Crush",
		server:     crushServer,
		extraSteps: func() []step { return []step{crushApproval()} },
		note:       "tell it to listen for messages, since mail cannot wake it",
		client:     "crush",
	})
}

func crushConfig() string {
	usual := filepath.Join(envOr("XDG_CONFIG_HOME", home(".config")), "crush")
	return filepath.Join(envOr("CRUSH_GLOBAL_CONFIG", usual), "crush.json")
}

func crushServer() serverStep {
	type crushEntry struct {
		Type string `json:"type"`
		launch
	}
	return serverEntry{
		file:     crushConfig(),
		list:     configfile.Path{"mcp"},
		newEntry: func(l launch) any { return crushEntry{Type: "stdio", launch: l} },
	}
}

func crushApproval() step {
	rule := func(server, tool string) string { return "mcp_" + server + "_" + tool }
	return approvals{file: crushConfig(), place: ruleList{"permissions", "allowed_tools"}, rule: rule}
}
