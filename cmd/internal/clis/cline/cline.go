// Package cline describes Cline. A plugin starts its server, reports its events and rings it.
//
// The plugin asks Cline's daemon whether a terminal has the session open. No hook fires for a dialog, so its record
// of the session tells of those. `earshot run` keeps a session out of the daemon by setting CLINE_SANDBOX.
package cline

import (
	_ "embed"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/clis/adapter"
	"earshot/cmd/internal/host"
	"earshot/cmd/internal/plugin"
	"earshot/cmd/internal/process"
	"earshot/cmd/internal/setup"
)

// CLI describes Cline.
// Cline's daemon keeps a session and its servers after /clear and /quit, and starts a server in the
// folder and environment of another terminal. So the plugin starts the server, and offers its tools as its own.
// There is no OneShot, since Cline's plan mode can still write.
func CLI() adapter.CLI {
	return adapter.CLI{
		Info: &cli.Info{
			Name:             "cline",
			Title:            "Cline",
			SessionVariables: append(ownPlugin.Variables(), terminalVariable, daemonVariable),
			HookProblem:      ownPlugin.HookProblem,
		},
		Setup: setup.CLI{
			Server:    ownPlugin.Server,
			Note:      "Cline approves every tool while its auto-approve is on, so it is not offered `ask`. On its welcome screen mail waits, until you type a prompt or /earshot",
			Obstacles: findObstacles,
		},
		Host: host.CLI{
			Client:          "cline",
			PlainClient:     ownClient,
			TerminalProcess: terminalProcess,
			Behavior:        host.Behavior{AsksNoApproval: true},
			Host:            identify,
			ShownSessions:   shownSessions,
			InterpretHook:   plugin.Meaning,
		},
		WithName: withName,
	}
}

// ownClient is Cline's name to a server that the user has added by hand, which it starts without the plugin.
const ownClient = "@cline/core"

const (
	// The plugin sets these two: the pid of the Cline that shows the session, and whether the daemon runs it.
	terminalVariable = "EARSHOT_CLINE_TERMINAL"
	daemonVariable   = "EARSHOT_CLINE_DAEMON"
	// idleVariable says after how many idle milliseconds Cline unloads a plugin. The default is half an hour.
	idleVariable = "CLINE_PLUGIN_IDLE_TIMEOUT_MS"
)

var (
	//go:embed server.js
	serverScript string
	//go:embed daemon.js
	daemonScript string
	//go:embed cline.js
	script string
)

var ownPlugin = plugin.Plugin{CLI: "cline", Title: "Cline", Scripts: []string{serverScript, daemonScript, script}, File: func() string {
	return filepath.Join(configDir(), "plugins", "earshot.js")
}}

func configDir() string { return cli.EnvOr("CLINE_DIR", cli.Home(".cline")) }

func dataDir() string { return cli.EnvOr("CLINE_DATA_DIR", filepath.Join(configDir(), "data")) }

// findObstacles names an entry that was made by hand, beside the server that the plugin starts.
func findObstacles(o *setup.Obstacles, _ *setup.Entry) {
	settings := filepath.Join(dataDir(), "settings", "cline_mcp_settings.json")
	servers, file := cli.Setting[map[string]struct{ Transport setup.Entry }]([]string{settings}, "mcpServers")
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		if servers[name].Transport.ServesOwnTools() {
			o.SecondEntry(name, file)
		}
	}
}

// terminalProcess returns the pid of the Cline that shows this server's session, or 0.
func terminalProcess() int {
	pid, _ := strconv.Atoi(os.Getenv(terminalVariable))
	return pid
}

func identify(client host.Client) host.Host {
	bridge, found := ownPlugin.Bridge()
	terminal := terminalProcess()
	if !found || !isInteractive() {
		return host.Host{Route: host.NoBell("Cline can be woken only while a terminal shows its session, and none is known to show this one")}
	}
	h := bridge.IdleHost(client)
	h.Process = host.ProcessID(terminal)
	h.IsShown = func() bool { return !host.HasEnded(terminal) } // off Linux, the plugin takes a zombie for alive
	h.EndTurn = bridge.EndTurn
	h.Route.Check = bridge.Hidden
	h.Replaces = true // a terminal shows one session at a time
	if os.Getenv(daemonVariable) == "" && os.Getenv(idleVariable) == "" {
		h.Route.Why += " After 30 idle minutes it goes offline until its next prompt, since it runs outside Cline's daemon: restart it, or use `earshot run`."
	}
	return h
}

var isInteractive = sync.OnceValue(func() bool {
	return terminalProcess() != 0 && !isOneShot(process.Args(terminalProcess()))
})

func isOneShot(args []string) bool {
	return !cli.HasOption(args, "-i", "--tui") && hasPrompt(args)
}

// hasPrompt goes by spaces, since Cline takes a prompt only if it has one.
func hasPrompt(args []string) bool {
	takesText := []string{"-s", "--system", "-c", "--cwd", "--config", "--data-dir", "--hooks-dir", "--team-name"}
	for i, arg := range args {
		isValue := i > 0 && slices.Contains(takesText, args[i-1])
		isPrompt := !isValue && !strings.HasPrefix(arg, "--") && strings.ContainsAny(arg, " \t\n")
		if isPrompt || arg == "--acp" {
			return true
		}
	}
	return false
}

// withName keeps the session out of the daemon, which would not get the name. Cline's "sandbox"
// does that. It is no more than a folder for its data, which here is the usual one.
func withName(args []string, name string) adapter.NamedCommand {
	named := adapter.NamedByVariable(args, name)
	named.Env = append(named.Env, idleVariable+"="+strconv.Itoa(math.MaxInt32))
	if os.Getenv("CLINE_SANDBOX") != "1" && !slices.Contains(args, "--config") {
		named.Env = append(named.Env, "CLINE_SANDBOX=1", "CLINE_SANDBOX_DATA_DIR="+dataDir())
	}
	showsWelcome := cli.BeginsWithOption(args) && !hasPrompt(args) && !cli.HasOption(args, "--id", "--json", "-z", "--zen", "--kanban", "--config")
	if showsWelcome && cli.IsFile(ownPlugin.File()) {
		named.Args = slices.Concat(args, []string{"--tui", "/earshot " + name}) // which leaves that screen
	}
	return named
}
