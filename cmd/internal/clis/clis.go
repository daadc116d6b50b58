// Package clis lists the agent CLIs that earshot supports. Each is described by a package below
// this one, which translates between that CLI and earshot, and holds no rule.
//
// To add one, copy others/cursor.go, which has the least that a CLI needs, and add it to the list here.
// One that has hooks or a bell gets a package of its own. Begin with a copy of the nearest:
//
//	claude  its hooks can call an MCP tool
//	qwen    its hooks can only be commands
//	pi      it loads plugins
//
// A description is an [adapter.CLI], in four parts: its names and program, what `earshot setup` writes,
// how a server knows it, reads its hooks and wakes it, and how `ask` runs it. The commands, the
// tools and the contract suite all go by this list. docs/testing.md says which tests to run.
package clis

import (
	"slices"

	"earshot/cmd/internal/ask"
	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/clis/adapter"
	"earshot/cmd/internal/clis/claude"
	"earshot/cmd/internal/clis/cline"
	"earshot/cmd/internal/clis/codex"
	"earshot/cmd/internal/clis/copilot"
	"earshot/cmd/internal/clis/gemini"
	"earshot/cmd/internal/clis/grok"
	"earshot/cmd/internal/clis/opencode"
	"earshot/cmd/internal/clis/others"
	"earshot/cmd/internal/clis/pi"
	"earshot/cmd/internal/clis/qwen"
	"earshot/cmd/internal/host"
	"earshot/cmd/internal/setup"
)

var supported = []adapter.CLI{
	claude.CLI(),
	cline.CLI(),
	codex.CLI(),
	others.Continue(),
	copilot.CLI(),
	others.Crush(),
	others.Cursor(),
	gemini.CLI(),
	grok.CLI(),
	others.Hermes(),
	opencode.Kilo(),
	others.Kimi(),
	pi.OhMyPi(),
	opencode.CLI(),
	pi.CLI(),
	qwen.CLI(),
}

// Setups, Hosts and Asks are the list as the packages setup, host and ask take it.
var Setups, Hosts, Asks = define()

func define() (setups setup.CLIs, hosts host.CLIs, asks ask.CLIs) {
	for i := range supported {
		c := &supported[i]
		c.Info.Define()
		c.Setup.Info, c.Host.Info, c.Ask.Info = c.Info, c.Info, c.Info
		c.Setup.GetsAutoName = c.Host.Host != nil
		setups = append(setups, &c.Setup)
		hosts = append(hosts, &c.Host)
		asks = append(asks, &c.Ask)
	}
	return setups, hosts, asks
}

// ByProgram returns the CLI that a program is. One that is not known has no Info, and is named by the variable.
func ByProgram(program string) adapter.CLI {
	var found adapter.CLI
	for _, c := range supported {
		if slices.Contains(c.Info.Programs, cli.ProgramName(program)) {
			found = c
		}
	}
	if found.WithName == nil {
		found.WithName = adapter.NamedByVariable
	}
	return found
}
