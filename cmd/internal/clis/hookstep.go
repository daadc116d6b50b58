package clis

import (
	"encoding/json"
	"reflect"
	"slices"

	"earshot/cmd/internal/configfile"
)

// A hook has a CLI report one of its events. Codex asks its user again about a
// hook that has changed, so these hold no logic: that is in the server.
type hook struct {
	event   string
	matcher string
	// input has the placeholders that the CLI fills in, for a hook that calls the tool.
	input Event
}

// A hookGroup is an item in a CLI's list for one event.
type hookGroup struct {
	Matcher string        `json:"matcher,omitempty"`
	Hooks   []hookHandler `json:"hooks"`
}

type hookHandler struct {
	Type    string  `json:"type"`
	Name    string  `json:"name,omitempty"`
	Command string  `json:"command,omitempty"`
	Shell   string  `json:"shell,omitempty"`
	Server  string  `json:"server,omitempty"`
	Tool    string  `json:"tool,omitempty"`
	Input   Event   `json:"input,omitzero"`
	Timeout float64 `json:"timeout,omitempty"`
}

func (h hookHandler) isEarshots() bool {
	return h.Name == serverName || h.Server == serverName && h.Tool == HookTool
}

// toolHandler calls the session's own server. If that is missing or older, the CLI shows a notice and goes on.
func toolHandler(h hook, _ string) hookHandler {
	const seconds = 5
	input := h.input
	input.Name = h.event
	input.Session = "${session_id}"
	return hookHandler{Type: "mcp_tool", Server: serverName, Tool: HookTool, Input: input, Timeout: seconds}
}

// hookList keeps earshot's hooks in one of the user's JSON files, after the user's own.
type hookList struct {
	file    string
	hooks   []hook
	handler func(h hook, binary string) hookHandler
}

func (s hookList) change() Change { return Change{What: theHooks, File: s.file} }

func (h hook) path() configfile.Path { return configfile.Path{"hooks", h.event} }

func (s hookList) add(file *configfile.File, chosen choices) error {
	if !chosen.hooks {
		return s.remove(file)
	}
	for _, h := range s.hooks {
		wanted := hookGroup{Matcher: h.matcher, Hooks: []hookHandler{s.handler(h, chosen.binary)}}
		existing, err := h.groupsIn(file)
		if err != nil {
			return err
		}
		if len(existing) == 1 && reflect.DeepEqual(existing[0].hookGroup, wanted) {
			continue
		}
		if err := h.removeFrom(file); err != nil {
			return err
		}
		if err := file.AddItem(h.path(), wanted); err != nil {
			return err
		}
	}
	return nil
}

func (s hookList) remove(file *configfile.File) error {
	for _, h := range slices.Backward(s.hooks) {
		if err := h.removeFrom(file); err != nil {
			return err
		}
	}
	return nil
}

// installed reports whether the file has every hook.
func (s hookList) installed() bool {
	file, err := configfile.Load(s.file)
	if err != nil {
		return false
	}
	return !slices.ContainsFunc(s.hooks, func(h hook) bool {
		groups, _ := h.groupsIn(file) // the CLI reports a bad file itself
		return len(groups) == 0
	})
}

// A foundGroup is one of earshot's groups in a file.
type foundGroup struct {
	hookGroup
	index   int
	written json.RawMessage
}

func (h hook) groupsIn(file *configfile.File) ([]foundGroup, error) {
	var items []json.RawMessage
	if _, err := file.Get(h.path(), &items); err != nil {
		return nil, err
	}
	var groups []foundGroup
	for i, item := range items {
		found := foundGroup{index: i, written: item}
		_ = json.Unmarshal(item, &found.hookGroup) // the user's own may have any shape
		if len(found.Hooks) == 1 && found.Hooks[0].isEarshots() {
			groups = append(groups, found)
		}
	}
	return groups, nil
}

func (h hook) removeFrom(file *configfile.File) error {
	groups, err := h.groupsIn(file)
	if err != nil {
		return err
	}
	for _, group := range groups {
		if err := file.RemoveItem(h.path(), group.written); err != nil {
			return err
		}
	}
	return nil
}

// missingHooks is what check and health say of a CLI whose hooks are not installed.
func missingHooks(cli string) string {
	return "earshot's hooks are not installed, so nobody sees whether it is working, idle or blocked: run `earshot setup " + cli + "`"
}

// HookProblem says why the hooks of the client with this name do not run, or "" if they should.
func HookProblem(clientName string) string {
	c := byClientName(clientName)
	if c == nil || c.hookProblem == nil {
		return ""
	}
	return c.hookProblem()
}
