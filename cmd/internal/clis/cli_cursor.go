package clis

import (
	"time"

	"earshot/cmd/internal/configfile"
)

// Cursor is supported from its documentation alone.
func init() {
	support(&cli{
		name:     "cursor",
		title:    "Cursor",
		programs: []string{"cursor-agent", "cursor"},
		server:   cursorServer,
		note:     approveByHand + cannotWake,
		client:   "[Cc]ursor*",
		behavior: cursorBehavior,
	})
}

// cursorServer serves the editor too, which shares the file.
func cursorServer() serverStep {
	return serverEntry{file: home(".cursor", "mcp.json"), list: configfile.Path{"mcpServers"}}
}

// cursorBehavior allows for the worst: the timeout of one minute that its MCP library has by default, and no word of an abandoned call.
func cursorBehavior() Behavior { return Behavior{NeverCancels: true, LongestWait: 50 * time.Second} }
