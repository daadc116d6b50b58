package clis

import (
	"encoding/json"

	"earshot/cmd/internal/configfile"
	"earshot/mesh"
)

// grokHooks is a file that is empty, and so not there, without hooks.
func grokHooks() ownFile {
	type hooksFile struct {
		Description string                 `json:"description"`
		Hooks       map[string][]hookGroup `json:"hooks"`
	}
	content := func(chosen choices) string {
		if !chosen.hooks {
			return ""
		}
		const seconds = 2
		relay := hookHandler{Type: "command", Command: hookCommand(chosen.binary, "grok"), Timeout: seconds}
		hooks := map[string][]hookGroup{}
		for _, event := range []string{"UserPromptSubmit", "PostToolUse", "Notification", "Stop", "StopFailure", "StopCancelled"} {
			hooks[event] = []hookGroup{{Hooks: []hookHandler{relay}}}
		}
		return indentedJSON(hooksFile{Description: ownFileMark, Hooks: hooks})
	}
	return ownFile{what: theHooks, file: grokPath("hooks", "earshot.json"), content: content, hooksSign: `"hooks"`}
}

func grokHookProblem() string {
	if found, _ := configfile.Read(grokHooks().file, configfile.Path{"hooks"}, new(any)); !found {
		return missingHooks("grok")
	}
	return ""
}

// readGrokHook finds the server by the session's id, since the leader is the parent of all. A subagent has an id of its own.
func readGrokHook(input *json.Decoder) (hookCall, error) {
	var in struct {
		Event        string `json:"hook_event_name"`
		Session      string `json:"sessionId"`
		Prompt       string `json:"prompt"`
		LastWords    string `json:"lastAssistantMessage"`
		Notification string `json:"notificationType"`
	}
	err := input.Decode(&in)
	event := Event{Name: in.Event, Session: in.Session, Text: in.Prompt, Detail: in.Notification}
	if in.Event == "Stop" {
		event.Text = in.LastWords
	}
	return hookCall{event: event, keys: []string{shortID(in.Session)}}, err
}

func grokMeaning(event Event) Meaning {
	switch {
	case event.Name == "UserPromptSubmit": // whose output the model is not shown
		return Meaning{Signs: prompted(event.Text).Signs}
	case event.Name == "PostToolUse":
		meaning := toolEndedMayHint()
		meaning.CanTellName = true
		return meaning
	case event.Name == "Notification" && event.Detail == "permission_prompt":
		return signOf(mesh.DialogOpened)
	case event.Name == "Stop":
		return turnEnded(event.Text)
	case event.Name == "StopFailure":
		return signOf(mesh.TurnFailed)
	case event.Name == "StopCancelled":
		return signOf(mesh.TurnInterrupted)
	case isWaitingForInput(event):
		return inputAwaited()
	}
	return Meaning{}
}
