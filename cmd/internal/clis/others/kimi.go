package others

import (
	"path/filepath"
	"time"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/clis/adapter"
	"earshot/cmd/internal/configfile"
	"earshot/cmd/internal/host"
	"earshot/cmd/internal/setup"
)

// Kimi describes Kimi Code.
// Kimi Code has no step for approval: its rules that allow a tool have no effect.
func Kimi() adapter.CLI {
	return adapter.CLI{
		Info: &cli.Info{
			Name:  "kimi",
			Title: "Kimi Code",
		},
		Setup: setup.CLI{
			Server: kimiServer,
			Note:   "approve each of earshot's tools once in each session. " + setup.CannotWake,
		},
		Host: host.CLI{
			Client:   "kimi-code",
			Behavior: host.Behavior{LongestWait: 50 * time.Second}, // its timeout is a minute
		},
	}
}

func kimiServer() setup.ServerStep {
	return setup.ServerEntry{
		File: filepath.Join(cli.EnvOr("KIMI_CODE_HOME", cli.Home(".kimi-code")), "mcp.json"),
		List: configfile.Path{"mcpServers"},
	}
}
