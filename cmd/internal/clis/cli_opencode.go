package clis

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"earshot/cmd/internal/configfile"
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
		oneShot:          openCodeOneShot,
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
	host.Route.Hidden = bridge.hidden
	host.Interactive = !slices.ContainsFunc(parentArgs(), isOpenCodeErrand)
	return host
}

// isOpenCodeErrand tells the subcommands that start servers with no person at a prompt.
func isOpenCodeErrand(arg string) bool {
	return slices.Contains([]string{"run", "mcp", "debug", "github"}, arg)
}

// openCodeReadOnlyAgent is needed because OpenCode's plan agent can still write. The last rule that matches wins.
const openCodeReadOnlyAgent = `{"mode":"primary","permission":{"*":"deny","read":{"*":"allow","*.env":"deny","*.env.*":"deny"},"grep":"allow","glob":"allow"}}`

func openCodeOneShot(t turn) (run, error) { return openCodeRun("OPENCODE_CONFIG_CONTENT", t) }

// openCodeRun adds to the settings in a variable, which may already hold the user's provider.
func openCodeRun(variable string, t turn) (run, error) {
	config := configfile.FromText(variable, os.Getenv(variable))
	err := errors.Join(
		config.Set(configfile.Path{"agent", "earshot-ask"}, json.RawMessage(openCodeReadOnlyAgent)),
		config.Set(configfile.Path{"mcp", serverName, "enabled"}, false),
	)
	if err != nil {
		return run{}, fmt.Errorf("%s is not valid: %w", variable, err)
	}
	// A continued session needs --agent again, or it gets its tools back.
	r := run{args: strings.Fields("run --pure --agent earshot-ask"), env: []string{variable + "=" + config.Text()}, stdin: t.prompt}
	return inOpenCodeSession(r, t), nil
}
