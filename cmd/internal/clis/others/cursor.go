// Package others describes the CLIs that have neither hooks nor a bell, each in a file of its own.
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
			Behavior: host.Behavior{NeverCancels: true, LongestWait: 50 * time.Second}, // the worst case: its MCP library's default timeout is a minute
		},
	}
}

// cursorServer serves the editor too, which shares the file.
func cursorServer() setup.ServerStep {
	return setup.ServerEntry{File: cli.Home(".cursor", "mcp.json"), List: configfile.Path{"mcpServers"}}
}
