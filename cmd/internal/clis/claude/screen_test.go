package claude

import (
	"strings"
	"testing"

	"earshot/mesh"
)

func TestTheScreenTellsATurnFromASubagentsWork(t *testing.T) {
	const (
		prompt    = "\n      ◐ medium\n────\n❯ draft\n────\n  ⏸ manual mode on\n"
		subagents = prompt + "  ● main\n  ◯ general-purpose  tests"
		waiting   = "● Started.\n✻ Waiting for 1 background agent to finish"
	)
	for screen, want := range map[string]mesh.Activity{
		"────\n Bash command\n Do you want to proceed?\n ❯ 1. Yes\n   2. No": mesh.Blocked,
		"❯ 1. Paint" + prompt: mesh.Working,
		"":                    mesh.Working,
		waiting + prompt:      mesh.Working,
		waiting + subagents:   mesh.Idle,
		"∷ Interrupted · What should Claude do instead?" + subagents:                 mesh.Idle,
		"  ⎿  $ make\n  ⎿  Interrupted · What should Claude do instead?" + subagents: mesh.Idle,
		"  ⎿  Interrupted · \n✶ Reticulating… (4s)\n  ⎿  Tip: plan" + subagents:      mesh.Working,
		waiting + "\n❯ Go on\n● The text streams\n  and goes on" + subagents:         mesh.Working,
		waiting + prompt + "  ◯ main\n  ● general-purpose  tests":                    "",
	} {
		if got := activityWhileBusy(strings.Split(screen, "\n")); got != want {
			t.Errorf("%q means %q, want %q", screen, got, want)
		}
	}
}
