package setup

import (
	"cmp"
	"encoding/json"
	"errors"
	"runtime"
	"slices"
	"strings"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/configfile"
	"earshot/cmd/internal/host"
)

// A Hook has a CLI report one of its events. Codex asks its user again about a
// hook that has changed, so these hold no logic: that is in the server.
type Hook struct {
	Event   string
	Matcher string
	// Input has the placeholders that the CLI fills in, for a hook that calls the tool.
	Input host.Event
	// Longest is the timeout that the CLI allows this event at most, if that is less than the usual one.
	Longest float64
	// Waits says that the server may hold it until the person answers a dialog.
	Waits bool
}

// A HookGroup is an item in a CLI's list for one event.
type HookGroup struct {
	Matcher string        `json:"matcher,omitempty"`
	Hooks   []HookHandler `json:"hooks"`
}

// A HookHandler is what a hook does: it runs a command, or calls a tool.
type HookHandler struct {
	Type    string     `json:"type"`
	Name    string     `json:"name,omitempty"`
	Command string     `json:"command,omitempty"`
	Shell   string     `json:"shell,omitempty"`
	Server  string     `json:"server,omitempty"`
	Tool    string     `json:"tool,omitempty"`
	Input   host.Event `json:"input,omitzero"`
	Timeout float64    `json:"timeout,omitempty"`
}

// IsEarshots goes by what the handler does, since the server may have any name and the user may add fields.
func (h HookHandler) IsEarshots() bool {
	if h.Tool == host.HookTool {
		return h.Server == ServerName || h.Input.Name != "" && h.Input.Session == sessionPlaceholder
	}
	return h.Name == ServerName && strings.Contains(h.Command, " hook")
}

const sessionPlaceholder = "${session_id}"

// ToolHandler calls the session's own server. If that is missing or older, the CLI shows a notice and goes on.
func ToolHandler(h Hook, chosen Choices) HookHandler {
	seconds := 5.0
	if h.Waits {
		seconds = 7 * 24 * 3600
	}
	input := h.Input
	input.Name = h.Event
	input.Session = sessionPlaceholder
	return HookHandler{Type: "mcp_tool", Server: chosen.Server, Tool: host.HookTool, Input: input, Timeout: cmp.Or(h.Longest, seconds)}
}

// HookList keeps earshot's hooks in one of the user's JSON or TOML files. A hook that is there stays in its place.
type HookList struct {
	File    string
	Hooks   []Hook
	Handler func(h Hook, chosen Choices) HookHandler
}

func (s HookList) Change() Change { return Change{What: TheHooks, File: s.File} }

func (h Hook) path() configfile.Path { return configfile.Path{"hooks", h.Event} }

func (s HookList) Add(file *configfile.File, chosen Choices) error {
	if !chosen.Hooks {
		return s.Remove(file, chosen)
	}
	for _, h := range s.Hooks {
		if err := h.putIn(file, s.Handler(h, chosen)); err != nil {
			return err
		}
	}
	return nil
}

func (h Hook) putIn(file *configfile.File, wanted HookHandler) error {
	found, err := h.earshotsIn(file)
	if err != nil {
		return err
	}
	if len(found) == 0 {
		return file.AddItem(h.path(), HookGroup{Matcher: h.Matcher, Hooks: []HookHandler{wanted}})
	}
	if err := h.removeFrom(file, found[1:]); err != nil {
		return err
	}
	return h.update(file, found[0], wanted)
}

// update leaves the user's own fields, their timeout if the CLI takes it, and the matcher of a group that has their handlers too.
func (h Hook) update(file *configfile.File, old foundHandler, wanted HookHandler) error {
	var errs []error
	group := h.path().Item(old.Group)
	handler := group.Child("hooks").Item(old.Index)
	setIf := func(differs bool, path configfile.Path, value any) {
		if differs {
			errs = append(errs, file.Set(path, value))
		}
	}
	setIf(old.Command != wanted.Command, handler.Child("command"), wanted.Command)
	setIf(old.Shell != wanted.Shell && wanted.Shell != "", handler.Child("shell"), wanted.Shell)
	setIf(old.Server != wanted.Server, handler.Child("server"), wanted.Server)
	setIf(old.Input != wanted.Input, handler.Child("input"), wanted.Input)
	setIf(h.Longest > 0 && old.Timeout > h.Longest, handler.Child("timeout"), h.Longest)
	setIf(h.Waits && old.Input != wanted.Input, handler.Child("timeout"), wanted.Timeout) // the old one did not wait
	setIf(old.isAlone && old.Matcher != h.Matcher, group.Child("matcher"), h.Matcher)
	return errors.Join(errs...)
}

