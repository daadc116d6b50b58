package clis

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"earshot/mesh"
)

const (
	claudeSocket = "CLAUDE_CODE_MESSAGING_SOCKET"
	claudeToken  = "CLAUDE_CODE_MESSAGING_TOKEN"
)

func init() {
	support(&cli{
		name: "claude", title: "Claude Code", client: "claude-code",
		private:  []string{claudeSocket, claudeToken, "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_ENTRYPOINT", "CLAUDECODE"},
		behavior: claudeBehavior,
		register: registerClaude, host: claudeHost, oneShot: claudeOneShot,
	})
}

// claudeBehavior ends a wait before Claude Code moves the call to the background,
// from where its result would arrive escaped and outside any tool result.
func claudeBehavior() Behavior {
	limit := 120 * time.Second
	milliseconds, err := strconv.Atoi(os.Getenv("CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS"))
	if err == nil && milliseconds > 0 && milliseconds < int(limit.Milliseconds()) {
		limit = time.Duration(milliseconds) * time.Millisecond
	}
	margin := min(10*time.Second, limit/3)
	return Behavior{InitializeOverHTTP: true, LongestWait: limit - margin}
}

func claudeDir() string { return settingsDir("CLAUDE_CONFIG_DIR", ".claude") }

type claudeSettings struct {
	Permissions struct {
		Allow []string `json:"allow,omitempty"`
	} `json:"permissions"`
	CrossSessionInbound string `json:"crossSessionInbound,omitempty"`
}

func registerClaude(in *installer) error {
	if err := in.viaCommand(filepath.Join(settingsDir("CLAUDE_CONFIG_DIR", ""), ".claude.json"), "--scope", "user"); err != nil {
		return err
	}
	var ours, theirs claudeSettings
	for _, tool := range MessagingTools {
		ours.Permissions.Allow = append(ours.Permissions.Allow, "mcp__earshot__"+tool)
	}
	byHand, _ := json.MarshalIndent(ours, "", "  ")
	file := filepath.Join(claudeDir(), "settings.json")
	return in.edit("approval of the messaging tools", file, string(byHand), func(text []byte) ([]byte, error) {
		if err := readSettings(file, &theirs); err != nil {
			return nil, err
		}
		old := theirs.Permissions.Allow
		allow := slices.DeleteFunc(slices.Clone(old), func(rule string) bool { return slices.Contains(ours.Permissions.Allow, rule) })
		if !in.Remove {
			allow = append(allow, ours.Permissions.Allow...)
		}
		switch len(allow) {
		case len(old):
			return text, nil
		case 0:
			return editJSON(text, nil, "permissions", "allow")
		}
		return editJSON(text, allow, "permissions", "allow")
	})
}

func claudeHost(Client) Host {
	// Every descendant of a session inherits its variables, so they may be an outer
	// session's. Its record knows better, and also has the new id after /clear.
	parent, socket := strconv.Itoa(os.Getppid()), os.Getenv(claudeSocket)
	var record struct{ SessionID, MessagingSocketPath string }
	if readSettings(filepath.Join(claudeDir(), "sessions", parent+".json"), &record) == nil && socket != "" && record.MessagingSocketPath == socket {
		return Host{Resume: record.SessionID, Route: claudeRoute(socket, true)}
	}
	return Host{Resume: os.Getenv("CLAUDE_CODE_SESSION_ID"), Route: claudeRoute(socket, filepath.Base(socket) == parent+".sock")}
}

func claudeRoute(socket string, isParents bool) mesh.Route {
	switch {
	case os.Getenv("CLAUDE_CODE_ENTRYPOINT") == "sdk-cli":
		return noBell("a one-shot run of Claude Code (-p) cannot be woken")
	case socket == "":
		return noBell("this Claude Code has no inbox: use version 2.1.248 or later, without --bare")
	case !isParents:
		return noBell("the inbox in " + claudeSocket + " is not that of the process that started this server: " +
			"let Claude Code start earshot directly, as `earshot setup` arranges")
	}
	if file := claudeRefusal(); file != "" {
		return noBell(file + ` sets crossSessionInbound to "refuse": remove that and restart Claude Code to let it be woken`)
	}
	return mesh.Route{
		Name: "claude-inbox", Why: "A bell in this Claude Code session's own inbox starts a turn.", Unconfirmed: true,
		Ring: func(_ context.Context, bell string) error {
			if err := writeInbox(socket, bell); err != nil {
				return fmt.Errorf("the inbox of Claude Code cannot be reached (%w); restart it with `claude --resume`", err)
			}
			return nil
		},
	}
}

// claudeRefusal returns the settings file, if any, in which the user turned the inbox off.
func claudeRefusal() string {
	for _, file := range []string{filepath.Join(claudeDir(), "settings.json"), ".claude/settings.json", ".claude/settings.local.json"} {
		var settings claudeSettings
		if readSettings(file, &settings) == nil && settings.CrossSessionInbound == "refuse" {
			return file
		}
	}
	return ""
}

// writeInbox sends one message. The inbox never answers, and drops some silently.
func writeInbox(socket, text string) (err error) {
	var inbox io.WriteCloser
	if runtime.GOOS == "windows" {
		inbox, err = os.OpenFile(socket, os.O_WRONLY, 0) // a named pipe
	} else {
		inbox, err = net.DialTimeout("unix", socket, 5*time.Second)
	}
	if err != nil {
		return err
	}
	defer inbox.Close()
	_, err = fmt.Fprintf(inbox, `{"type":"auth","token":%s}`+"\n"+`{"type":"user","message":{"role":"user","content":%s}}`+"\n",
		jsonText(os.Getenv(claudeToken)), jsonText(text))
	return err
}

func claudeOneShot(r *run) error {
	// --safe-mode loads no MCP servers or hooks. Unlike --bare, it keeps the user's sign-in.
	r.args = strings.Fields("-p --safe-mode --tools Read,Grep,Glob --permission-mode dontAsk --no-session-persistence --output-format json")
	r.answer = func(stdout string) (answer, complaint string) {
		type event struct {
			Result  string `json:"result"`
			IsError bool   `json:"is_error"`
		}
		// With the verbose setting, the result is the last of a list.
		events := make([]event, 1)
		if json.Unmarshal([]byte(stdout), &events[0]) != nil && json.Unmarshal([]byte(stdout), &events) != nil || len(events) == 0 {
			return stdout, ""
		}
		last := events[len(events)-1]
		if last.IsError {
			return "", last.Result
		}
		return last.Result, ""
	}
	return nil
}
