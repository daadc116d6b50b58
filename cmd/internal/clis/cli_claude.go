package clis

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"earshot/cmd/internal/configfile"
)

func init() {
	support(&cli{
		name:             "claude",
		title:            "Claude Code",
		server:           claudeServer,
		extraSteps:       func() []step { return []step{claudeApproval(), claudeHooks()} },
		hookProblem:      claudeHookProblem,
		interpretHook:    claudeMeaning,
		client:           "claude-code",
		behavior:         claudeBehavior,
		host:             claudeHost,
		sessionVariables: []string{claudeSocket, claudeToken, claudeSession, claudeEntrypoint, "CLAUDECODE"},
		oneShot:          claudeOneShot,
	})
}

func claudeDir() string { return envOr("CLAUDE_CONFIG_DIR", home(".claude")) }

func claudeSettings() string { return filepath.Join(claudeDir(), "settings.json") }

// claudeState returns the file in which Claude Code keeps its servers. One from its early versions still comes first.
func claudeState() string {
	early := filepath.Join(claudeDir(), ".config.json")
	if _, err := os.Stat(early); err == nil {
		return early
	}
	return filepath.Join(envOr("CLAUDE_CONFIG_DIR", home()), ".claude.json")
}

func claudeServer() serverStep {
	type claudeEntry struct {
		Type string `json:"type"`
		launch
	}
	return serverEntry{
		file:     claudeState(),
		list:     configfile.Path{"mcpServers"},
		newEntry: func(l launch) any { return claudeEntry{Type: "stdio", launch: l} },
	}
}

func claudeApproval() step {
	var rules []string
	for _, tool := range MessagingTools {
		rules = append(rules, "mcp__"+serverName+"__"+tool)
	}
	return listItems{what: approval, file: claudeSettings(), list: configfile.Path{"permissions", "allow"}, items: rules}
}

// claudeBehavior ends a wait before Claude Code moves the call to the background,
// from where its result would arrive escaped and outside any tool result.
func claudeBehavior() Behavior {
	limit := 120 * time.Second
	// The variable only shortens the limit, since an HTTP server's environment is not its client's.
	milliseconds, err := strconv.ParseInt(os.Getenv("CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS"), 10, 64)
	if err == nil && milliseconds > 0 && milliseconds < limit.Milliseconds() {
		limit = time.Duration(milliseconds) * time.Millisecond
	}
	margin := min(10*time.Second, limit/3)
	return Behavior{InitializeOverHTTP: true, LongestWait: limit - margin}
}

func claudeOneShot(prompt, _ string) (run, error) {
	// --safe-mode loads no MCP servers or hooks. Unlike --bare, it keeps the user's sign-in.
	args := strings.Fields("-p --safe-mode --tools Read,Grep,Glob --permission-mode dontAsk --no-session-persistence --output-format json")
	return run{args: args, stdin: prompt, parse: parseClaudeAnswer}, nil
}

func parseClaudeAnswer(stdout string) (answer, complaint string) {
	// With the verbose setting, the result is the last of a list of events.
	list := strings.TrimSpace(stdout)
	if !strings.HasPrefix(list, "[") {
		list = "[" + list + "]"
	}
	var events []struct {
		Result  string `json:"result"`
		IsError bool   `json:"is_error"`
	}
	if json.Unmarshal([]byte(list), &events) != nil || len(events) == 0 {
		return stdout, ""
	}
	last := events[len(events)-1]
	if last.IsError {
		return "", last.Result
	}
	return last.Result, ""
}
