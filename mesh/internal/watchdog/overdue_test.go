package watchdog

import (
	"testing"
	"time"

	"earshot/mesh/internal/agent"
	"earshot/mesh/mail"
)

// The scenarios have the other rules. These would take them hours.
func TestWhichTimeCountsTowardsTheHour(t *testing.T) {
	type story struct {
		now              *agent.Time
		team             *Team
		lead, bob, other *Party
	}
	awaitHelper := func(s story) {
		own := Request{Request: agent.Request{ID: "2", Peer: "helper", Time: s.now.Wall}, From: s.bob, To: s.other}
		s.team.Open = append(s.team.Open, own)
	}
	askLead := func(s story) {
		own := Request{Request: agent.Request{ID: "2", Peer: "lead", Time: s.now.Wall}, From: s.bob, To: s.lead}
		s.team.Open = append(s.team.Open, own)
	}
	closeCircle := func(shift time.Duration) func(story) {
		return func(s story) {
			at := s.now.Wall.Add(shift)
			s.team.Open = append(s.team.Open,
				Request{Request: agent.Request{ID: "2", Peer: "helper", Time: at}, From: s.bob, To: s.other},
				Request{Request: agent.Request{ID: "3", Peer: "lead", Time: at.Add(time.Second)}, From: s.other, To: s.lead})
		}
	}
	for name, c := range map[string]struct {
		// These are done after 30 and after 50 minutes.
		first, second func(story)
		want          time.Duration
	}{
		"all of a silence":   {want: time.Hour},
		"none before a word": {first: func(s story) { s.team.Open[0].LastWord = "progress" }, want: 90 * time.Minute},
		"none of a sleep":    {first: func(s story) { s.now.Wall = s.now.Wall.Add(9 * time.Hour) }, want: time.Hour},
		"none while it awaits a request of its own": {
			first:  awaitHelper,
			second: func(s story) { s.team.Open = s.team.Open[:1] },
			want:   80 * time.Minute,
		},
		"all while it awaits one that is gone": {
			first: func(s story) {
				awaitHelper(s)
				s.other.Reach = agent.Reach{Obstacle: agent.Offline}
			},
			want: time.Hour,
		},
		"all while it awaits its idle asker, which awaits it": {
			first: func(s story) {
				askLead(s)
				s.lead.Report.Activity = agent.Idle
				s.lead.Obstacle = agent.NoBell
			},
			want: time.Hour,
		},
		"none while it awaits its asker, until that is overdue itself": {first: askLead, want: 2 * time.Hour},
		"all while it awaits a circle that this request has closed":    {first: closeCircle(-time.Hour), want: time.Hour},
		"none while it awaits a later circle, until that is overdue":   {first: closeCircle(0), want: 3 * time.Hour},
		"none of a limit": {
			first:  func(s story) { s.bob.Report.Activity = agent.Limited },
			second: func(s story) { s.bob.Report.Activity = agent.Working },
			want:   80 * time.Minute,
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := story{now: &agent.Time{Wall: time.Unix(2e9, 0)}, lead: working("lead"), bob: working("bob"), other: working("helper")}
			s.team = &Team{Open: []Request{{Request: agent.Request{ID: "1", Peer: "bob", Time: s.now.Wall}, From: s.lead, To: s.bob}}}
			changes := map[time.Duration]func(story){30 * time.Minute: c.first, 50 * time.Minute: c.second}
			var watch Watch
			for !hasOverdue(watch.Step(*s.now, *s.team)) && s.now.Steady < 4*time.Hour {
				if change := changes[s.now.Steady]; change != nil {
					change(s)
				}
				s.now.Steady += StepEvery
				s.now.Wall = s.now.Wall.Add(StepEvery)
			}
			if (s.now.Steady - c.want).Abs() > 2*StepEvery {
				t.Errorf("it was overdue after %v, and not %v", s.now.Steady, c.want)
			}
		})
	}
}

func working(name string) *Party {
	report := agent.Report{Doing: agent.Doing{Activity: agent.Working}}
	return &Party{Reach: agent.Reach{Facts: agent.Facts{Name: name, IsOnline: true, Report: report}}}
}

func hasOverdue(outcome Outcome) bool {
	for _, notice := range outcome.Notices {
		if notice.Kind == mail.NoticeOverdue && notice.Request.ID == "1" {
			return true
		}
	}
	return false
}
