package clis

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"runtime"
	"sync"
	"time"

	"earshot/cmd/internal/clis/internal/process"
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

func qwenHandler(_ hook, binary string) hookHandler {
	const seconds = 2
	handler := hookHandler{Type: "command", Name: serverName, Command: hookCommand(binary, "qwen"), Timeout: seconds}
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
		Text:     cmp.Or(in.Prompt, in.LastWords),
		Detail:   cmp.Or(in.Notification, in.Source),
	}}
	if in.Event == "StopFailure" { // which runs under a supervisor of its own
		call.keys = append(call.keys, processID(process.ParentOf(process.ParentOf(os.Getppid()))))
	}
	return call, err
}

// qwenTurnBegan is no event of Qwen Code's: see qwenTurnState.
const qwenTurnBegan = "TurnBegan"

func qwenMeaning(event Event) Meaning {
	switch {
	case event.Name == "Notification" && event.Detail == "permission_prompt":
		return signOf(mesh.DialogOpened)
	case event.Name == "PreToolUse": // which comes after the approval
		return signOf(mesh.Progressed)
	case event.Subagent != "":
		return Meaning{}
	case event.Name == "SessionStart" && event.Detail == "compact":
		return Meaning{Forgot: true, CanTellName: true}
	case event.Name == "SessionStart":
		return sessionStarted()
	case event.Name == qwenTurnBegan:
		return signOf(mesh.OtherwisePrompted)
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
	case isQwenWaiting(event):
		return signOf(mesh.TurnInterrupted)
	}
	return Meaning{}
}

func isQwenWaiting(event Event) bool {
	return event.Name == "Notification" && event.Detail == "idle_prompt"
}

// qwenTurnState makes up for two gaps in the hooks. None fires when a bell starts a turn.
// And the only sign of Esc is that Qwen Code waits for input, as it does after every turn.
type qwenTurnState struct {
	mu      sync.Mutex
	running bool
	signAt  time.Time
}

// qwenTurn is that of this server's session.
var qwenTurn qwenTurnState

// isRunning gives up on a silent turn, so that lost hooks cannot hold a bell for ever.
func (t *qwenTurnState) isRunning() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.running && time.Since(t.signAt) < 10*time.Minute
}

func (t *qwenTurnState) following(source EventSource) EventSource {
	return func(ctx context.Context, answer func(Event) Answer) error {
		return source(ctx, func(event Event) Answer {
			var last Answer
			for _, e := range t.fillIn(event) {
				last = answer(e)
			}
			return last
		})
	}
}

// fillIn returns the events that one stands for.
func (t *qwenTurnState) fillIn(event Event) []Event {
	signs := qwenMeaning(event).Signs
	if len(signs) == 0 {
		return []Event{event}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	wasRunning := t.running
	// A subagent can work in the background of an idle session. A failure and the wait after it come in any order.
	if !wasRunning && (event.Subagent != "" || isQwenWaiting(event)) {
		return nil
	}
	kind := signs[0].Kind
	t.signAt = time.Now()
	t.running = kind != mesh.SessionStarted && kind != mesh.TurnEnded && kind != mesh.TurnFailed && kind != mesh.TurnInterrupted
	if wasRunning || kind == mesh.SessionStarted || kind == mesh.PersonPrompted || kind == mesh.OtherwisePrompted {
		return []Event{event}
	}
	return []Event{{Name: qwenTurnBegan, Session: event.Session}, event}
}
