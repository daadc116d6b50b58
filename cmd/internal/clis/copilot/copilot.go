// Package copilot describes Copilot CLI. A plugin rings it, and reports its events together with hooks that are commands.
package copilot

import (
	_ "embed"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"earshot/cmd/internal/ask"
	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/clis/adapter"
	"earshot/cmd/internal/configfile"
	"earshot/cmd/internal/host"
	"earshot/cmd/internal/plugin"
	"earshot/cmd/internal/process"
	"earshot/cmd/internal/setup"
)

// CLI describes Copilot CLI.
func CLI() adapter.CLI {
	return adapter.CLI{
		Info: &cli.Info{
			Name:             "copilot",
			Title:            "Copilot CLI",
			SessionVariables: []string{sessionVariable},
			HookProblem:      hookProblem,
		},
		Setup: setup.CLI{
			Server:     func() setup.ServerStep { return serverStep() },
			ExtraSteps: steps,
			Advice:     advice,
			Obstacles:  findObstacles,
		},
		Host: host.CLI{
			Client:        "copilot-cli",
			Behavior:      host.Behavior{LongestWait: 170 * time.Second}, // its timeout is three minutes
			Host:          identify,
			ReadHook:      readHook,
			InterpretHook: meaningOf,
		},
		Ask: ask.CLI{
			OneShot: oneShot,
			Resumes: true,
		},
	}
}

// sessionVariable is the variable in which Copilot CLI gives its servers the session's id.
const sessionVariable = "COPILOT_AGENT_SESSION_ID"

func configPath(elements ...string) string {
	return filepath.Join(cli.EnvOr("COPILOT_HOME", cli.Home(".copilot")), filepath.Join(elements...))
}

func serverStep() setup.ServerEntry {
	type copilotEntry struct {
		Type string `json:"type"`
		setup.Launch
		Tools []string `json:"tools"` // those that the model is shown, not those that are approved
	}
	return setup.ServerEntry{
		File:     configPath("mcp-config.json"),
		List:     configfile.Path{"mcpServers"},
		NewEntry: func(l setup.Launch) any { return copilotEntry{Type: "local", Launch: l, Tools: []string{"*"}} },
	}
}

func steps() []setup.Step {
	return append([]setup.Step{hooksFile(), extension.Step()}, experimentalOptIn().Steps()...)
}

//go:embed copilot.js
var script string

var extension = plugin.Plugin{CLI: "copilot", Title: "Copilot CLI", Scripts: []string{script}, File: func() string {
	return configPath("extensions", setup.ServerName, "extension.mjs")
}}

func experimentalOptIn() setup.OptIn {
	return setup.OptIn{File: configPath("settings.json"), Path: configfile.Path{"experimental"}, Record: configPath("earshot.txt")}
}

func advice() string {
	if experimentalOptIn().IsOn() {
		return ""
	}
	return "it loads earshot's plugin only in experimental mode, so mail cannot wake it, and nobody sees whether it is working, idle or blocked. " +
		"`earshot setup copilot --copilot-experimental` sets that, which also turns on its other experimental features"
}

func hookProblem() string {
	if !experimentalOptIn().IsOn() {
		return advice()
	}
	return extension.HookProblem()
}

func identify(client host.Client) host.Host {
	session := os.Getenv(sessionVariable)
	if !isInteractive() || !ask.SessionID().MatchString(session) {
		return host.Host{Route: host.NoBell("Copilot CLI can be woken only in a terminal")}
	}
	file := extension.BridgeFile(session)
	h, found := file.Host(client)
	if !found {
		h.Route = host.NoBell("Copilot CLI is woken by earshot's plugin, which it loads only in experimental mode: run `earshot setup copilot --copilot-experimental` and restart it")
	}
	h.Events = append(h.Events, hookCommands(file, session))
	h.Resume = session
	h.Interactive = true
	h.Process = host.ParentID()
	h.Replaces = true // a session gets its server as it comes to the front
	if found {
		file.FollowScreen(client.Open, &h)
		h.MayBeLeftRunning = func() bool { return true } // its sidebar lists it
	}
	return h
}

// isInteractive cannot go by the plugin, which a one-shot run loads too.
var isInteractive = sync.OnceValue(func() bool {
	return !host.ParentHasOption("-p", "--prompt", "--acp", "--server", "--headless") && (runtime.GOOS == "windows" || process.OnTerminal(os.Getppid()))
})
