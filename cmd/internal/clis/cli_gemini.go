package clis

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"earshot/cmd/internal/configfile"
)

func init() {
	support(&cli{
		name:             "gemini",
		title:            "Gemini CLI",
		server:           geminiServer,
		extraSteps:       func() []step { return []step{geminiApproval(), geminiHooks()} },
		hookProblem:      geminiHookProblem,
		interpretHook:    geminiMeaning,
		note:             "mail wakes it only inside tmux, and in a folder that it trusts: earshot run NAME -- gemini",
		client:           "gemini-cli-mcp-client",
		behavior:         geminiBehavior,
		host:             geminiHost,
		sessionVariables: []string{"TMUX", "TMUX_PANE"},
		oneShot:          geminiOneShot,
	})
}

func geminiDir() string { return filepath.Join(envOr("GEMINI_CLI_HOME", home()), ".gemini") }

func geminiSettings() string { return filepath.Join(geminiDir(), "settings.json") }

func geminiServer() serverStep {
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
	return ownFile{
		what: approval,
		file: filepath.Join(geminiDir(), "policies", "earshot.toml"),
		content: func(choices) string {
			return fmt.Sprintf(geminiApprovalPolicy, jsonText(serverName), jsonText(MessagingTools))
		},
	}
}

// geminiBehavior allows for Esc, after which Gemini drops a call's result without telling the server.
func geminiBehavior() Behavior { return Behavior{NeverCancels: true} }

// geminiReadOnlyPolicy is needed because Gemini's plan mode can still write.
const geminiReadOnlyPolicy = `[[rule]]
toolName = "*"
decision = "deny"
priority = 900

[[rule]]
toolName = ["read_file", "list_directory", "glob", "grep_search"]
decision = "allow"
priority = 950
`

func geminiOneShot(prompt, scratch string) (run, error) {
	policy := filepath.Join(scratch, "read-only.toml")
	if err := os.WriteFile(policy, []byte(geminiReadOnlyPolicy), 0o600); err != nil {
		return run{}, err
	}
	// A bare @word would pull in any file that resembles it, and a leading slash is a command.
	prompt = strings.ReplaceAll(prompt, "@", `\@`)
	if strings.HasPrefix(strings.TrimSpace(prompt), "/") {
		prompt = "Prompt: " + prompt
	}
	args := []string{"--policy", policy, "--allowed-mcp-server-names", "__none__", "-o", "json"}
	return run{args: args, stdin: prompt, parse: parseGeminiAnswer}, nil
}

func parseGeminiAnswer(stdout string) (answer, complaint string) {
	var result struct {
		Response string
		Error    struct{ Message string }
	}
	if json.Unmarshal([]byte(stdout), &result) != nil {
		return stdout, ""
	}
	return result.Response, result.Error.Message
}
