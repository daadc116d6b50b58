package clis

import (
	"context"
	"sync"
	"time"

	"earshot/mesh"
)

// turnBegan is the event that a turnTracker adds.
const turnBegan = "TurnBegan"

func isWaitingForInput(event Event) bool {
	return event.Name == "Notification" && event.Detail == "idle_prompt"
}

// A turnTracker knows from a CLI's hooks whether a turn runs, and makes up for two gaps in them. Some turns
// begin without a hook, such as a bell's in Qwen Code. And some end only with the wait for input that follows every turn.
type turnTracker struct {
	meaning func(Event) Meaning

	mu      sync.Mutex
	running bool
	signAt  time.Time
}

// isRunning gives up on a silent turn, so that lost hooks cannot hold a bell for ever.
func (t *turnTracker) isRunning() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.running && time.Since(t.signAt) < 10*time.Minute
}

func (t *turnTracker) following(source EventSource) EventSource {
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
func (t *turnTracker) fillIn(event Event) []Event {
	signs := t.meaning(event).Signs
	if len(signs) == 0 {
		return []Event{event}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	wasRunning := t.running
	// A subagent can work in the background of an idle session. A failure and the wait after it come in any order.
	if !wasRunning && (event.Subagent != "" || isWaitingForInput(event)) {
		return nil
	}
	kind := signs[0].Kind
	t.signAt = time.Now()
	t.running = kind != mesh.SessionStarted && kind != mesh.TurnEnded && kind != mesh.TurnFailed && kind != mesh.TurnInterrupted
	if wasRunning || kind == mesh.SessionStarted || kind == mesh.PersonPrompted || kind == mesh.OtherwisePrompted {
		return []Event{event}
	}
	return []Event{{Name: turnBegan, Session: event.Session}, event}
}
