package clis

import (
	_ "embed"
	"fmt"
	"path/filepath"
	"slices"
)

func init() {
	plugin := openCodePlugin("opencode")
	support(&cli{
		name:             "opencode",
		title:            "OpenCode",
		server:           plugin.server,
		extraSteps:       openCodeScreen("opencode").steps,
		advice:           openCodeScreen("opencode").advice,
		client:           "opencode",
		host:             func(client Client) Host { return openCodeHost(plugin, client) },
		sessionVariables: plugin.variables(),
		hookProblem:      plugin.hookProblem,
		interpretHook:    pluginMeaning,
		oneShot:          openCodeFamily{name: "opencode", dotFolders: []string{".opencode"}}.oneShot,
		resumes:          true,
		forks:            true,
	})
}

var (
	//go:embed cli_opencode_terminals.js
	openCodeTerminalsScript string
	//go:embed cli_opencode.js
	openCodeScript string
)

// openCodePlugin adds the server, approves its tools and rings, in OpenCode or a CLI that is built on it.
// It gives no hint, since the bell arrives after the current tool call.
func openCodePlugin(cli string) plugin {
	file := func() string { return filepath.Join(openCodeDir(cli), "plugins", "earshot.js") }
	return plugin{cli: cli, file: file, scripts: []string{openCodeTerminalsScript, openCodeScript}}
}

func openCodeDir(cli string) string {
	return filepath.Join(envOr("XDG_CONFIG_HOME", home(".config")), cli)
}

func openCodeHost(p plugin, client Client) Host {
	title := lookup(p.cli).title
	bridge, found := p.bridge()
	if !found {
		return Host{Route: noBell(fmt.Sprintf("%s is woken by earshot's plugin, and not during `%[2]s run`: run `earshot setup %[2]s` and restart it", title, p.cli))}
	}
	host := bridge.host(client, "earshot's plugin hands a bell to the "+title+" session that is on screen.")
	host.Route.Check = bridge.hidden
	host.Interactive = !slices.ContainsFunc(parentArgs(), isOpenCodeErrand)
	return host
}

// isOpenCodeErrand tells the subcommands that start servers with no person at a prompt.
func isOpenCodeErrand(arg string) bool {
	return slices.Contains([]string{"run", "mcp", "debug", "github"}, arg)
}
