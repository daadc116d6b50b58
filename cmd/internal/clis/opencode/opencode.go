package opencode

import (
	_ "embed"
	"fmt"
	"path/filepath"
	"slices"

	"earshot/cmd/internal/ask"
	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/clis/adapter"
	"earshot/cmd/internal/host"
	"earshot/cmd/internal/plugin"
	"earshot/cmd/internal/setup"
)

// CLI describes OpenCode.
func CLI() adapter.CLI {
	p := pluginOf("opencode", "OpenCode")
	return adapter.CLI{
		Info: &cli.Info{
			Name:             "opencode",
			Title:            "OpenCode",
			SessionVariables: p.Variables(),
			HookProblem:      p.HookProblem,
		},
		Setup: setup.CLI{
			Server:     p.Server,
			ExtraSteps: screen("opencode").steps,
			Advice:     screen("opencode").advice,
		},
		Host: host.CLI{
			Client:        "opencode",
			Host:          func(client host.Client) host.Host { return identify(p, client) },
			InterpretHook: plugin.Meaning,
		},
		Ask: ask.CLI{
			OneShot: family{name: "opencode", dotFolders: []string{".opencode"}}.oneShot,
			Resumes: true,
			Forks:   true,
		},
	}
}

var (
	//go:embed terminals.js
	terminalsScript string
	//go:embed opencode.js
	script string
)

// pluginOf adds the server, approves its tools and rings, in OpenCode or a CLI that is built on it.
// It gives no hint, since the bell arrives after the current tool call.
func pluginOf(cli, title string) plugin.Plugin {
	file := func() string { return filepath.Join(configDir(cli), "plugins", "earshot.js") }
	return plugin.Plugin{CLI: cli, Title: title, File: file, Scripts: []string{terminalsScript, script}}
}

func configDir(name string) string {
	return filepath.Join(cli.EnvOr("XDG_CONFIG_HOME", cli.Home(".config")), name)
}

func identify(p plugin.Plugin, client host.Client) host.Host {
	bridge, found := p.Bridge()
	if !found {
		return host.Host{Route: host.NoBell(fmt.Sprintf("%s is woken by earshot's plugin, and not during `%[2]s run`: run `earshot setup %[2]s` and restart it", p.Title, p.CLI))}
	}
	h := bridge.Host(client, "earshot's plugin hands a bell to the "+p.Title+" session that is on screen.")
	h.Route.Check = bridge.Hidden
	h.Interactive = !slices.ContainsFunc(host.ParentArgs(), isErrand)
	return h
}

// isErrand tells the subcommands that start servers with no person at a prompt.
func isErrand(arg string) bool {
	return slices.Contains([]string{"run", "mcp", "debug", "github"}, arg)
}
