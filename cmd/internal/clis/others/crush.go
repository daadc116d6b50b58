package others

import (
	"path/filepath"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/clis/adapter"
	"earshot/cmd/internal/configfile"
	"earshot/cmd/internal/host"
	"earshot/cmd/internal/setup"
)

// Crush describes Crush.
func Crush() adapter.CLI {
	return adapter.CLI{
		Info: &cli.Info{
			Name:  "crush",
			Title: "Crush",
		},
		Setup: setup.CLI{
			Server:     crushServer,
			ExtraSteps: func() []setup.Step { return []setup.Step{crushApproval()} },
			Note:       "tell it to listen for messages, since mail cannot wake it",
		},
		Host: host.CLI{
			Client: "crush",
		},
	}
}

func crushConfig() string {
	usual := filepath.Join(cli.EnvOr("XDG_CONFIG_HOME", cli.Home(".config")), "crush")
	return filepath.Join(cli.EnvOr("CRUSH_GLOBAL_CONFIG", usual), "crush.json")
}

func crushServer() setup.ServerStep {
	return setup.ServerEntry{File: crushConfig(), List: configfile.Path{"mcp"}, NewEntry: setup.StdioEntry}
}

func crushApproval() setup.Step {
	rule := func(server, tool string) string { return "mcp_" + server + "_" + tool }
	return setup.Approvals{File: crushConfig(), Place: configfile.Path{"permissions", "allowed_tools"}, Rule: rule}
}
