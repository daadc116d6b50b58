package claude

import (
	"slices"
	"strings"

	"earshot/cmd/internal/host"
	"earshot/internal/lazy"
	"earshot/mesh"
)

// ownActivity leaves out the work of subagents in the background, for which the session's record also says busy.
func ownActivity(screen host.Screen) mesh.Activity {
	activity := readRecord().activity()
	if activity != mesh.Working {
		return activity
	}
	return activityWhileBusy(screen.Lines)
}

var (
	// turnEnd is the line that closes a turn, and turnEntry begins a prompt, a step or the spinner.
	turnEnd   = lazy.Regexp(`^✻ Waiting for \d+ background|^\W+Interrupted · `)
	turnEntry = lazy.Regexp(`^\S`)
	choice    = lazy.Regexp(`^ *❯ \d+\. `)
)

// activityWhileBusy reads the screen of a busy session. That lists its subagents below the prompt, if it has any.
func activityWhileBusy(lines []string) mesh.Activity {
	box := len(lines) - 2
	for box >= 0 && (!strings.HasPrefix(lines[box], "─") || !strings.HasPrefix(lines[box+1], "❯")) {
		box--
	}
	lists := func(row string) bool {
		return box >= 0 && slices.ContainsFunc(lines[box:], func(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), row) })
	}
	switch {
	case box < 0 && slices.ContainsFunc(lines, choice().MatchString): // a dialog, which the record shows a moment later
		return mesh.Blocked
	case lists("◯ main"): // a subagent is on screen, and would get the key
		return ""
	case !lists("● main"):
		return mesh.Working
	}
	for _, line := range slices.Backward(lines[:box]) {
		if turnEnd().MatchString(line) {
			return mesh.Idle
		}
		if turnEntry().MatchString(line) {
			break
		}
	}
	return mesh.Working
}
