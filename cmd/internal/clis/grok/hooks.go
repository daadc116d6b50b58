package grok

import (
	"cmp"
	"encoding/json"
	"strings"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/configfile"
	"earshot/cmd/internal/host"
	"earshot/cmd/internal/setup"
	"earshot/mesh"
)

// hooksFile is a file that is empty, and so not there, without hooks.
func hooksFile() setup.OwnFile {
	type hooksFile struct {
		Description string                       `json:"description"`
		Hooks       map[string][]setup.HookGroup `json:"hooks"`
	}
	content := func(chosen setup.Choices) string {
		if !chosen.Hooks {
			return ""
		}
		const seconds = 2
		relay := setup.HookHandler{Type: "command", Command: setup.HookCommand(chosen.Binary, "grok"), Timeout: seconds}
		hooks := map[string][]setup.HookGroup{}
		for _, event := range []string{"UserPromptSubmit", "PreToolUse", "PostToolUse", "Notification", "Stop", "StopFailure", "StopCancelled"} {
			hooks[event] = []setup.HookGroup{{Hooks: []setup.HookHandler{relay}}}
		}
		return cli.IndentedJSON(hooksFile{Description: setup.OwnFileMark, Hooks: hooks})
	}
	return setup.OwnFile{What: setup.TheHooks, File: configPath("hooks", "earshot.json"), Content: content, HooksSign: `"hooks"`}
}

func hookProblem() string {
	if found, _ := configfile.Read(hooksFile().File, configfile.Path{"hooks"}, new(any)); !found {
		return setup.MissingHooks("grok")
	}
	return ""
}

// readHook finds the server by the session's id, since the leader is the parent of all. A subagent has an id of its own.
func readHook(input *json.Decoder) (host.HookCall, error) {
	var in struct {
		Event        string `json:"hook_event_name"`
		Session      string `json:"sessionId"`
		Prompt       string `json:"prompt"`
		LastWords    string `json:"lastAssistantMessage"`
		Notification string `json:"notificationType"`
		Error        string `json:"error"`
	}
	err := input.Decode(&in)
	event := host.Event{Name: in.Event, Session: in.Session, Text: in.Prompt, Detail: cmp.Or(in.Notification, in.Error)}
	if in.Event == "Stop" {
		event.Text = in.LastWords
	}
	return host.HookCall{Event: event, Keys: []string{cli.ShortID(in.Session)}}, err
}

// isTyped tells a prompt from Grok's own word that a background task has ended.
func isTyped(event host.Event) bool {
	return event.Name == "UserPromptSubmit" && !strings.HasPrefix(event.Text, "<system-reminder>")
}

func meaningOf(event host.Event) host.Meaning {
	switch {
	case isTyped(event): // whose output the model is not shown
		return host.Meaning{Signs: host.Prompted(event.Text).Signs}
	case event.Name == "UserPromptSubmit":
		return host.SignOf(mesh.OtherwisePrompted)
	case event.Name == "PostToolUse":
		meaning := host.ToolEndedMayHint()
		meaning.CanTellName = true
		return meaning
	case event.Name == "Notification" && event.Detail == "permission_prompt":
		return host.SignOf(mesh.DialogOpened)
	case event.Name == "Stop":
		return host.TurnEnded(event.Text)
	case event.Name == "StopFailure":
		return host.TurnFailed(host.StopFailure(event.Detail))
	case event.Name == "StopCancelled":
		return host.SignOf(mesh.TurnInterrupted)
	case host.IsWaitingForInput(event):
		return host.InputAwaited()
	}
	return host.Meaning{}
}
