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
		obstacles:        claudeObstacles,
		interpretHook:    claudeMeaning,
		client:           "claude-code",
		behavior:         claudeBehavior,
		host:             claudeHost,
		sessionVariables: []string{claudeSocket, claudeToken, claudeSession, claudeEntrypoint, "CLAUDECODE"},
		oneShot:          claudeOneShot,
		resumes:          true,
		forks:            true,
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
	return approvals{file: claudeSettings(), place: ruleList{"permissions", "allow"}, rule: mcpToolName}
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

func claudeOneShot(t turn) (run, error) {
	// --safe-mode loads no MCP servers or hooks. Unlike --bare, it keeps the user's sign-in.
	// A resumed session needs all of these again, or it gets its tools back.
	args := strings.Fields("-p --safe-mode --tools Read,Grep,Glob --permission-mode dontAsk --output-format json")
	if !t.keep {
		args = append(args, "--no-session-persistence")
	}
	if t.session != "" {
		args = append(args, "--resume", t.session)
	}
	if t.fork {
		args = append(args, "--fork-session")
	}
	return run{args: args, stdin: t.prompt, parse: parseClaudeAnswer}, nil
}

func parseClaudeAnswer(stdout string) output {
	// With the verbose setting, the result is the last of a list of events.
	list := strings.TrimSpace(stdout)
	if !strings.HasPrefix(list, "[") {
		list = "[" + list + "]"
	}
	var events []struct {
		Result  string `json:"result"`
		IsError bool   `json:"is_error"`
		Session string `json:"session_id"`
	}
	if json.Unmarshal([]byte(list), &events) != nil || len(events) == 0 {
		return output{answer: stdout}
	}
	last := events[len(events)-1]
	if last.IsError {
		return output{complaint: last.Result, session: last.Session}
	}
	return output{answer: last.Result, session: last.Session}
}
