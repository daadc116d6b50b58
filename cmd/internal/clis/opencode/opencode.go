// Package opencode describes OpenCode and Kilo, which is built on it. A plugin adds their server, reports their events and rings them.
//
// A second plugin runs in the terminal, and says which session is on screen.
package opencode

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"path/filepath"
	"strings"

	"earshot/cmd/internal/ask"
	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/clis/adapter"
	"earshot/cmd/internal/host"
	"earshot/cmd/internal/plugin"
	"earshot/cmd/internal/setup"
	"earshot/mesh"
)

// CLI describes OpenCode.
func CLI() adapter.CLI {
	return family{name: "opencode", title: "OpenCode", dotFolders: []string{".opencode"}}.describe()
}

// Kilo describes Kilo.
func Kilo() adapter.CLI {
	return family{name: "kilo", title: "Kilo", dotFolders: []string{".kilo", ".kilocode"}}.describe()
}

// A family is OpenCode or a CLI that is built on it.
type family struct {
	// name is in its folders and files, and in upper case starts its variables.
	name, title string
	// dotFolders are where it looks in a project and in the home folder.
	dotFolders []string
}

func (f family) describe() adapter.CLI {
	// The plugin adds the server, approves its tools and rings. It gives no hint, since the bell arrives after the current tool call.
	p := plugin.Plugin{CLI: f.name, Title: f.title, File: f.pluginFile, Scripts: []string{terminalsScript, dialogsScript, script}}
	return adapter.CLI{
		Info: &cli.Info{
			Name:             f.name,
			Title:            f.title,
			SessionVariables: p.Variables(),
			HookProblem:      p.HookProblem,
		},
		Setup: setup.CLI{
			Server:     p.Server,
			ExtraSteps: func() []setup.Step { return []setup.Step{f.screenPlugin(), f.screenListing()} },
			Advice:     func() string { return cmp.Or(f.screenAdvice(), p.Outdated()) },
		},
		Host: host.CLI{
			Client:        f.name,
			Host:          func(client host.Client) host.Host { return identify(p, client) },
			InterpretHook: plugin.Meaning,
		},
		Ask: ask.CLI{
			OneShot: f.oneShot,
			Resumes: true,
			Forks:   true,
		},
		Launch: launch(),
	}
}

var (
	//go:embed terminals.js
	terminalsScript string
	//go:embed opencode.js
	script string
	//go:embed dialogs.js
	dialogsScript string
)

func (f family) pluginFile() string { return filepath.Join(f.configDir(), "plugins", "earshot.js") }

func (f family) configDir() string {
	return filepath.Join(cli.EnvOr("XDG_CONFIG_HOME", cli.Home(".config")), f.name)
}

func identify(p plugin.Plugin, client host.Client) host.Host {
	bridge, found := p.Bridge()
	if !found {
		return host.Host{Route: host.NoBell(fmt.Sprintf("%s is woken by earshot's plugin, and not during `%[2]s run`: run `earshot setup %[2]s` and restart it", p.Title, p.CLI))}
	}
	h := bridge.Host(client, "earshot's plugin hands a bell to the "+p.Title+" session that is on screen.")
	h.Route.Check = bridge.Hidden
	h.Dialogs = dialogsOf(bridge)
	h.Interrupt = interrupter(bridge)
	h.Interactive = !isErrand(host.ParentArgs())
	return h
}

func interrupter(bridge plugin.Bridge) mesh.Interrupter {
	return func(ctx context.Context) (wasWorking bool, err error) {
		var found mesh.Activity
		err = bridge.Privileged(ctx, "interrupt", nil, &found)
		if found == mesh.Blocked {
			return true, host.ErrOnDialog
		}
		return found == mesh.Working, err
	}
}

var optionsWithValues = strings.Fields("--agent --prompt --worktree -m --model -s --session --hostname --mdns-domain --cors")

// isErrand tells the subcommands that start servers with no person at a prompt.
func isErrand(args []string) bool {
	return cli.HasOption(cli.Operands(args, optionsWithValues), "run", "mcp", "debug", "github")
}
