package opencode

import (
	"earshot/cmd/internal/ask"
	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/clis/adapter"
	"earshot/cmd/internal/host"
	"earshot/cmd/internal/plugin"
	"earshot/cmd/internal/setup"
)

// Kilo describes Kilo.
// Kilo is built on OpenCode, and takes the same plugin.
func Kilo() adapter.CLI {
	p := pluginOf("kilo", "Kilo")
	return adapter.CLI{
		Info: &cli.Info{
			Name:             "kilo",
			Title:            "Kilo",
			SessionVariables: p.Variables(),
			HookProblem:      p.HookProblem,
		},
		Setup: setup.CLI{
			Server:     p.Server,
			ExtraSteps: screen("kilo").steps,
			Advice:     screen("kilo").advice,
		},
		Host: host.CLI{
			Client:        "kilo",
			Host:          func(client host.Client) host.Host { return identify(p, client) },
			InterpretHook: plugin.Meaning,
		},
		Ask: ask.CLI{
			OneShot: family{name: "kilo", dotFolders: []string{".kilo", ".kilocode"}}.oneShot,
			Resumes: true,
			Forks:   true,
		},
	}
}
