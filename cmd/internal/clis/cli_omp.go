package clis

import (
	_ "embed"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"earshot/cmd/internal/configfile"
)

// Oh My Pi is built on pi. Its plugins cannot add a server, so the two find each other by the CLI's pid.
func init() {
	support(&cli{
		name:          "omp",
		title:         "Oh My Pi",
		server:        func() serverStep { return ompServer() },
		extraSteps:    func() []step { return []step{ompApproval(), ompPlugin.step()} },
		client:        "omp-coding-agent",
		behavior:      ompBehavior,
		host:          ompHost,
		hookProblem:   ompPlugin.hookProblem,
		obstacles:     ompObstacles,
		interpretHook: pluginMeaning,
		oneShot:       ompOneShot,
		resumes:       true,
		forks:         true,
	})
}

//go:embed cli_omp.js
var ompScript string

var ompPlugin = plugin{cli: "omp", scripts: []string{piSessionScript, ompScript}, file: func() string {
	return filepath.Join(ompDir(), "extensions", "earshot.js")
}}

// ompDir returns the folder of the profile that `omp` starts with. Each has settings of its own.
func ompDir() string {
	root := home(envOr("PI_CONFIG_DIR", ".omp"))
	if profile := os.Getenv("OMP_PROFILE"); profile != "" && profile != "default" {
		return filepath.Join(root, "profiles", profile, "agent")
	}
	return envOr("PI_CODING_AGENT_DIR", filepath.Join(root, "agent"))
}

// ompSettings prefers config.yml, as Oh My Pi does.
func ompSettings() string {
	usual := filepath.Join(ompDir(), "config.yml")
	other := filepath.Join(ompDir(), "config.yaml")
	if !isFile(usual) && isFile(other) {
		return other
	}
	return usual
}

func ompServer() serverEntry {
	type ompEntry struct {
		launch
		Timeout int64 `json:"timeout"`
	}
	const outlastsEveryWait = 5 * time.Minute
	return serverEntry{
		file:     filepath.Join(ompDir(), "mcp.json"),
		list:     configfile.Path{"mcpServers"},
		newEntry: func(l launch) any { return ompEntry{launch: l, Timeout: outlastsEveryWait.Milliseconds()} },
	}
}

var ompApprovals = configfile.Path{"tools", "approval"}

// ompApproval matters once the user leaves the default mode, which approves everything.
func ompApproval() step {
	rule := func(server, tool string) string {
		return "mcp__" + strings.Trim(notInOMPNames.ReplaceAllString(strings.ToLower(server), "_"), "_") + "_" + tool
	}
	return approvals{file: ompSettings(), place: ruleTable(ompApprovals), rule: rule}
}

var notInOMPNames = regexp.MustCompile(`[^a-z0-9]+`)

func ompObstacles(o *obstacles, found *entry) {
	o.stopsIfListed(found.name, []string{ompServer().file}, "disabledServers")
}

// ompBehavior goes by the timeout in Oh My Pi's variable, or else in earshot's entry. After Esc, Oh My Pi drops a call's result without telling the server.
func ompBehavior() Behavior {
	milliseconds := 30_000
	server := ompServer()
	found, _ := lookup("omp").registered() // Oh My Pi reports a bad file
	_, _ = configfile.Read(server.file, server.list.Child(nameFor(found)).Child("timeout"), &milliseconds)
	if overriding, err := strconv.Atoi(strings.TrimSpace(os.Getenv("OMP_MCP_TIMEOUT_MS"))); err == nil && overriding >= 0 {
		milliseconds = overriding
	}
	timeout := time.Duration(milliseconds) * time.Millisecond
	return Behavior{LongestWait: timeout - timeout/6, NeverCancels: true, AsksNoApproval: true}
}

func ompHost(client Client) Host {
	file := ompPlugin.bridgeFile(strconv.Itoa(os.Getppid()))
	host, found := file.host(client)
	if !found {
		host.Route = noBell("Oh My Pi is woken by earshot's plugin, and only in a terminal: run `earshot setup omp` and restart it")
	}
	return host
}
