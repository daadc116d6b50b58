package agent

import (
	"context"
	"testing"
	"time"
)

// No scenario can put an input between a check's start and its outcome.
func TestAPromptDuringACheckOutdatesOnlyAnObstacle(t *testing.T) {
	afterPrompt := func(outcome error) error {
		var a Agent
		now := Time{Wall: time.Now()}
		pass := func(context.Context) error { return nil }
		route := Route{Ring: func(context.Context, string) error { return nil }, Check: pass}
		for _, input := range []Input{Joined{Name: "bob"}, route, Look{}, Sign{Kind: PersonPrompted}, Checked{Err: outcome}} {
			a.Step(now, input)
		}
		return a.check.found
	}
	if found := afterPrompt(nil); found != nil {
		t.Errorf("after a check that passed, senders are told: %v", found)
	}
	if found := afterPrompt(ErrNeedsPerson); found == nil || found.Error() != "its CLI is starting" {
		t.Errorf("the draft that the prompt has sent still counts: %v", found)
	}
}
