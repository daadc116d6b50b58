package clis

import (
	"cmp"
	"encoding/json"
	"os"
	"runtime"

	"earshot/cmd/internal/process"
	"earshot/mesh"
)

func qwenHooks() hookList {
	return hookList{file: qwenSettings(), handler: qwenHandler, hooks: []hook{
		{event: "SessionStart"},
		{event: "UserPromptSubmit"},
		{event: "PreToolUse"},
		{event: "Notification"},
		{event: "Stop"},
		{event: "StopFailure"},
	}}
}

func qwenHandler(_ hook, chosen choices) hookHandler {
	const seconds = 2
	handler := hookHandler{Type: "command", Name: serverName, Command: hookCommand(chosen.binary, "qwen"), Timeout: seconds}
	if runtime.GOOS == "windows" {
		handler.Shell = "powershell"
	}
	return handler
}

func qwenHookProblem() string {
	if !qwenHooks().installed() {
		return missingHooks("qwen")
	}
	return allHooksDisabledIn(qwenSettingsFiles())
}

func readQwenHook(input *json.Decoder) (hookCall, error) {
	var in struct {
		Event        string `json:"hook_event_name"`
		Session      string `json:"session_id"`
		Subagent     string `json:"agent_id"`
		Prompt       string `json:"prompt"`
		LastWords    string `json:"last_assistant_message"`
		Notification string `json:"notification_type"`
		Source       string `json:"source"`
	}
	err := input.Decode(&in)
	call := hookCall{keys: cliOfHook(), event: Event{
		Name:     in.Event,
		Session:  in.Session,
		Subagent: in.Subagent,
		Text:     in.Prompt,
		Detail:   cmp.Or(in.Notification, in.Source),
	}}
	if in.Event == "Stop" {
		call.event.Text = in.LastWords
	}
	if in.Event == "StopFailure" { // which runs under a supervisor of its own
		call.keys = append(call.keys, processID(process.ParentOf(process.ParentOf(os.Getppid()))))
	}
	return call, err
}

func qwenMeaning(event Event) Meaning {
	switch {
	case event.Name == "Notification" && event.Detail == "permission_prompt":
		return signOfTurn(mesh.DialogOpened, event)
	case event.Name == "PreToolUse": // which comes after the approval
		return signOfTurn(mesh.Progressed, event)
	case event.Subagent != "":
		return Meaning{}
	case event.Name == "SessionStart" && event.Detail == "compact":
		return Meaning{Forgot: true, CanTellName: true}
	case event.Name == "SessionStart":
		return sessionStarted()
	case event.Name == "UserPromptSubmit" && event.Text == "": // the model is given its tools' results
		meaning := toolEndedMayHint()
		meaning.CanTellName = true
		return meaning
	case event.Name == "UserPromptSubmit":
		return prompted(event.Text)
	case event.Name == "Stop":
		return turnEnded(event.Text)
	case event.Name == "StopFailure":
		return signOf(mesh.TurnFailed)
	case isWaitingForInput(event):
		return inputAwaited()
	}
	return Meaning{}
}
