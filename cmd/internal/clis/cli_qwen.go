package clis

import (
	"path/filepath"

	"earshot/cmd/internal/configfile"
)

func init() {
	support(&cli{
		name:             "qwen",
		title:            "Qwen Code",
		server:           func() serverStep { return qwenServer() },
		obstacles:        qwenObstacles,
		extraSteps:       func() []step { return []step{qwenApproval(), qwenHooks()} },
		hookProblem:      qwenHookProblem,
		readHook:         readQwenHook,
		interpretHook:    qwenMeaning,
		client:           "qwen-cli-mcp-client-*",
		host:             qwenHost,
		sessionVariables: []string{qwenSocket, qwenToken},
		oneShot:          qwenOneShot,
		resumes:          true,
		forks:            true,
	})
}

func qwenDir() string { return envOr("QWEN_HOME", home(".qwen")) }

func qwenSettings() string { return filepath.Join(qwenDir(), "settings.json") }

// qwenSettingsFiles are the user's and the project's.
func qwenSettingsFiles() []string { return []string{qwenSettings(), ".qwen/settings.json"} }

func qwenServer() serverEntry {
	type qwenEntry struct {
		launch
		// Without this, the model has to search for the tools before each first use.
		AlwaysLoadTools bool `json:"alwaysLoadTools"`
	}
	return serverEntry{
		file:     qwenSettings(),
		list:     configfile.Path{"mcpServers"},
		newEntry: func(l launch) any { return qwenEntry{launch: l, AlwaysLoadTools: true} },
	}
}

func qwenApproval() step {
	return approvals{file: qwenSettings(), place: ruleList{"permissions", "allow"}, rule: mcpToolName}
}

func qwenObstacles(o *obstacles, found *entry) {
	files := qwenSettingsFiles()
	o.stopsUnlessListed(found.name, files, "mcp", "allowed")
	o.stopsIfListed(found.name, files, "mcp", "excluded")
	o.hidesTools(qwenServer(), found.name, "includeTools", "excludeTools")
	o.overruled(found.name, files)
	o.limits(qwenInboxClosed())
	if on, file := setting[bool](files, "agents", "crossSessionMessaging"); file != "" && !on {
		o.limits(file + " turns agents.crossSessionMessaging off, so mail cannot wake it")
	}
	if cause := wholeSandbox("QWEN_SANDBOX", files); cause != "" {
		o.sandboxed(found, cause, sandboxMounts(), "a container needs that and earshot's program in SANDBOX_MOUNTS")
	}
}
