package clis

import (
	"encoding/json"
	"slices"

	"earshot/mesh"
)

func geminiHooks() hookList {
	return hookList{file: geminiSettings(), handler: geminiHandler, hooks: []hook{
		{event: "SessionStart"},
		{event: "BeforeAgent"},
		{event: "Notification"},
		{event: "AfterTool"},
		{event: "AfterAgent"},
	}}
}

func geminiHandler(_ hook, chosen choices) hookHandler {
	const milliseconds = 2000
	return hookHandler{Type: "command", Name: serverName, Command: hookCommand(chosen.binary), Timeout: milliseconds}
}

func geminiHookProblem() string {
	if !geminiHooks().installed() {
		return missingHooks("gemini")
	}
	files := geminiSettingsFiles()
	if on, file := setting[bool](files, "hooksConfig", "enabled"); file != "" && !on {
		return "hooksConfig in " + file + " turns earshot's hooks off" + unseenActivity
	}
	if disabled, file := setting[[]string](files, "hooksConfig", "disabled"); slices.Contains(disabled, serverName) {
		return "hooksConfig in " + file + " turns earshot's hooks off" + unseenActivity
	}
	return ""
}

// geminiHookInput is the part of a hook's input that the server is told.
type geminiHookInput struct {
	Event        string `json:"hook_event_name"`
	Session      string `json:"session_id"`
	Prompt       string `json:"prompt"`
	Response     string `json:"prompt_response"`
	Notification string `json:"notification_type"`
}

func readGeminiHook(input *json.Decoder) (hookCall, error) {
	var in geminiHookInput
	err := input.Decode(&in)
	event := Event{Name: in.Event, Session: in.Session, Text: in.Prompt, Detail: in.Notification}
	if in.Event == "AfterAgent" {
		event.Text = in.Response
	}
	return hookCall{event: event, keys: cliOfHook()}, err
}

// geminiMeaning cannot tell a subagent's tool calls from its parent's.
func geminiMeaning(event Event) Meaning {
	switch {
	case event.Name == "SessionStart":
		return sessionStarted()
	case event.Name == "BeforeAgent":
		return prompted(event.Text)
	case event.Name == "Notification" && event.Detail == "ToolPermission":
		return signOf(mesh.DialogOpened)
	case event.Name == "AfterTool":
		return toolEndedMayHint()
	case event.Name == "AfterAgent" && event.Text == "[no response text]":
		return signOf(mesh.TurnFailed)
	case event.Name == "AfterAgent":
		return turnEnded(event.Text)
	}
	return Meaning{}
}
