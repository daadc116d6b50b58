// Package codex describes Codex. Its hooks call earshot's tool, it is rung by `codex queue`,
// and its daemon is asked who shows a thread and told to end its work.
//
// A session is interactive unless it is `codex exec`, `codex review` or a subagent. No hook fires for
// an API error or an approved dialog. The daemon's status of the thread tells of those, or else the tmux pane.
// The hooks hold no logic, so that an upgrade does not ask the user to trust them again.
//
// `earshot run` greets it with its name, in a prompt that the hook drops before any model sees it.
// Off the daemon, the name is passed to earshot's entry in config.toml, or to one that is added for that run.
package codex

import (
	"os"
	"path/filepath"
	"runtime"
	"time"

	"earshot/cmd/internal/ask"
	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/clis/adapter"
	"earshot/cmd/internal/configfile"
	"earshot/cmd/internal/host"
	"earshot/cmd/internal/setup"
)

// CLI describes Codex.
// Codex has no step for approval: it goes by the tools' annotations.
func CLI() adapter.CLI {
	return adapter.CLI{
		Info: &codex,
		Setup: setup.CLI{
			Server:     func() setup.ServerStep { return serverStep() },
			ExtraSteps: func() []setup.Step { return []setup.Step{passesHome{}, newHooksStep(), unloading{}} },
			Obstacles:  findObstacles,
		},
		Host: host.CLI{
			Client:        "codex-mcp-client",
			Behavior:      host.Behavior{InitializeOverStdio: true}, // under the stateless protocol, its terminals would share one server
			Host:          identify,
			IsUnderDaemon: underDaemon,
			ShownSessions: shownSessions,
			InterpretHook: meaningOf,
		},
		Ask: ask.CLI{
			OneShot: oneShot,
			Resumes: true,
			Forks:   true,
		},
		WithName: withName,
		Launch:   launch(),
	}
}

var codex = cli.Info{
	Name:             "codex",
	Title:            "Codex",
	Locate:           newestApp,
	HomeVariables:    []string{homeVariable},
	SessionVariables: []string{"CODEX_THREAD_ID", "CODEX_SESSION_ID"},
	HookProblem:      hookProblem,
}

// newestApp finds the Windows app's codex.exe, which moves with each update.
func newestApp() (newest string) {
	if runtime.GOOS != "windows" {
		return ""
	}
	var newestTime time.Time
	for _, path := range cli.FilesIn(filepath.Join(os.Getenv("LOCALAPPDATA"), "OpenAI", "Codex", "bin"), "[^.]*/codex.exe") {
		if info, err := os.Stat(path); err == nil && info.ModTime().After(newestTime) {
			newest = path
			newestTime = info.ModTime()
		}
	}
	return newest
}

func configDir() string { return cli.EnvOr(homeVariable, cli.Home(".codex")) }

func userConfig() string { return filepath.Join(configDir(), configName) }

func serverStep() setup.ServerEntry {
	return setup.ServerEntry{File: userConfig(), List: configfile.Path{"mcp_servers"}, PassedOn: homeVariable}
}
