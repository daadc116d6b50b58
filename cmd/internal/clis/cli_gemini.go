package clis

import (
	"fmt"
	"path/filepath"

	"earshot/cmd/internal/configfile"
)

func init() {
	support(&cli{
		name:             "gemini",
		title:            "Gemini CLI",
		server:           func() serverStep { return geminiServer() },
		obstacles:        geminiObstacles,
		extraSteps:       func() []step { return []step{geminiApproval(), geminiHooks()} },
		hookProblem:      geminiHookProblem,
		readHook:         readGeminiHook,
		interpretHook:    geminiMeaning,
		note:             "mail wakes it only inside tmux, and in a folder that it trusts: earshot run NAME -- gemini",
		client:           "gemini-cli-mcp-client",
		behavior:         geminiBehavior,
		host:             geminiHost,
		sessionVariables: []string{"TMUX", "TMUX_PANE"},
		oneShot:          geminiOneShot,
		resumes:          true,
		forks:            true,
	})
}

func geminiDir() string { return filepath.Join(envOr("GEMINI_CLI_HOME", home()), ".gemini") }

func geminiSettings() string { return filepath.Join(geminiDir(), "settings.json") }

func geminiServer() serverEntry {
	return serverEntry{file: geminiSettings(), list: configfile.Path{"mcpServers"}}
}

const geminiApprovalPolicy = "# " + ownFileMark + `.
[[rule]]
mcpName = %s
toolName = %s
decision = "allow"
priority = 100
`

// geminiApproval writes a policy, since trusting the server would approve ask too.
func geminiApproval() step {
	policy := func(server string, tools []string) string {
		return fmt.Sprintf(geminiApprovalPolicy, jsonText(server), jsonText(tools))
	}
	return ownFile{
		what:       approval,
		file:       geminiPolicy(),
		content:    func(chosen choices) string { return policy(chosen.server, chosen.approved) },
		unchanging: policy(serverName, MessagingTools),
	}
}

func geminiPolicy() string { return filepath.Join(geminiDir(), "policies", "earshot.toml") }

// geminiBehavior allows for Esc, after which Gemini drops a call's result without telling the server.
func geminiBehavior() Behavior { return Behavior{NeverCancels: true} }
