package clis

import (
	"os"
	"path/filepath"
	"strings"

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

// qwenOneShot loads no MCP servers, hooks or rules that allow a tool. With nobody to ask, all that needs approval is refused.
func qwenOneShot(t turn) (run, error) {
	r := run{args: strings.Fields("--safe-mode --approval-mode default -o json"), stdin: t.prompt, parse: parseClaudeAnswer}
	if t.session != "" {
		r.args = append(r.args, "--resume", t.session)
	}
	if t.fork {
		r.args = append(r.args, "--fork-session")
		r.deleteSession = deleteQwenSession
	}
	return r, nil
}

func deleteQwenSession(id string, _ func(...string)) {
	for _, file := range filesIn(envOr("QWEN_RUNTIME_DIR", qwenDir()), "projects/*/chats/"+id+".*") {
		_ = os.Remove(file) // the answer is good without it
	}
}
