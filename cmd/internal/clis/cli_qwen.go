package clis

import (
	"path/filepath"

	"earshot/cmd/internal/configfile"
)

func init() {
	support(&cli{
		name:             "qwen",
		title:            "Qwen Code",
		server:           qwenServer,
		extraSteps:       func() []step { return []step{qwenApproval(), qwenHooks()} },
		hookProblem:      qwenHookProblem,
		readHook:         readQwenHook,
		interpretHook:    qwenMeaning,
		client:           "qwen-cli-mcp-client-" + serverName,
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

func qwenServer() serverStep {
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
	return listItems{what: approval, file: qwenSettings(), list: configfile.Path{"permissions", "allow"}, items: messagingToolsAs("mcp__earshot__%s")}
}
