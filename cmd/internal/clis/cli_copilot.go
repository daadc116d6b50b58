package clis

import (
	_ "embed"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"earshot/cmd/internal/configfile"
	"earshot/cmd/internal/process"
)

func init() {
	support(&cli{
		name:             "copilot",
		title:            "Copilot CLI",
		server:           func() serverStep { return copilotServer() },
		extraSteps:       copilotSteps,
		hookProblem:      copilotHookProblem,
		advice:           copilotAdvice,
		obstacles:        copilotObstacles,
		readHook:         readCopilotHook,
		interpretHook:    pluginMeaning,
		client:           "copilot-cli",
		behavior:         copilotBehavior,
		host:             copilotHost,
		sessionVariables: []string{copilotSession},
		oneShot:          copilotOneShot,
		resumes:          true,
	})
}

// copilotSession is the variable in which Copilot CLI gives its servers the session's id.
const copilotSession = "COPILOT_AGENT_SESSION_ID"

func copilotPath(elements ...string) string {
	return filepath.Join(envOr("COPILOT_HOME", home(".copilot")), filepath.Join(elements...))
}

func copilotServer() serverEntry {
	type copilotEntry struct {
		Type string `json:"type"`
		launch
		Tools []string `json:"tools"` // those that the model is shown, not those that are approved
	}
	return serverEntry{
		file:     copilotPath("mcp-config.json"),
		list:     configfile.Path{"mcpServers"},
		newEntry: func(l launch) any { return copilotEntry{Type: "local", launch: l, Tools: []string{"*"}} },
	}
}

func copilotSteps() []step {
	return append([]step{copilotHooks(), copilotPlugin.step()}, copilotExperimental().steps()...)
}

//go:embed cli_copilot.js
var copilotScript string

var copilotPlugin = plugin{cli: "copilot", scripts: []string{copilotScript}, file: func() string {
	return copilotPath("extensions", serverName, "extension.mjs")
}}

func copilotExperimental() optIn {
	return optIn{file: copilotPath("settings.json"), path: configfile.Path{"experimental"}, record: copilotPath("earshot.txt")}
}

func copilotAdvice() string {
	if copilotExperimental().isOn() {
		return ""
	}
	return "it loads earshot's plugin only in experimental mode, so mail cannot wake it, and nobody sees whether it is working, idle or blocked. " +
		"`earshot setup copilot --copilot-experimental` sets that, which also turns on its other experimental features"
}

func copilotHookProblem() string {
	if !copilotExperimental().isOn() {
		return copilotAdvice()
	}
	return copilotPlugin.hookProblem()
}

// copilotBehavior allows for a timeout of three minutes.
func copilotBehavior() Behavior { return Behavior{LongestWait: 170 * time.Second} }

func copilotHost(client Client) Host {
	session := os.Getenv(copilotSession)
	if !copilotIsInteractive() || !sessionID.MatchString(session) {
		return Host{Route: noBell("Copilot CLI can be woken only in a terminal")}
	}
	file := copilotPlugin.bridgeFile(session)
	host, found := file.host(client)
	if !found {
		host.Route = noBell("Copilot CLI is woken by earshot's plugin, which it loads only in experimental mode: run `earshot setup copilot --copilot-experimental` and restart it")
	}
	host.Events = copilotEvents(file, session)
	host.Resume = session
	host.Interactive = true
	host.Process = parentID()
	host.Replaces = true // only the session in front has the plugin
	return host
}

// copilotIsInteractive cannot go by the plugin, which a one-shot run loads too.
var copilotIsInteractive = sync.OnceValue(func() bool {
	return !parentHasOption("-p", "--prompt", "--acp", "--server", "--headless") && (runtime.GOOS == "windows" || process.OnTerminal(os.Getppid()))
})
