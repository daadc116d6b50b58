package clis

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"earshot/cmd/internal/configfile"
)

// A hook has a CLI report one of its events. Codex asks its user again about a
// hook that has changed, so these hold no logic: that is in the server.
type hook struct {
	event   string
	matcher string
	// input has the placeholders that the CLI fills in, for a hook that calls the tool.
	input Event
	// longest is the timeout that the CLI allows this event at most, if that is less than the usual one.
	longest float64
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

// isEarshots goes by what the handler does, since the server may have any name and the user may add fields.
func (h hookHandler) isEarshots() bool {
	if h.Tool == HookTool {
		return h.Server == serverName || h.Input.Name != "" && h.Input.Session == sessionPlaceholder
	}
	return h.Name == serverName && strings.Contains(h.Command, " hook")
}

const sessionPlaceholder = "${session_id}"

// toolHandler calls the session's own server. If that is missing or older, the CLI shows a notice and goes on.
func toolHandler(h hook, chosen choices) hookHandler {
	const seconds = 5
	input := h.input
	input.Name = h.event
	input.Session = sessionPlaceholder
	return hookHandler{Type: "mcp_tool", Server: chosen.server, Tool: HookTool, Input: input, Timeout: cmp.Or(h.longest, seconds)}
}

// hookList keeps earshot's hooks in one of the user's JSON or TOML files. A hook that is there stays in its place.
type hookList struct {
	file    string
	hooks   []hook
	handler func(h hook, chosen choices) hookHandler
}

func (s hookList) change() Change { return Change{What: theHooks, File: s.file} }

func (h hook) path() configfile.Path { return configfile.Path{"hooks", h.event} }

func (s hookList) add(file *configfile.File, chosen choices) error {
	if !chosen.hooks {
		return s.remove(file, chosen)
	}
	for _, h := range s.hooks {
		if err := h.putIn(file, s.handler(h, chosen)); err != nil {
			return err
		}
	}
	return nil
}

func (h hook) putIn(file *configfile.File, wanted hookHandler) error {
	found, err := h.earshotsIn(file)
	if err != nil {
		return err
	}
	if len(found) == 0 {
		return file.AddItem(h.path(), hookGroup{Matcher: h.matcher, Hooks: []hookHandler{wanted}})
	}
	if err := h.removeFrom(file, found[1:]); err != nil {
		return err
	}
	return h.update(file, found[0], wanted)
}

// update leaves the user's own fields, their timeout if the CLI takes it, and the matcher of a group that has their handlers too.
func (h hook) update(file *configfile.File, old foundHandler, wanted hookHandler) error {
	var errs []error
	group := h.path().Item(old.group)
	handler := group.Child("hooks").Item(old.index)
	setIf := func(differs bool, path configfile.Path, value any) {
		if differs {
			errs = append(errs, file.Set(path, value))
		}
	}
	setIf(old.Command != wanted.Command, handler.Child("command"), wanted.Command)
	setIf(old.Shell != wanted.Shell && wanted.Shell != "", handler.Child("shell"), wanted.Shell)
	setIf(old.Server != wanted.Server, handler.Child("server"), wanted.Server)
	setIf(old.Input != wanted.Input, handler.Child("input"), wanted.Input)
	setIf(h.longest > 0 && old.Timeout > h.longest, handler.Child("timeout"), h.longest)
	setIf(old.isAlone && old.matcher != h.matcher, group.Child("matcher"), h.matcher)
	return errors.Join(errs...)
}

func (s hookList) remove(file *configfile.File, _ choices) error {
	for _, h := range slices.Backward(s.hooks) {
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
func (h hook) removeFrom(file *configfile.File, handlers []foundHandler) error {
	for _, handler := range slices.Backward(handlers) {
		var inGroup []json.RawMessage
		list := h.path().Item(handler.group).Child("hooks")
		_, err := file.Get(list, &inGroup)
		switch {
		case err != nil:
		case len(inGroup) > 1:
			err = file.RemoveAt(list, handler.index)
		default:
			err = file.RemoveAt(h.path(), handler.group)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// installed reports whether the file has every hook.
func (s hookList) installed() bool {
	file, err := configfile.Load(s.file)
	return err == nil && !slices.ContainsFunc(s.hooks, func(h hook) bool { return !h.isIn(file) })
}

// server returns the name of the entry that the hooks call, or "" if they call none.
func (s hookList) server() string {
	file, err := configfile.Load(s.file)
	if err != nil {
		return ""
	}
	found, _ := s.hooks[0].earshotsIn(file) // the CLI reports a bad file itself
	if len(found) == 0 {
		return ""
	}
	return found[0].Server
}

// A foundHandler is a handler in a file, whoever's it is.
type foundHandler struct {
	hookHandler
	written      json.RawMessage
	matcher      string
	group, index int
	isAlone      bool
}

func (h hook) handlersIn(file *configfile.File) ([]foundHandler, error) {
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
			found := foundHandler{written: written, matcher: group.Matcher, group: i, index: j, isAlone: len(group.Hooks) == 1}
			_ = json.Unmarshal(written, &found.hookHandler) // likewise
			handlers = append(handlers, found)
		}
	}
	return handlers, nil
}

func (h hook) earshotsIn(file *configfile.File) ([]foundHandler, error) {
	handlers, err := h.handlersIn(file)
	return slices.DeleteFunc(handlers, func(found foundHandler) bool { return !found.isEarshots() }), err
}

func (h hook) isIn(file *configfile.File) bool {
	found, _ := h.earshotsIn(file) // the CLI reports a bad file itself
	return len(found) > 0
}

// missingHooks is what check and health say of a CLI whose hooks are not installed.
func missingHooks(cli string) string {
	return "earshot's hooks are not installed, so nobody sees whether it is working, idle or blocked: run `earshot setup " + cli + " --hooks`"
}

// HookProblem says why the hooks of the client with this name do not run, or "" if they should.
func HookProblem(clientName string) string {
	c := byClientName(clientName)
	if c == nil || c.hookProblem == nil {
		return ""
	}
	return c.hookProblem()
}
