package clis

import (
	"path/filepath"
	"time"

	"earshot/cmd/internal/configfile"
)

// Kimi Code has no step for approval: its rules that allow a tool have no effect.
func init() {
	support(&cli{
		name:     "kimi",
		title:    "Kimi Code",
		server:   kimiServer,
		note:     "approve each of earshot's tools once in each session. " + cannotWake,
		client:   "kimi-code",
		behavior: kimiBehavior,
	})
}

func kimiServer() serverStep {
	return serverEntry{
		file: filepath.Join(envOr("KIMI_CODE_HOME", home(".kimi-code")), "mcp.json"),
		list: configfile.Path{"mcpServers"},
	}
}

// kimiBehavior allows for a timeout of one minute.
func kimiBehavior() Behavior { return Behavior{LongestWait: 50 * time.Second} }
