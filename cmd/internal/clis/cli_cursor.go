package clis

import "earshot/cmd/internal/configfile"

// Cursor is supported from its documentation alone.
func init() {
	support(&cli{
		name:     "cursor",
		title:    "Cursor",
		programs: []string{"cursor-agent", "cursor"},
		server:   cursorServer,
		note:     approveByHand + cannotWake,
	})
}

// cursorServer serves the editor too, which shares the file.
func cursorServer() serverStep {
	return serverEntry{file: home(".cursor", "mcp.json"), list: configfile.Path{"mcpServers"}}
}
