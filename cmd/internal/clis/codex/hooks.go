package codex

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"earshot/cmd/internal/configfile"
	"earshot/cmd/internal/host"
	"earshot/cmd/internal/setup"
	"earshot/mesh"
)

// hookList names only fields that each event always has, since a missing one fails the hook.
func hookList(file string) setup.HookList {
	return setup.HookList{File: file, Handler: setup.ToolHandler, Hooks: []setup.Hook{
		{Event: "SessionStart", Input: host.Event{Detail: "${source}"}},
		{Event: "UserPromptSubmit", Input: host.Event{Text: "${prompt}"}},
		{Event: "PreToolUse", Matcher: "request_user_input"},
		{Event: "PermissionRequest"},
		{Event: "PostToolUse"},
		{Event: "Stop", Input: host.Event{Text: "${last_assistant_message}"}},
		{Event: "Interrupt", Longest: 3},
	}}
}

// Codex reads hooks from two files in its folder, and warns at every start if both have some.
const (
	hooksName  = "hooks.json"
	configName = "config.toml"
)

// currentHooks returns the hooks in the file that has them now.
func currentHooks() setup.HookList {
	if hasEarshots, _ := whoseHooks(userConfig()); hasEarshots {
		return hookList(userConfig())
	}
	return hookList(filepath.Join(configDir(), hooksName))
}

func whoseHooks(name string) (earshots, users bool) {
	for _, placed := range hooksIn(configfile.Peek(name)) {
		earshots = earshots || placed.isEarshots
		users = users || !placed.isEarshots
	}
	return earshots, users
}

// hooksStep keeps the hooks in the file that has the user's own, and every review with the hook that it is about.
type hooksStep struct {
	setup.HookList
	// other is the file that is to have none of earshot's.
	other string
}

func newHooksStep() hooksStep {
	here, there := hooksName, configName
	if currentHooks().File == userConfig() {
		here, there = there, here
	}
	_, usersAreHere := whoseHooks(filepath.Join(configDir(), here))
	_, usersAreThere := whoseHooks(filepath.Join(configDir(), there))
	wouldLoseThem := func(folder string) bool { return isShared(folder, here) && !isShared(folder, there) }
	if usersAreThere && !usersAreHere && !slices.ContainsFunc(accountFolders(), wouldLoseThem) {
		here, there = there, here
	}
	return hooksStep{HookList: hookList(filepath.Join(configDir(), here)), other: there}
}

// isShared reports whether an account's file is the same as this account's.
func isShared(folder, name string) bool {
	return configfile.Same(filepath.Join(folder, name), filepath.Join(configDir(), name))
}

func (s hooksStep) Add(file *configfile.File, chosen setup.Choices) error {
	if err := s.HookList.Add(file, chosen); err != nil {
		return err
	}
	return s.finish(chosen)
}

func (s hooksStep) Remove(file *configfile.File, chosen setup.Choices) error {
	if err := s.HookList.Remove(file, chosen); err != nil {
		return err
	}
	return s.finish(chosen)
}

// finish clears the other file of each account that reads this one, or its hooks would run twice.
func (s hooksStep) finish(chosen setup.Choices) error {
	folders := accountFolders()
	for _, folder := range folders {
		name := filepath.Join(folder, s.other)
		if hasEarshots, _ := whoseHooks(name); !hasEarshots || !isShared(folder, filepath.Base(s.File)) {
			continue
		}
		file, err := chosen.Load(name)
		if err != nil {
			return err
		}
		if err := s.HookList.Remove(file, chosen); err != nil {
			return err
		}
	}
	return moveReviews(&chosen.Batch, folders)
}

func (hooksStep) TraceIn(*configfile.File) setup.Trace {
	if hasEarshots, _ := whoseHooks(currentHooks().File); hasEarshots {
		return setup.WithHooks
	}
	return setup.NoTrace
}

const asksAboutHooks = `its next start says "Hooks need review". Until you trust earshot's, there or in /hooks, ` +
	"it has no name and cannot be woken before its first earshot call"

func hookProblem() string {
	hooks := currentHooks()
	if !hooks.Installed() {
		return setup.MissingHooks("codex")
	}
	if content, _ := os.ReadFile(hooks.File); hooks.File != userConfig() && !json.Valid(content) {
		return hooks.File + " has a byte order mark, a comment or a trailing comma, so Codex runs none of its hooks: take that out"
	}
	if setting := hooksTurnedOff(); setting != "" {
		return setting + ", so it has no name and cannot be woken before its first earshot call, and nobody sees whether it is working"
	}
	return reviewProblem()
}

// meaningOf need not tell a subagent's events apart, since those go to its own server.
func meaningOf(event host.Event) host.Meaning {
	switch event.Name {
	case "SessionStart": // which waits for the next prompt
		return host.Meaning{Forgot: true, CanTellName: event.Detail == "compact"}
	case "UserPromptSubmit":
		return prompted(event.Text)
	case "PreToolUse", "PermissionRequest":
		return host.SignOf(mesh.DialogOpened)
	case "PostToolUse":
		return host.ToolEndedMayHint()
	case "Stop":
		return host.TurnEnded(event.Text)
	case "Interrupt":
		return host.SignOf(mesh.TurnInterrupted)
	}
	return host.Meaning{}
}

func prompted(prompt string) host.Meaning {
	if name := greetedIn(prompt); name != "" {
		meaning := host.SessionStarted()
		meaning.NameFromRun = name
		return meaning
	}
	meaning := host.Prompted(prompt)
	meaning.MayDropBell = true
	return meaning
}
