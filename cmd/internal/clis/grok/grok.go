// Package grok describes Grok. Its hooks are commands, and it is rung through its leader, the daemon that its terminals share.
//
// The leader gives every session its first terminal's environment, so each session's name is read from its own terminal.
// No hook fires for an approved dialog, or for Ctrl-C before the model has said anything, and nothing else tells of those.
package grok

import (
	"path/filepath"

	"earshot/cmd/internal/ask"
	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/clis/adapter"
	"earshot/cmd/internal/configfile"
	"earshot/cmd/internal/host"
	"earshot/cmd/internal/setup"
)

// CLI describes Grok.
func CLI() adapter.CLI {
	return adapter.CLI{
		Info: &grok,
		Setup: setup.CLI{
			Server:     serverStep,
			ExtraSteps: steps,
			Advice:     advice,
			Obstacles:  findObstacles,
		},
		Host: host.CLI{
			Client:        "grok-shell-*",
			Host:          identify,
			IsUnderDaemon: underLeader,
			ShownSessions: shownSessions,
			ReadHook:      readHook,
			InterpretHook: meaningOf,
		},
		Ask: ask.CLI{
			OneShot: oneShot,
			Resumes: true,
			Forks:   true,
		},
		WithName: withName,
	}
}

var grok = cli.Info{
	Name:             "grok",
	Title:            "Grok",
	SessionVariables: []string{sessionVariable, nameVariable},
	HookProblem:      hookProblem,
}

func configPath(elements ...string) string {
	return filepath.Join(cli.EnvOr("GROK_HOME", cli.Home(".grok")), filepath.Join(elements...))
}

func userConfig() string { return configPath("config.toml") }

func serverStep() setup.ServerStep {
	return setup.ServerEntry{File: userConfig(), List: configfile.Path{"mcp_servers"}}
}

func steps() []setup.Step {
	return append([]setup.Step{approval(), hooksFile()}, leaderOptIn().Steps()...)
}

func leaderOptIn() setup.OptIn {
	return setup.OptIn{File: userConfig(), Path: configfile.Path{"cli", "use_leader"}, Record: configPath("earshot.txt")}
}

func advice() string {
	if leaderOptIn().IsOn() {
		return ""
	}
	return "mail can wake it only through its leader, a daemon that all its terminals then share. " +
		"`earshot setup grok --grok-leader` turns that on with use_leader = true"
}

func approval() setup.Step {
	rule := func(server, tool string) string { return "MCPTool(" + server + "__" + tool + ")" }
	return setup.Approvals{File: userConfig(), Place: configfile.Path{"permission", "allow"}, Rule: rule}
}
