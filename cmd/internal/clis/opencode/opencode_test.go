package opencode

import (
	"strings"
	"testing"
)

func TestAnOptionsValueIsNoSubcommand(t *testing.T) {
	for args, want := range map[string]bool{
		"":                          false,
		"--agent debug":             false,
		"--agent=debug":             false,
		"shop --prompt run":         false,
		"--worktree github":         false,
		"serve --port 4096":         false,
		"debug config":              true,
		"--agent debug run hello":   true,
		"--log-level INFO mcp list": true,
	} {
		if got := isErrand(strings.Fields(args)); got != want {
			t.Errorf("isErrand(%q) = %v", args, got)
		}
	}
}
