package pi

import (
	_ "embed"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"earshot/cmd/internal/ask"
	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/clis/adapter"
	"earshot/cmd/internal/configfile"
	"earshot/cmd/internal/host"
	"earshot/cmd/internal/plugin"
	"earshot/cmd/internal/setup"
	"earshot/internal/lazy"
)

// OhMyPi describes Oh My Pi.
// Oh My Pi is built on pi. Its plugins cannot add a server, so the two find each other by the CLI's pid.
func OhMyPi() adapter.CLI {
	return adapter.CLI{
		Info: &cli.Info{
			Name:        "omp",
			Title:       "Oh My Pi",
			HookProblem: ompPlugin.HookProblem,
		},
		Setup: setup.CLI{
			Server:     func() setup.ServerStep { return ompServer() },
			ExtraSteps: func() []setup.Step { return []setup.Step{ompApproval(), ompPlugin.Step()} },
			Obstacles:  ompObstacles,
		},
		Host: host.CLI{
			Client:        "omp-coding-agent",
			Behavior:      host.Behavior{NeverCancels: true, AsksNoApproval: true}, // Esc does not reach the server
			LongestWait:   ompLongestWait,
			Host:          ompHost,
			InterpretHook: plugin.Meaning,
		},
		Ask: ask.CLI{
			OneShot: ompOneShot,
			Resumes: true,
			Forks:   true,
		},
	}
}

//go:embed omp.js
var ompScript string

var ompPlugin = plugin.Plugin{CLI: "omp", Title: "Oh My Pi", Scripts: []string{piSessionScript, ompScript}, File: func() string {
	return filepath.Join(ompDir(), "extensions", "earshot.js")
}}

// ompDir returns the folder of the profile that `omp` starts with. Each has settings of its own.
func ompDir() string {
	root := cli.Home(cli.EnvOr("PI_CONFIG_DIR", ".omp"))
	if profile := os.Getenv("OMP_PROFILE"); profile != "" && profile != "default" {
		return filepath.Join(root, "profiles", profile, "agent")
	}
	return cli.EnvOr("PI_CODING_AGENT_DIR", filepath.Join(root, "agent"))
}

// ompSettings prefers config.yml, as Oh My Pi does.
func ompSettings() string {
	usual := filepath.Join(ompDir(), "config.yml")
	other := filepath.Join(ompDir(), "config.yaml")
	if !cli.IsFile(usual) && cli.IsFile(other) {
		return other
	}
	return usual
}

func ompServer() setup.ServerEntry {
	type ompEntry struct {
		setup.Launch
		Timeout int64 `json:"timeout"`
	}
	const outlastsEveryWait = 5 * time.Minute
	return setup.ServerEntry{
		File:     filepath.Join(ompDir(), "mcp.json"),
		List:     configfile.Path{"mcpServers"},
		NewEntry: func(l setup.Launch) any { return ompEntry{Launch: l, Timeout: outlastsEveryWait.Milliseconds()} },
	}
}

var ompApprovals = configfile.Path{"tools", "approval"}

// ompApproval matters once the user leaves the default mode, which approves everything.
func ompApproval() setup.Step {
	rule := func(server, tool string) string {
		return "mcp__" + strings.Trim(notInOMPNames().ReplaceAllString(strings.ToLower(server), "_"), "_") + "_" + tool
	}
	return setup.Approvals{File: ompSettings(), Place: ompApprovals, IsTable: true, Rule: rule}
}

var notInOMPNames = lazy.Regexp(`[^a-z0-9]+`)

func ompObstacles(o *setup.Obstacles, found *setup.Entry) {
	o.StopsIfListed(found.Name, []string{ompServer().File}, "disabledServers")
}

// ompLongestWait goes by the timeout in Oh My Pi's variable, or else in earshot's entry.
func ompLongestWait() time.Duration {
	milliseconds := 30_000
	server := ompServer()
	found, _ := setup.EntryOf(ompServer()) // Oh My Pi reports a bad file
	_, _ = configfile.Read(server.File, server.List.Child(setup.NameFor(found)).Child("timeout"), &milliseconds)
	if overriding, err := strconv.Atoi(strings.TrimSpace(os.Getenv("OMP_MCP_TIMEOUT_MS"))); err == nil && overriding >= 0 {
		milliseconds = overriding
	}
	timeout := time.Duration(milliseconds) * time.Millisecond
	return timeout - timeout/6
}

func ompHost(client host.Client) host.Host {
	file := ompPlugin.BridgeFile(strconv.Itoa(os.Getppid()))
	h, found := file.Host(client)
	if !found {
		h.Route = host.NoBell("Oh My Pi is woken by earshot's plugin, and only in a terminal: run `earshot setup omp` and restart it")
	}
	return h
}
