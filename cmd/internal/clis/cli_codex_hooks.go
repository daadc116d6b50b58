package clis

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"earshot/cmd/internal/configfile"
	"earshot/mesh"
)

// codexHookList names only fields that each event always has, since a missing one fails the hook.
func codexHookList(file string) hookList {
	return hookList{file: file, handler: toolHandler, hooks: []hook{
		{event: "SessionStart", input: Event{Detail: "${source}"}},
		{event: "UserPromptSubmit", input: Event{Text: "${prompt}"}},
		{event: "PreToolUse", matcher: "request_user_input"},
		{event: "PermissionRequest"},
		{event: "PostToolUse"},
		{event: "Stop", input: Event{Text: "${last_assistant_message}"}},
		{event: "Interrupt", longest: 3},
	}}
}

// Codex reads hooks from two files in its folder, and warns at every start if both have some.
const (
	codexHooksName  = "hooks.json"
	codexConfigName = "config.toml"
)

// codexHooks returns the hooks in the file that has them now.
func codexHooks() hookList {
	if hasEarshots, _ := whoseCodexHooks(codexConfig()); hasEarshots {
		return codexHookList(codexConfig())
	}
	return codexHookList(filepath.Join(codexDir(), codexHooksName))
}

func whoseCodexHooks(name string) (earshots, users bool) {
	file, err := configfile.Load(name)
	if err != nil {
		return false, false
	}
	for _, placed := range codexHooksIn(file) {
		earshots = earshots || placed.isEarshots
		users = users || !placed.isEarshots
	}
	return earshots, users
}

// codexHooksStep keeps the hooks in the file that has the user's own, and every review with the hook that it is about.
type codexHooksStep struct {
	hookList
	// other is the file that is to have none of earshot's.
	other string
}

func newCodexHooksStep() codexHooksStep {
	here, there := codexHooksName, codexConfigName
	if codexHooks().file == codexConfig() {
		here, there = there, here
	}
	_, usersAreHere := whoseCodexHooks(filepath.Join(codexDir(), here))
	_, usersAreThere := whoseCodexHooks(filepath.Join(codexDir(), there))
	wouldLoseThem := func(folder string) bool { return sharesWithCodex(folder, here) && !sharesWithCodex(folder, there) }
	if usersAreThere && !usersAreHere && !slices.ContainsFunc(codexFolders(), wouldLoseThem) {
		here, there = there, here
	}
	return codexHooksStep{hookList: codexHookList(filepath.Join(codexDir(), here)), other: there}
}

// sharesWithCodex reports whether an account's file is the same as this account's.
func sharesWithCodex(folder, name string) bool {
	return configfile.Same(filepath.Join(folder, name), filepath.Join(codexDir(), name))
}

func (s codexHooksStep) add(file *configfile.File, chosen choices) error {
	if err := s.hookList.add(file, chosen); err != nil {
		return err
	}
	return s.finish(chosen)
}

func (s codexHooksStep) remove(file *configfile.File, chosen choices) error {
	if err := s.hookList.remove(file, chosen); err != nil {
		return err
	}
	return s.finish(chosen)
}

// finish clears the other file of each account that reads this one, or its hooks would run twice.
func (s codexHooksStep) finish(chosen choices) error {
	folders := codexFolders()
	for _, folder := range folders {
		name := filepath.Join(folder, s.other)
		if hasEarshots, _ := whoseCodexHooks(name); !hasEarshots || !sharesWithCodex(folder, filepath.Base(s.file)) {
			continue
		}
		file, err := chosen.Load(name)
		if err != nil {
			return err
		}
		if err := s.hookList.remove(file, chosen); err != nil {
			return err
		}
	}
	return moveCodexReviews(&chosen.Batch, folders)
}

func (codexHooksStep) traceIn(*configfile.File) trace {
	if hasEarshots, _ := whoseCodexHooks(codexHooks().file); hasEarshots {
		return withHooks
	}
	return noTrace
}

const codexAsksAboutHooks = `its next start says "Hooks need review". Until you trust earshot's, there or in /hooks, ` +
	"it has no name and cannot be woken before its first earshot call"

func codexHookProblem() string {
	hooks := codexHooks()
	if !hooks.installed() {
		return missingHooks("codex")
	}
	if content, _ := os.ReadFile(hooks.file); hooks.file != codexConfig() && !json.Valid(content) {
		return hooks.file + " has a byte order mark, a comment or a trailing comma, so Codex runs none of its hooks: take that out"
	}
	if setting := codexHooksTurnedOff(); setting != "" {
		return setting + ", so it has no name and cannot be woken before its first earshot call, and nobody sees whether it is working"
	}
	return codexReviewProblem()
}

// codexMeaning need not tell a subagent's events apart, since those go to its own server.
func codexMeaning(event Event) Meaning {
	switch event.Name {
	case "SessionStart": // which waits for the next prompt
		return Meaning{Forgot: true, CanTellName: event.Detail == "compact"}
	case "UserPromptSubmit":
		return codexPrompted(event.Text)
	case "PreToolUse", "PermissionRequest":
		return signOf(mesh.DialogOpened)
	case "PostToolUse":
		return toolEndedMayHint()
	case "Stop":
		return turnEnded(event.Text)
	case "Interrupt":
		return signOf(mesh.TurnInterrupted)
	}
	return Meaning{}
}

func codexPrompted(prompt string) Meaning {
	if name := greetedIn(prompt); name != "" {
		meaning := sessionStarted()
		meaning.NameFromRun = name
		return meaning
	}
	meaning := prompted(prompt)
	meaning.MayDropBell = true
	return meaning
}
