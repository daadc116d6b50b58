package clis

import (
	"path/filepath"

	"earshot/cmd/internal/configfile"
)

func init() {
	support(&cli{
		name:             "grok",
		title:            "Grok",
		server:           grokServer,
		extraSteps:       grokSteps,
		hookProblem:      grokHookProblem,
		advice:           grokAdvice,
		obstacles:        grokObstacles,
		readHook:         readGrokHook,
		interpretHook:    grokMeaning,
		client:           "grok-shell-*",
		host:             grokHost,
		shownSessions:    grokShownSessions,
		withName:         grokWithName,
		sessionVariables: []string{grokSession},
		oneShot:          grokOneShot,
		resumes:          true,
		forks:            true,
	})
}

func grokPath(elements ...string) string {
	return filepath.Join(envOr("GROK_HOME", home(".grok")), filepath.Join(elements...))
}

func grokConfig() string { return grokPath("config.toml") }

func grokServer() serverStep {
	return serverEntry{file: grokConfig(), list: configfile.Path{"mcp_servers"}}
}

func grokSteps() []step { return append([]step{grokApproval(), grokHooks()}, grokLeader().steps()...) }

func grokLeader() optIn {
	return optIn{file: grokConfig(), path: configfile.Path{"cli", "use_leader"}, record: grokPath("earshot.txt")}
}

func grokAdvice() string {
	if grokLeader().isOn() {
		return ""
	}
	return "mail can wake it only through its leader, a daemon that all its terminals then share. " +
		"`earshot setup grok --grok-leader` turns that on with use_leader = true"
}

func grokApproval() step {
	rule := func(server, tool string) string { return "MCPTool(" + server + "__" + tool + ")" }
	return approvals{file: grokConfig(), place: ruleList{"permission", "allow"}, rule: rule}
}