func (s HookList) Remove(file *configfile.File, _ Choices) error {
	for _, h := range slices.Backward(s.Hooks) {
		found, err := h.earshotsIn(file)
		if err != nil {
			return err
		}
		if err := h.removeFrom(file, found); err != nil {
			return err
		}
	}
	return nil
}

// removeFrom takes out handlers, and each group that then has none.
func (h Hook) removeFrom(file *configfile.File, handlers []foundHandler) error {
	for _, handler := range slices.Backward(handlers) {
		var inGroup []json.RawMessage
		list := h.path().Item(handler.Group).Child("hooks")
		_, err := file.Get(list, &inGroup)
		switch {
		case err != nil:
		case len(inGroup) > 1:
			err = file.RemoveAt(list, handler.Index)
		default:
			err = file.RemoveAt(h.path(), handler.Group)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Installed reports whether the file has every hook.
func (s HookList) Installed() bool {
	file := configfile.Peek(s.File)
	return !slices.ContainsFunc(s.Hooks, func(h Hook) bool { return !h.isIn(file) })
}

// Outdated is the advice for hooks that tell less than this version's do, or "".
func (s HookList) Outdated(cli string) string {
	file := configfile.Peek(s.File)
	isOlder := func(h Hook) bool {
		found, _ := h.earshotsIn(file) // the CLI reports a bad file itself
		return len(found) > 0 && found[0].Input != s.Handler(h, Choices{}).Input
	}
	if !slices.ContainsFunc(s.Hooks, isOlder) {
		return ""
	}
	return OlderHooks(cli)
}

// OlderHooks is what check says of a CLI that an earlier version has set up.
func OlderHooks(cli string) string {
	return "earshot's hooks are from an earlier version, so the board cannot show its dialogs: run `earshot setup " + cli + "`"
}

// Server returns the name of the entry that the hooks call, or "" if they call none.
func (s HookList) Server() string {
	found, _ := s.Hooks[0].earshotsIn(configfile.Peek(s.File)) // the CLI reports a bad file itself
	if len(found) == 0 {
		return ""
	}
	return found[0].Server
}

// A foundHandler is a handler in a file, whoever's it is.
type foundHandler struct {
	HookHandler
	Written      json.RawMessage
	Matcher      string
	Group, Index int
	isAlone      bool
}

// HandlersIn lists the handlers of the hook's event, the user's too.
func (h Hook) HandlersIn(file *configfile.File) ([]foundHandler, error) {
	var groups []json.RawMessage
	if _, err := file.Get(h.path(), &groups); err != nil {
		return nil, err
	}
	var handlers []foundHandler
	for i, item := range groups {
		var group struct {
			Matcher string
			Hooks   []json.RawMessage
		}
		_ = json.Unmarshal(item, &group) // the user's own may have any shape
		for j, written := range group.Hooks {
			found := foundHandler{Written: written, Matcher: group.Matcher, Group: i, Index: j, isAlone: len(group.Hooks) == 1}
			_ = json.Unmarshal(written, &found.HookHandler) // likewise
			handlers = append(handlers, found)
		}
	}
	return handlers, nil
}

func (h Hook) earshotsIn(file *configfile.File) ([]foundHandler, error) {
	handlers, err := h.HandlersIn(file)
	return slices.DeleteFunc(handlers, func(found foundHandler) bool { return !found.IsEarshots() }), err
}

func (h Hook) isIn(file *configfile.File) bool {
	found, _ := h.earshotsIn(file) // the CLI reports a bad file itself
	return len(found) > 0
}

// MissingHooks is what check and health say of a CLI whose hooks are not installed.
func MissingHooks(cli string) string {
	return "earshot's hooks are not installed" + UnseenActivity + ": run `earshot setup " + cli + " --hooks`"
}

// UnseenActivity ends a finding about hooks that do not run.
const UnseenActivity = ", so nobody sees whether it is working, idle or blocked"

// AllHooksDisabledIn names the file that turns off the hooks of Claude Code or Qwen Code, or is "".
func AllHooksDisabledIn(files []string) string {
	for _, name := range files {
		if cli.SettingIn[bool](name, "disableAllHooks") {
			return name + " sets disableAllHooks" + UnseenActivity
		}
	}
	return ""
}

// HookCommand is a shell command that hides every failure. A missing or older binary's exit status would block each prompt.
func HookCommand(binary string, args ...string) string {
	words := strings.Join(append([]string{"hook"}, args...), " ")
	if runtime.GOOS == "windows" { // where the shell is PowerShell
		return "try { & '" + strings.ReplaceAll(binary, "'", "''") + "' " + words + " 2>$null } catch {}; exit 0"
	}
	return "'" + strings.ReplaceAll(binary, "'", `'\''`) + "' " + words + " 2>/dev/null || true"
}
