package codex

import (
	"context"
	"strings"
	"time"

	"earshot/cmd/internal/host"
	"earshot/internal/lazy"
	"earshot/mesh"
)

// probe catches an API error and an answered dialog, which fire no hook. It asks the daemon, or else looks at the terminal.
func probe(id string) func(context.Context) mesh.Activity {
	if !underDaemon() {
		return func(ctx context.Context) mesh.Activity { return activityOf(host.ParentScreen(ctx)) }
	}
	return func(ctx context.Context) mesh.Activity {
		ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
		thread, _ := ownDaemon.thread(ctx, id) // without an answer, the activity lapses
		status := thread.Status
		switch {
		case status.Type == "idle", status.Type == "systemError":
			return mesh.Idle
		case !status.isWorking():
			return ""
		case status.isAsking():
			return mesh.Blocked
		}
		return mesh.Working
	}
}

var (
	spinnerTitle = lazy.Regexp(`^\p{Braille} `)
	dialogTitle  = lazy.Regexp(`^\[ . \] Action Required`)
	// entryMark begins a prompt, a step of the model's, or an error.
	entryMark = lazy.Regexp(`(?m)^[›•◦■]`)
)

// activityOf takes no still title for idleness, since a side chat or a setting also
// gives one during a turn. The only end that no hook reports leaves an error above the prompt.
func activityOf(s host.Screen) mesh.Activity {
	marks := strings.Join(entryMark().FindAllString(strings.Join(s.Lines, "\n"), -1), "")
	switch {
	case dialogTitle().MatchString(s.Title):
		return mesh.Blocked
	case spinnerTitle().MatchString(s.Title):
		return mesh.Working
	case strings.HasSuffix(marks, "■›"):
		return mesh.Idle
	}
	return ""
}
