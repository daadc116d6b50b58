package gemini

import (
	"encoding/json"
	"slices"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/host"
	"earshot/cmd/internal/setup"
	"earshot/mesh"
)

func hookList() setup.HookList {
	return setup.HookList{File: userSettings(), Handler: handler, Hooks: []setup.Hook{
		{Event: "SessionStart"},
		{Event: "BeforeAgent"},
		{Event: "Notification"},
		{Event: "AfterTool"},
		{Event: "AfterAgent"},
	}}
}

func handler(_ setup.Hook, chosen setup.Choices) setup.HookHandler {
	const milliseconds = 2000
	return setup.HookHandler{Type: "command", Name: setup.ServerName, Command: setup.HookCommand(chosen.Binary), Timeout: milliseconds}
}

func hookProblem() string {
	if !hookList().Installed() {
		return setup.MissingHooks("gemini")
	}
	files := settingsFiles()
	if on, file := cli.Setting[bool](files, "hooksConfig", "enabled"); file != "" && !on {
		return "hooksConfig in " + file + " turns earshot's hooks off" + setup.UnseenActivity
	}
	if disabled, file := cli.Setting[[]string](files, "hooksConfig", "disabled"); slices.Contains(disabled, setup.ServerName) {
		return "hooksConfig in " + file + " turns earshot's hooks off" + setup.UnseenActivity
	}
	return ""
}

// hookInput is the part of a hook's input that the server is told.
type hookInput struct {
	Event        string `json:"hook_event_name"`
	Session      string `json:"session_id"`
	Prompt       string `json:"prompt"`
	Response     string `json:"prompt_response"`
	Notification string `json:"notification_type"`
}

func readHook(input *json.Decoder) (host.HookCall, error) {
	var in hookInput
	err := input.Decode(&in)
	event := host.Event{Name: in.Event, Session: in.Session, Text: in.Prompt, Detail: in.Notification}
	if in.Event == "AfterAgent" {
		event.Text = in.Response
	}
	return host.HookCall{Event: event, Keys: host.KeysOfCLI()}, err
}

// meaningOf cannot tell a subagent's tool calls from its parent's.
func meaningOf(event host.Event) host.Meaning {
	switch {
	case event.Name == "SessionStart":
		return host.SessionStarted()
	case event.Name == "BeforeAgent":
		return host.Prompted(event.Text)
	case event.Name == "Notification" && event.Detail == "ToolPermission":
		return host.SignOf(mesh.DialogOpened)
	case event.Name == "AfterTool":
		return host.ToolEndedMayHint()
	case event.Name == "AfterAgent" && event.Text == "[no response text]":
		return host.SignOf(mesh.TurnFailed)
	case event.Name == "AfterAgent":
		return host.TurnEnded(event.Text)
	}
	return host.Meaning{}
}
