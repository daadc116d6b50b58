package codex

import (
	"strings"
	"testing"

	"earshot/cmd/internal/host"
	"earshot/mesh"
)

func TestTheTerminalSaysWhatCodexIsDoing(t *testing.T) {
	const failed = "› Fix the logo\n\n■ You've hit your usage limit. Try\nagain later.\n\n› \n  mock default"
	for _, c := range []struct {
		title, screen string
		want          mesh.Activity
	}{
		{"", "", ""},
		{"⠼ Fix the logo | shop", failed, mesh.Working},
		{"[ ! ] Action Required | shop", "", mesh.Blocked},
		{"[ . ] Action Required | shop", "", mesh.Blocked},
		{"Fix the logo | shop", failed, mesh.Idle},
		{"Action Required | shop", failed, mesh.Idle},
		// In a side chat, or without animations, the title stands still during a turn.
		{"shop", "› Fix the logo\n\n• Working (7s)\n\n› ", ""},
		{"shop", "■ An earlier error\n\n› Try again\n\n› ", ""},
		{"shop", "• A list:\n  ■ one\n\n› ", ""},
	} {
		if got := activityOf(host.Screen{Title: c.title, Lines: strings.Split(c.screen, "\n")}); got != c.want {
			t.Errorf("%q over %q means %q, want %q", c.title, c.screen, got, c.want)
		}
	}
}
