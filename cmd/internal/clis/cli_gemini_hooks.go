package clis

import (
	"encoding/json"
	"slices"

	"earshot/cmd/internal/configfile"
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

func geminiHandler(_ hook, binary string) hookHandler {
	const milliseconds = 2000
	return hookHandler{Type: "command", Name: serverName, Command: hookCommand(binary), Timeout: milliseconds}
}

func geminiHookProblem() string {
	if !geminiHooks().installed() {
		return missingHooks("gemini")
	}
	var config struct {
		Enabled  *bool    `json:"enabled"`
		Disabled []string `json:"disabled"`
	}
	_, _ = configfile.Read(geminiSettings(), configfile.Path{"hooksConfig"}, &config) // Gemini reports a bad file itself
	if config.Enabled != nil && !*config.Enabled || slices.Contains(config.Disabled, serverName) {
		return "hooksConfig in " + geminiSettings() + " turns earshot's hooks off, so nobody sees whether it is working, idle or blocked"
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
