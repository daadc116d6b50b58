package gemini

import (
	"encoding/json"
	"slices"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/control"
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
	Folder       string `json:"cwd"`
	// Details describe a dialog.
	Details control.Arguments `json:"details"`
}

func readHook(input *json.Decoder) (host.HookCall, error) {
	var in hookInput
	err := input.Decode(&in)
	event := host.Event{Name: in.Event, Session: in.Session, Text: in.Prompt, Detail: in.Notification}
	if in.Event == "AfterAgent" {
		event.Text = in.Response
	}
	if in.Details != nil {
		delete(in.Details, "originalContent") // the diff is enough
		delete(in.Details, "newContent")
		event.Input = cli.JSONText(in.Details)
		event.Folder = in.Folder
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
		return host.DialogOnlyShown("Gemini CLI", dialogOf(event))
	case event.Name == "AfterTool":
		return host.ToolEndedMayHint()
	case event.Name == "AfterAgent" && event.Text == "[no response text]":
		return host.SignOf(mesh.TurnFailed)
	case event.Name == "AfterAgent":
		return host.TurnEnded(event.Text)
	}
	return host.Meaning{}
}

func dialogOf(event host.Event) control.Dialog {
	d := control.Dialog{Kind: control.KindTool, Folder: event.Folder}
	var details control.Arguments
	_ = json.Unmarshal([]byte(event.Input), &details) // without any, only the terminal tells
	details.Take("type", &d.Tool)
	var path, diff string
	switch {
	case details.Take("command", &d.Content):
		d.Kind = control.KindCommand
		d.Folder = "" // the model may have chosen another, which the hook does not tell
	case details.Take("filePath", &path) && details.Take("fileDiff", &diff):
		d.Kind = control.KindDiff
		d.Content = control.FileDiff(path, diff)
	default:
		details.Take("title", &d.Content)
	}
	d.Details = details.Details("title", "rootCommand", "fileName")
	return d
}
