// Package pi describes pi and Oh My Pi, which is built on it. A plugin reports their events and rings them.
package pi

import (
	_ "embed"
	"path/filepath"
	"strings"
	"time"

	"earshot/cmd/internal/ask"
	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/clis/adapter"
	"earshot/cmd/internal/host"
	"earshot/cmd/internal/plugin"
	"earshot/cmd/internal/setup"
)

// CLI describes pi.
// pi has no step for approval, since it asks for none.
func CLI() adapter.CLI {
	return adapter.CLI{
		Info: &cli.Info{
			Name:             "pi",
			Title:            "pi",
			SessionVariables: piPlugin.Variables(),
			HookProblem:      piPlugin.HookProblem,
		},
		Setup: setup.CLI{
			Server:    piPlugin.Server,
			Note:      "pi asks for no approvals, so it is not offered `ask`",
			Obstacles: piObstacles,
		},
		Host: host.CLI{
			Client:        "pi",
			Behavior:      host.Behavior{AsksNoApproval: true},
			LongestWait:   piLongestWait,
			Host:          piHost,
			InterpretHook: plugin.Meaning,
		},
		Ask: ask.CLI{
			OneShot: piOneShot,
			Resumes: true,
			Forks:   true,
		},
	}
}

var (
	//go:embed session.js
	piSessionScript string
	//go:embed pi.js
	piScript string
)

var piPlugin = plugin.Plugin{CLI: "pi", Title: "pi", Scripts: []string{piSessionScript, piScript}, File: func() string {
	return filepath.Join(piDir(), "extensions", "earshot.js")
}}

func piDir() string { return cli.EnvOr("PI_CODING_AGENT_DIR", cli.Home(".pi", "agent")) }

// piObstacles names an entry that was made by hand, beside the one that the plugin makes.
func piObstacles(o *setup.Obstacles, _ *setup.Entry) {
	byHand := setup.ServerEntry{File: filepath.Join(piDir(), "mcp.json"), List: []string{"mcpServers"}}
	if _, file := cli.Setting[any]([]string{byHand.File}, "mcpServers", setup.ServerName); file != "" {
		o.Limits("the entry earshot in " + file + " takes the place of the plugin's, and has no bell: delete it")
	}
	o.SecondEntryIn(byHand, setup.ServerName)
}

// piLongestWait allows for a timeout of one minute, unless the plugin has raised it.
func piLongestWait() time.Duration {
	if _, found := piPlugin.Bridge(); found {
		return 0
	}
	return 50 * time.Second
}

func piHost(client host.Client) host.Host {
	bridge, found := piPlugin.Bridge()
	if !found {
		return host.Host{Route: host.NoBell("pi is woken by earshot's plugin, and only in a terminal: run `earshot setup pi`, take any earshot entry out of its mcp.json, and restart it")}
	}
	return bridge.IdleHost(client)
}

// piOneShot needs --no-approve, or the packages that a project lists are installed in it.
func piOneShot(t ask.Turn) (ask.Run, error) {
	r := ask.Run{Args: strings.Fields("-p --tools read,grep,find,ls --no-extensions --no-mcp --no-approve"), Stdin: t.Prompt}
	return piSessions{dir: piDir(), resumeFlag: "--session"}.apply(r, t)
}
