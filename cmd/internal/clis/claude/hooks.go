package claude

import (
	"context"
	"strings"
	"time"

	"earshot/cmd/internal/host"
	"earshot/cmd/internal/setup"
	"earshot/mesh"
)

// hookList has none for a tool call, to which Claude Code would add several milliseconds. The probe stands in.
func hookList() setup.HookList {
	return setup.HookList{File: userSettings(), Handler: setup.ToolHandler, Hooks: []setup.Hook{
		// At launch there is no server yet, and the hook would fail visibly.
		{Event: "SessionStart", Matcher: "clear|compact", Input: host.Event{Detail: "${source}"}},
		{Event: "UserPromptSubmit", Input: host.Event{Subagent: "${agent_id}", Text: "${prompt}"}},
		{Event: "PermissionRequest", Input: host.Event{Subagent: "${agent_id}", Tool: "${tool_name}", Input: "${tool_input}", Folder: "${cwd}"}, Waits: true},
		{Event: "Stop", Input: host.Event{Text: "${last_assistant_message}", Detail: "${background_tasks}"}},
		{Event: "StopFailure", Input: host.Event{Subagent: "${agent_id}", Text: "${last_assistant_message}", Detail: "${error}"}},
	}}
}

func hookProblem() string {
	if !hookList().Installed() {
		return setup.MissingHooks("claude")
	}
	if setting := hooksTurnedOff(); setting != "" {
		return setting + setup.UnseenActivity
	}
	return setup.AllHooksDisabledIn(settingsFiles())
}

// meaningOf gives no hint, since Claude Code's own bell arrives after the current tool call.
func meaningOf(event host.Event) host.Meaning {
	if event.Name == "PermissionRequest" {
		// The dialog before it may have closed unseen, and this one's time starts now.
		return host.Meaning{Signs: []mesh.Sign{{Kind: mesh.Progressed}, {Kind: mesh.DialogOpened}}}
	}
	if event.Subagent != "" {
		return host.Meaning{}
	}
	switch event.Name {
	case "SessionStart":
		if event.Detail == "compact" { // which can come in the middle of a turn
			return host.Meaning{Forgot: true, CanTellName: true}
		}
		return host.SessionStarted()
	case "UserPromptSubmit":
		return prompted(event.Text)
	case "Stop":
		return stopped(event)
	case "StopFailure":
		return host.TurnFailed(failureOf(event, time.Now()))
	}
	return host.Meaning{}
}

func prompted(prompt string) host.Meaning {
	if strings.HasPrefix(strings.TrimSpace(prompt), "<task-notification>") {
		return host.SignOf(mesh.OtherwisePrompted)
	}
	meaning := host.Prompted(prompt)
	meaning.MayBeLeftOver = strings.HasPrefix(prompt, "[earshot")
	return meaning
}

// stopped takes all subagents and shell commands that still run for one task. Each one's end starts a turn.
func stopped(event host.Event) host.Meaning {
	background := mesh.Sign{Kind: mesh.BackgroundBegan}
	if event.Detail == "" || event.Detail == "[]" {
		background.Kind = mesh.BackgroundEnded
	}
	return host.Meaning{Signs: append([]mesh.Sign{background}, host.TurnEnded(event.Text).Signs...)}
}

// probe catches Esc, a closed dialog, compaction and a turn that goes on after its Stop, which fire no hook.
func probe(context.Context) mesh.Activity { return readRecord().activity() }

func (r sessionRecord) activity() mesh.Activity {
	switch r.Status {
	case "idle", "shell": // the second while a command runs in the background
		return mesh.Idle
	case "busy":
		return mesh.Working
	case "waiting":
		return mesh.Blocked
	}
	return ""
}
