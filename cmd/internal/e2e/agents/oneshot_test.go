//go:build full && linux

package agents

import (
	"strings"
	"testing"
)

// A sender must not be told that a run which is about to end will wake.
func TestAOneShotRunHasNoBell(t *testing.T) {
	for _, cli := range []string{"claude", "codex", "opencode"} {
		t.Run(cli, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, cli)
			w.Run("setup")
			run := w.Program(w.Bin+"/"+cli, unguarded[cli]...)
			run.Dir = w.project
			run.Stdin = strings.NewReader("seat-once please call health")
			outcome := w.Finish(run)
			if health := (&terminal{world: w, label: "once"}).last().fresh(fromTool); !strings.Contains(health, `"wake":"none"`) || !strings.Contains(health, "No bell") {
				t.Errorf("health said %s\n%+v", health, outcome)
			}
		})
	}
}
