// Package claude describes Claude Code. Its hooks call earshot's tool, and it is rung through its own inbox.
//
// A session is interactive if it has an inbox of its own, and runs without -p or the SDK.
// No hook fires for Esc, a closed dialog, compaction, or a turn that the user's Stop hook
// prolongs. Its file sessions/PID.json tells of those.
package claude

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"earshot/cmd/internal/ask"
	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/clis/adapter"
	"earshot/cmd/internal/configfile"
	"earshot/cmd/internal/host"
	"earshot/cmd/internal/setup"
)

// CLI describes Claude Code.
func CLI() adapter.CLI {
	return adapter.CLI{
		Info: &cli.Info{
			Name:             "claude",
			Title:            "Claude Code",
			SessionVariables: []string{socketVariable, tokenVariable, sessionVariable, entrypointVariable, "CLAUDECODE"},
			HookProblem:      hookProblem,
		},
		Setup: setup.CLI{
			Server:     serverStep,
			ExtraSteps: func() []setup.Step { return []setup.Step{approval(), hookList()} },
			Obstacles:  findObstacles,
			Advice:     func() string { return hookList().Outdated("claude") },
		},
		Host: host.CLI{
			Client:        "claude-code",
			Behavior:      host.Behavior{InitializeOverHTTP: true},
			LongestWait:   longestWait,
			Host:          identify,
			InterpretHook: meaningOf,
		},
		Ask: ask.CLI{
			OneShot: oneShot,
			Resumes: true,
			Forks:   true,
		},
		Launch: launch(),
	}
}

func configDir() string { return cli.EnvOr("CLAUDE_CONFIG_DIR", cli.Home(".claude")) }

func userSettings() string { return filepath.Join(configDir(), "settings.json") }

// stateFile returns the file in which Claude Code keeps its servers. One from its early versions still comes first.
func stateFile() string {
	early := filepath.Join(configDir(), ".config.json")
	if cli.IsFile(early) {
		return early
	}
	return filepath.Join(cli.EnvOr("CLAUDE_CONFIG_DIR", cli.Home()), ".claude.json")
}

func serverStep() setup.ServerStep {
	return setup.ServerEntry{File: stateFile(), List: configfile.Path{"mcpServers"}, NewEntry: setup.StdioEntry}
}

func approval() setup.Step {
	return setup.Approvals{File: userSettings(), Place: configfile.Path{"permissions", "allow"}, Rule: setup.MCPToolName}
}

// longestWait ends a wait before Claude Code moves the call to the background,
// from where its result would arrive escaped and outside any tool result.
func longestWait() time.Duration {
	limit := 120 * time.Second
	// The variable only shortens the limit, since an HTTP server's environment is not its client's.
	milliseconds, err := strconv.ParseInt(os.Getenv("CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS"), 10, 64)
	if err == nil && milliseconds > 0 && milliseconds < limit.Milliseconds() {
		limit = time.Duration(milliseconds) * time.Millisecond
	}
	margin := min(10*time.Second, limit/3)
	return limit - margin
}

func oneShot(t ask.Turn) (ask.Run, error) {
	// --safe-mode loads no MCP servers or hooks. Unlike --bare, it keeps the user's sign-in.
	// A resumed session needs all of these again, or it gets its tools back.
	args := withoutUntrustedSettings(t.Cwd)
	args = append(args, strings.Fields("-p --safe-mode --tools Read,Grep,Glob --permission-mode dontAsk --output-format json")...)
	if !t.Keep {
		args = append(args, "--no-session-persistence")
	}
	if t.Session != "" {
		args = append(args, "--resume", t.Session)
	}
	if t.Fork {
		args = append(args, "--fork-session")
	}
	return ask.Run{Args: args, Stdin: t.Prompt, Parse: parseAnswer}, nil
}

func parseAnswer(stdout string) ask.Output {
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
		return ask.Output{Answer: stdout}
	}
	last := events[len(events)-1]
	if last.IsError {
		return ask.Output{Complaint: last.Result, Session: last.Session}
	}
	return ask.Output{Answer: last.Result, Session: last.Session}
}
