// Package qwen describes Qwen Code. Its hooks are commands, and it is rung through its own inbox.
package qwen

import (
	"path/filepath"

	"earshot/cmd/internal/ask"
	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/clis/adapter"
	"earshot/cmd/internal/configfile"
	"earshot/cmd/internal/host"
	"earshot/cmd/internal/setup"
)

// CLI describes Qwen Code.
func CLI() adapter.CLI {
	return adapter.CLI{
		Info: &cli.Info{
			Name:             "qwen",
			Title:            "Qwen Code",
			SessionVariables: []string{socketVariable, tokenVariable},
			HookProblem:      hookProblem,
		},
		Setup: setup.CLI{
			Server:     func() setup.ServerStep { return serverStep() },
			ExtraSteps: func() []setup.Step { return []setup.Step{approval(), hookList()} },
			Obstacles:  findObstacles,
		},
		Host: host.CLI{
			Client:        "qwen-cli-mcp-client-*",
			Host:          identify,
			ReadHook:      readHook,
			InterpretHook: meaningOf,
		},
		Ask: ask.CLI{
			OneShot: oneShot,
			Resumes: true,
			Forks:   true,
		},
	}
}

func configDir() string { return cli.EnvOr("QWEN_HOME", cli.Home(".qwen")) }

func userSettings() string { return filepath.Join(configDir(), "settings.json") }

// settingsFiles are the user's and the project's.
func settingsFiles() []string { return []string{userSettings(), ".qwen/settings.json"} }

func serverStep() setup.ServerEntry {
	type qwenEntry struct {
		setup.Launch
		// Without this, the model has to search for the tools before each first use.
		AlwaysLoadTools bool `json:"alwaysLoadTools"`
	}
	return setup.ServerEntry{
		File:     userSettings(),
		List:     configfile.Path{"mcpServers"},
		NewEntry: func(l setup.Launch) any { return qwenEntry{Launch: l, AlwaysLoadTools: true} },
	}
}

func approval() setup.Step {
	return setup.Approvals{File: userSettings(), Place: configfile.Path{"permissions", "allow"}, Rule: setup.MCPToolName}
}

func findObstacles(o *setup.Obstacles, found *setup.Entry) {
	files := settingsFiles()
	o.StopsUnlessListed(found.Name, files, "mcp", "allowed")
	o.StopsIfListed(found.Name, files, "mcp", "excluded")
	o.HidesTools(serverStep(), found.Name, "includeTools", "excludeTools")
	o.Overruled(found.Name, files)
	o.Limits(inbox().WhyClosed())
	if on, file := cli.Setting[bool](files, "agents", "crossSessionMessaging"); file != "" && !on {
		o.Limits(file + " turns agents.crossSessionMessaging off, so mail cannot wake it")
	}
	if cause := setup.WholeSandbox("QWEN_SANDBOX", files); cause != "" {
		o.Sandboxed(found, cause, setup.SandboxMounts(), "a container needs that and earshot's program in SANDBOX_MOUNTS")
	}
}
