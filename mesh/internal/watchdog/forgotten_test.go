package watchdog

import (
	"testing"
	"time"

	"earshot/mesh/internal/agent"
	"earshot/mesh/mail"
)

func TestWhenANewWatchCallsForAnOldRequest(t *testing.T) {
	began := time.Unix(2e9, 0)
	for name, c := range map[string]struct {
		found    mail.Findings
		lastStep time.Time
		calls    bool
	}{
		"after an upgrade":          {lastStep: began.Add(-StepEvery), calls: true},
		"after a keeper that hung":  {lastStep: began.Add(-2 * LongestGap), calls: true},
		"not after a night":         {lastStep: began.Add(-9 * time.Hour)},
		"not after one that rested": {},
		"not for one that was forgotten": {
			found:    mail.Findings{Forgotten: []mail.Part{{Request: "1", Recipient: "bob"}}},
			lastStep: began.Add(-StepEvery),
		},
	} {
		t.Run(name, func(t *testing.T) {
			request := agent.Request{ID: "1", Peer: "bob", Time: began.Add(-25 * time.Hour)}
			lead := &Party{Reach: agent.ReachOf(agent.Facts{Name: "lead", HasJoined: true}, began)}
			bob := &Party{Reach: agent.ReachOf(agent.Facts{Name: "bob", HasJoined: true}, began)}
			team := Team{Open: []Request{{Request: request, From: lead, To: bob}}}
			watch := Resume(c.found, c.lastStep, agent.Time{Wall: began})
			calls := false
			for passed := time.Duration(0); passed < 5*time.Minute; passed += StepEvery {
				outcome := watch.Step(agent.Time{Wall: began.Add(passed), Steady: passed}, team)
				calls = calls || len(outcome.Stalled) > 0
			}
			if calls != c.calls {
				t.Errorf("it called: %v", calls)
			}
		})
	}
}
