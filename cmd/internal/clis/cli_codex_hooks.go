package clis

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"earshot/cmd/internal/configfile"
	"earshot/mesh"
)

// codexHooks names only fields that each event always has, since a missing one fails the hook.
func codexHooks() hookList {
	return hookList{file: filepath.Join(codexDir(), "hooks.json"), handler: toolHandler, hooks: []hook{
		{event: "SessionStart", input: Event{Detail: "${source}"}},
		{event: "UserPromptSubmit", input: Event{Text: "${prompt}"}},
		{event: "PreToolUse", matcher: "request_user_input"},
		{event: "PermissionRequest"},
		{event: "PostToolUse"},
		{event: "Stop", input: Event{Text: "${last_assistant_message}"}},
		{event: "Interrupt"},
	}}
}

const codexAsksAboutHooks = `its next start says "Hooks need review". Until you trust earshot's, there or in /hooks, ` +
	"it has no name and cannot be woken before its first earshot call"

func codexHookProblem() string {
	switch {
	case !codexHooks().installed():
		return missingHooks("codex")
	case !codexTrustsHooks():
		return codexAsksAboutHooks
	}
	return ""
}

var wordBoundary = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)

// codexTrustPaths returns where in config.toml Codex records the user's review of each of earshot's hooks.
func codexTrustPaths() []configfile.Path {
	list := codexHooks()
	file, err := configfile.Load(list.file)
	if err != nil {
		return nil
	}
	var paths []configfile.Path
	for _, h := range list.hooks {
		event := strings.ToLower(wordBoundary.ReplaceAllString(h.event, "${1}_$2"))
		groups, _ := h.groupsIn(file) // Codex reports a bad file itself
		for _, group := range groups {
			paths = append(paths, configfile.Path{"hooks", "state", fmt.Sprintf("%s:%s:%d:0", list.file, event, group.index)})
		}
	}
	return paths
}

// codexTrustsHooks only reads the user's answer. Nothing in earshot ever gives it.
func codexTrustsHooks() bool {
	config, err := configfile.Load(codexConfig())
	if err != nil {
		return false
	}
	paths := codexTrustPaths()
	for _, path := range paths {
		var review struct {
			Hash    string `json:"trusted_hash"`
			Enabled *bool  `json:"enabled"`
		}
		_, _ = config.Get(path, &review) // Codex reports a bad file itself
		if review.Hash == "" || review.Enabled != nil && !*review.Enabled {
			return false
		}
	}
	return len(paths) > 0
}

// codexReview takes Codex's record of the user's review out with the hooks that it is about.
type codexReview struct{}

func (codexReview) change() Change {
	return Change{What: "the review of the hooks", File: codexConfig()}
}

func (codexReview) add(*configfile.File, choices) error { return nil }

func (codexReview) remove(file *configfile.File) error {
	paths := codexTrustPaths()
	for _, path := range paths {
		if err := file.Remove(path); err != nil {
			return err
		}
	}
	var others map[string]struct{}
	state := configfile.Path{"hooks", "state"}
	if _, err := file.Get(state, &others); err != nil || len(others) > 0 || len(paths) == 0 {
		return err
	}
	return file.Remove(state)
}

// codexMeaning need not tell a subagent's events apart, since those go to its own server.
func codexMeaning(event Event) Meaning {
	switch event.Name {
	case "SessionStart": // which waits for the next prompt
		return Meaning{Forgot: true, Replaces: event.Detail == "clear", CanTellName: event.Detail == "compact"}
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
