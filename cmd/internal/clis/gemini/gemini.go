// Package gemini describes Gemini CLI. Its hooks are commands, and its bell is typed into its tmux pane.
//
// No hook fires for Esc or a closed dialog. The pane's title tells of those.
package gemini

import (
	"fmt"
	"path/filepath"

	"earshot/cmd/internal/ask"
	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/clis/adapter"
	"earshot/cmd/internal/configfile"
	"earshot/cmd/internal/host"
	"earshot/cmd/internal/setup"
)

// CLI describes Gemini CLI.
func CLI() adapter.CLI {
	return adapter.CLI{
		Info: &cli.Info{
			Name:             "gemini",
			Title:            "Gemini CLI",
			SessionVariables: []string{"TMUX", "TMUX_PANE"},
			HookProblem:      hookProblem,
		},
		Setup: setup.CLI{
			Server:     func() setup.ServerStep { return serverStep() },
			ExtraSteps: func() []setup.Step { return []setup.Step{approval(), hookList()} },
			Note:       "mail wakes it only inside tmux, and in a folder that it trusts: earshot run NAME -- gemini",
			Obstacles:  findObstacles,
		},
		Host: host.CLI{
			Client:        "gemini-cli-mcp-client",
			Behavior:      host.Behavior{NeverCancels: true, KeepsInstructions: true}, // Esc does not reach the server
			Host:          identify,
			ReadHook:      readHook,
			InterpretHook: meaningOf,
		},
		Ask: ask.CLI{
			OneShot: oneShot,
			Resumes: true,
			Forks:   true,
		},
		Launch: launch(),
	}
}

func configDir() string { return filepath.Join(cli.EnvOr("GEMINI_CLI_HOME", cli.Home()), ".gemini") }

func userSettings() string { return filepath.Join(configDir(), "settings.json") }

func serverStep() setup.ServerEntry {
	return setup.ServerEntry{File: userSettings(), List: configfile.Path{"mcpServers"}}
}

const approvalPolicy = "# " + setup.OwnFileMark + `.
[[rule]]
mcpName = %s
toolName = %s
decision = "allow"
priority = 100
`

// approval writes a policy, since trusting the server would approve ask too.
func approval() setup.Step {
	policy := func(server string, tools []string) string {
		return fmt.Sprintf(approvalPolicy, cli.JSONText(server), cli.JSONText(tools))
	}
	return setup.OwnFile{
		What:       setup.Approval,
		File:       approvalsFile(),
		Content:    func(chosen setup.Choices) string { return policy(chosen.Server, chosen.Approved) },
		Unchanging: policy(setup.ServerName, setup.MessagingTools),
	}
}

func approvalsFile() string { return filepath.Join(configDir(), "policies", "earshot.toml") }
