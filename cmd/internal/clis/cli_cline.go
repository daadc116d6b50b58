package clis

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

	"earshot/cmd/internal/process"
	"earshot/logs"
)

// Cline's daemon keeps a session and its servers after /clear and /quit, and starts a server in the
// folder and environment of another terminal. So the plugin starts the server, and offers its tools as its own.
// There is no oneShot, since Cline's plan mode can still write.
func init() {
	support(&cli{
		name:             "cline",
		title:            "Cline",
		server:           clinePlugin.server,
		note:             "Cline approves every tool while its auto-approve is on, so it is not offered `ask`. On its welcome screen mail waits, until you type a prompt or /earshot",
		client:           "cline",
		behavior:         clineBehavior,
		host:             clineHost,
		shownSessions:    clineShownSessions,
		sessionVariables: append(clinePlugin.variables(), clineTerminalVariable, clineDaemonVariable),
		hookProblem:      clinePlugin.hookProblem,
		obstacles:        clineObstacles,
		interpretHook:    pluginMeaning,
		withName:         clineWithName,
	})
}

// clineOwnClient is Cline's name to a server that the user has added by hand, which it starts without the plugin.
const clineOwnClient = "@cline/core"

func clineBehavior() Behavior { return Behavior{AsksNoApproval: true} }

const (
	// The plugin sets these two: the pid of the Cline that shows the session, and whether the daemon runs it.
	clineTerminalVariable = "EARSHOT_CLINE_TERMINAL"
	clineDaemonVariable   = "EARSHOT_CLINE_DAEMON"
	// clineIdleVariable says after how many idle milliseconds Cline unloads a plugin. The default is half an hour.
	clineIdleVariable = "CLINE_PLUGIN_IDLE_TIMEOUT_MS"
)

var (
	//go:embed cli_cline_server.js
	clineServerScript string
	//go:embed cli_cline_daemon.js
	clineDaemonScript string
	//go:embed cli_cline.js
	clineScript string
)

var clinePlugin = plugin{cli: "cline", scripts: []string{clineServerScript, clineDaemonScript, clineScript}, file: func() string {
	return filepath.Join(clineDir(), "plugins", "earshot.js")
}}

func clineDir() string { return envOr("CLINE_DIR", home(".cline")) }

// clineObstacles names an entry that was made by hand, beside the server that the plugin starts.
func clineObstacles(o *obstacles, _ *entry) {
	settings := filepath.Join(envOr("CLINE_DATA_DIR", filepath.Join(clineDir(), "data")), "settings", "cline_mcp_settings.json")
	servers, file := setting[map[string]struct{ Transport entry }]([]string{settings}, "mcpServers")
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		if servers[name].Transport.servesOwnTools() {
			o.secondEntry(name, file)
		}
	}
}

// clineTerminal returns the pid of the Cline that shows this server's session, or 0.
func clineTerminal() int {
	pid, _ := strconv.Atoi(os.Getenv(clineTerminalVariable))
	return pid
}

func clineHost(client Client) Host {
	bridge, found := clinePlugin.bridge()
	terminal := clineTerminal()
	if !found || !clineIsInteractive() {
		return Host{Route: noBell("Cline can be woken only while a terminal shows its session, and none is known to show this one")}
	}
	host := bridge.idleHost(client)
	host.Process = processID(terminal)
	host.IsShown = func() bool { return logs.ProcessOf(terminal).Liveness() != logs.Dead } // the plugin takes a zombie for alive
	host.EndTurn = bridge.endTurn
	host.Route.Check = bridge.hidden
	host.Replaces = true // a terminal shows one session at a time
	if os.Getenv(clineDaemonVariable) == "" && os.Getenv(clineIdleVariable) == "" {
		host.Route.Why += " After 30 idle minutes it goes offline until its next prompt, since it runs outside Cline's daemon: restart it, or use `earshot run`."
	}
	return host
}

var clineIsInteractive = sync.OnceValue(func() bool {
	return clineTerminal() != 0 && !clineIsOneShot(process.Args(clineTerminal()))
})

func clineIsOneShot(args []string) bool {
	return !hasOption(args, "-i", "--tui") && clineHasPrompt(args)
}

// clineHasPrompt goes by spaces, since Cline takes a prompt only if it has one.
func clineHasPrompt(args []string) bool {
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

// clineWithName keeps the session out of the daemon, which would not get the name. Cline's "sandbox"
// does that. It is no more than a folder for its data, which here is the usual one.
func clineWithName(args []string, name string) NamedCommand {
	named := namedByVariable(args, name)
	named.Env = append(named.Env, clineIdleVariable+"="+strconv.Itoa(math.MaxInt32))
	if os.Getenv("CLINE_SANDBOX") != "1" && !slices.Contains(args, "--config") {
		named.Env = append(named.Env, "CLINE_SANDBOX=1", "CLINE_SANDBOX_DATA_DIR="+envOr("CLINE_DATA_DIR", filepath.Join(clineDir(), "data")))
	}
	showsWelcome := beginsWithOption(args) && !clineHasPrompt(args) && !hasOption(args, "--id", "--json", "-z", "--zen", "--kanban", "--config")
	if showsWelcome && isFile(clinePlugin.file()) {
		named.Args = slices.Concat(args, []string{"--tui", "/earshot " + name}) // which leaves that screen
	}
	return named
}
