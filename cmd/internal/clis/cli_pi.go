package clis

import (
	_ "embed"
	"path/filepath"
	"strings"
	"time"
)

// pi has no step for approval, since it asks for none.
func init() {
	support(&cli{
		name:             "pi",
		title:            "pi",
		server:           piPlugin.server,
		note:             "pi asks for no approvals, so it is not offered `ask`",
		client:           "pi",
		behavior:         piBehavior,
		host:             piHost,
		sessionVariables: piPlugin.variables(),
		hookProblem:      piPlugin.hookProblem,
		obstacles:        piObstacles,
		interpretHook:    pluginMeaning,
		oneShot:          piOneShot,
		resumes:          true,
		forks:            true,
	})
}

var (
	//go:embed cli_pi_session.js
	piSessionScript string
	//go:embed cli_pi.js
	piScript string
)

var piPlugin = plugin{cli: "pi", scripts: []string{piSessionScript, piScript}, file: func() string {
	return filepath.Join(piDir(), "extensions", "earshot.js")
}}

func piDir() string { return envOr("PI_CODING_AGENT_DIR", home(".pi", "agent")) }

// piObstacles names an entry that was made by hand, beside the one that the plugin makes.
func piObstacles(o *obstacles, _ *entry) {
	byHand := serverEntry{file: filepath.Join(piDir(), "mcp.json"), list: []string{"mcpServers"}}
	if _, file := setting[any]([]string{byHand.file}, "mcpServers", serverName); file != "" {
		o.limits("the entry earshot in " + file + " takes the place of the plugin's, and has no bell: delete it")
	}
	o.secondEntryIn(byHand, serverName)
}

// piBehavior allows for a timeout of one minute, unless the plugin has raised it.
func piBehavior() Behavior {
	if _, found := piPlugin.bridge(); found {
		return Behavior{AsksNoApproval: true}
	}
	return Behavior{AsksNoApproval: true, LongestWait: 50 * time.Second}
}

func piHost(client Client) Host {
	bridge, found := piPlugin.bridge()
	if !found {
		return Host{Route: noBell("pi is woken by earshot's plugin, and only in a terminal: run `earshot setup pi`, take any earshot entry out of its mcp.json, and restart it")}
	}
	return bridge.idleHost(client)
}

// piOneShot needs --no-approve, or the packages that a project lists are installed in it.
func piOneShot(t turn) (run, error) {
	r := run{args: strings.Fields("-p --tools read,grep,find,ls --no-extensions --no-mcp --no-approve"), stdin: t.prompt}
	return piSessions{dir: piDir(), resumeFlag: "--session"}.apply(r, t)
}
