//go:build full && linux

package agents

import (
	"strings"
	"testing"
)

// A sender must not be told that a run which is about to end will wake.
func TestAOneShotRunHasNoBell(t *testing.T) {
	t.Parallel()
	for _, cli := range picked() {
		if cli == "gemini" { // which has a bell wherever it has a tmux pane
			continue
		}
		t.Run(cli, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, cli)
			w.setup()
			run := w.Program(w.Bin+"/"+cli, programs[cli].unguarded...)
			run.Dir = w.project
			run.Stdin = strings.NewReader("seat-once please call health")
			outcome := w.Finish(run)
			if health := (&terminal{world: w, label: "once"}).last().fresh(fromTool); !strings.Contains(health, `"wake":"none"`) || !strings.Contains(health, "No bell") {
				t.Errorf("health said %s\n%+v", health, outcome)
			}
		})
	}
}
