package qwen

import (
	"cmp"
	"encoding/json"
	"os"
	"runtime"

	"earshot/cmd/internal/host"
	"earshot/cmd/internal/process"
	"earshot/cmd/internal/setup"
	"earshot/mesh"
)

func hookList() setup.HookList {
	return setup.HookList{File: userSettings(), Handler: handler, Hooks: []setup.Hook{
		{Event: "SessionStart"},
		{Event: "UserPromptSubmit"},
		{Event: "PreToolUse"},
		{Event: "Notification"},
		{Event: "Stop"},
		{Event: "StopFailure"},
	}}
}

func handler(_ setup.Hook, chosen setup.Choices) setup.HookHandler {
	const seconds = 2
	handler := setup.HookHandler{Type: "command", Name: setup.ServerName, Command: setup.HookCommand(chosen.Binary, "qwen"), Timeout: seconds}
	if runtime.GOOS == "windows" {
		handler.Shell = "powershell"
	}
	return handler
}

func hookProblem() string {
	if !hookList().Installed() {
		return setup.MissingHooks("qwen")
	}
	return setup.AllHooksDisabledIn(settingsFiles())
}

func readHook(input *json.Decoder) (host.HookCall, error) {
	var in struct {
		Event        string `json:"hook_event_name"`
		Session      string `json:"session_id"`
		Subagent     string `json:"agent_id"`
		Prompt       string `json:"prompt"`
		LastWords    string `json:"last_assistant_message"`
		Notification string `json:"notification_type"`
		Source       string `json:"source"`
		Error        string `json:"error"`
	}
	err := input.Decode(&in)
	call := host.HookCall{Keys: host.KeysOfCLI(), Event: host.Event{
		Name:     in.Event,
		Session:  in.Session,
		Subagent: in.Subagent,
		Text:     in.Prompt,
		Detail:   cmp.Or(in.Notification, in.Source, in.Error),
	}}
	if in.Event == "Stop" {
		call.Event.Text = in.LastWords
	}
	if in.Event == "StopFailure" { // which runs under a supervisor of its own
		call.Keys = append(call.Keys, host.ProcessID(process.ParentOf(process.ParentOf(os.Getppid()))))
	}
	return call, err
}

func meaningOf(event host.Event) host.Meaning {
	switch {
	case event.Name == "Notification" && event.Detail == "permission_prompt":
		return host.SignOfTurn(mesh.DialogOpened, event)
	case event.Name == "PreToolUse": // which comes after the approval
		return host.SignOfTurn(mesh.Progressed, event)
	case event.Subagent != "":
		return host.Meaning{}
	case event.Name == "SessionStart" && event.Detail == "compact":
		return host.Meaning{Forgot: true, CanTellName: true}
	case event.Name == "SessionStart":
		return host.SessionStarted()
	case event.Name == "UserPromptSubmit" && event.Text == "": // the model is given its tools' results
		meaning := host.ToolEndedMayHint()
		meaning.CanTellName = true
		return meaning
	case event.Name == "UserPromptSubmit":
		return host.Prompted(event.Text)
	case event.Name == "Stop":
		return host.TurnEnded(event.Text)
	case event.Name == "StopFailure":
		return host.TurnFailed(host.StopFailure(event.Detail))
	case host.IsWaitingForInput(event):
		return host.InputAwaited()
	}
	return host.Meaning{}
}
