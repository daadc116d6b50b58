package others

import (
	"time"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/clis/adapter"
	"earshot/cmd/internal/configfile"
	"earshot/cmd/internal/host"
	"earshot/cmd/internal/setup"
)

// Cursor describes Cursor.
// Cursor is supported from its documentation alone.
func Cursor() adapter.CLI {
	return adapter.CLI{
		Info: &cli.Info{
			Name:     "cursor",
			Title:    "Cursor",
			Programs: []string{"cursor-agent", "cursor"},
		},
		Setup: setup.CLI{
			Server: cursorServer,
			Note:   setup.ApproveByHand + setup.CannotWake,
		},
		Host: host.CLI{
			Client:   "[Cc]ursor*",
			Behavior: cursorBehavior,
		},
	}
}

// cursorServer serves the editor too, which shares the file.
func cursorServer() setup.ServerStep {
	return setup.ServerEntry{File: cli.Home(".cursor", "mcp.json"), List: configfile.Path{"mcpServers"}}
}

// cursorBehavior allows for the worst: the timeout of one minute that its MCP library has by default, and no word of an abandoned call.
func cursorBehavior() host.Behavior {
	return host.Behavior{NeverCancels: true, LongestWait: 50 * time.Second}
}
