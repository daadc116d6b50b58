package clis

import (
	"context"
	"strings"

	"earshot/cmd/internal/configfile"
	"earshot/mesh"
)

// claudeHooks has none for a tool call, to which Claude Code would add several milliseconds. The probe stands in.
func claudeHooks() hookList {
	mayBeSubagents := Event{Subagent: "${agent_id}"}
	return hookList{file: claudeSettings(), handler: toolHandler, hooks: []hook{
		// At launch there is no server yet, and the hook would fail visibly.
		{event: "SessionStart", matcher: "clear|compact", input: Event{Detail: "${source}"}},
		{event: "UserPromptSubmit", input: Event{Subagent: "${agent_id}", Text: "${prompt}"}},
		{event: "PermissionRequest", input: mayBeSubagents},
		{event: "Stop", input: Event{Text: "${last_assistant_message}", Detail: "${background_tasks}"}},
		{event: "StopFailure", input: mayBeSubagents},
	}}
}

func claudeHookProblem() string {
	if !claudeHooks().installed() {
		return missingHooks("claude")
	}
	if setting := claudeHooksTurnedOff(); setting != "" {
		return setting + unseenActivity
	}
	return allHooksDisabledIn(claudeSettingsFiles())
}

const unseenActivity = ", so nobody sees whether it is working, idle or blocked"

func allHooksDisabledIn(files []string) string {
	for _, name := range files {
		var off bool
		_, _ = readSetting(name, configfile.Path{"disableAllHooks"}, &off) // the CLI reports a bad file
		if off {
			return name + " sets disableAllHooks" + unseenActivity
		}
	}
	return ""
}

// claudeMeaning gives no hint, since Claude Code's own bell arrives after the current tool call.
func claudeMeaning(event Event) Meaning {
	if event.Name == "PermissionRequest" {
		// The dialog before it may have closed unseen, and this one's time starts now.
		return Meaning{Signs: []mesh.Sign{{Kind: mesh.Progressed}, {Kind: mesh.DialogOpened}}}
	}
	if event.Subagent != "" {
		return Meaning{}
	}
	switch event.Name {
	case "SessionStart":
		if event.Detail == "compact" { // which can come in the middle of a turn
			return Meaning{Forgot: true, CanTellName: true}
		}
		return sessionStarted()
	case "UserPromptSubmit":
		return claudePrompted(event.Text)
	case "Stop":
		return claudeStopped(event)
	case "StopFailure":
		return signOf(mesh.TurnFailed)
	}
	return Meaning{}
}

func claudePrompted(prompt string) Meaning {
	if strings.HasPrefix(strings.TrimSpace(prompt), "<task-notification>") {
		return signOf(mesh.OtherwisePrompted)
	}
	return prompted(prompt)
}

// claudeStopped takes all subagents and shell commands that still run for one task. Each one's end starts a turn.
func claudeStopped(event Event) Meaning {
	background := mesh.Sign{Kind: mesh.BackgroundBegan}
	if event.Detail == "" || event.Detail == "[]" {
		background.Kind = mesh.BackgroundEnded
	}
	return Meaning{Signs: append([]mesh.Sign{background}, turnEnded(event.Text).Signs...)}
}

// probeClaude catches Esc, a closed dialog and a turn that goes on after its Stop, which fire no hook.
func probeClaude(context.Context) mesh.Activity {
	switch readClaudeRecord().Status {
	case "idle":
		return mesh.Idle
	case "busy":
		return mesh.Working
	case "waiting":
		return mesh.Blocked
	}
	return ""
}
