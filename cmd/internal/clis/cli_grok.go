package clis

import (
	"path/filepath"

	"earshot/cmd/internal/configfile"
)

func init() {
	support(&cli{
		name:   "grok",
		title:  "Grok",
		server: grokServer,
		note:   approveByHand + cannotWake,
	})
}

func grokServer() serverStep {
	return serverEntry{
		file: filepath.Join(envOr("GROK_HOME", home(".grok")), "config.toml"),
		list: configfile.Path{"mcp_servers"},
	}
}
