package main

import (
	"strings"
	"testing"
	"time"

	"earshot/cmd/internal/render"
	"earshot/mesh"
	"earshot/mesh/view"
)

func TestTheRosterFitsEightyColumnsAndCountsTheLongGone(t *testing.T) {
	ago := func(span time.Duration) time.Time { return time.Now().Add(-span) }
	agents := []view.Agent{
		{Name: "claude-billing", CLI: "claude", Online: true, Activity: mesh.Working, ActivitySince: ago(3 * time.Minute), Owes: 2,
			Wake: "claude-inbox", Project: "billing-service", Branch: "feature/retry-failed-invoices", About: "owns the invoices"},
		{Name: "审查", CLI: "opencode", Online: true, Activity: mesh.Blocked, ActivityUnsure: true, ActivitySince: ago(2 * time.Hour), Unread: 1,
			Wake: "none", Project: "shop", Branch: "main", Groups: []string{"qa", "shop"}},
		{Name: "old", Wake: "none", LastSeen: ago(25 * time.Hour), Unread: 1},
		{Name: "older", Wake: "none", LastSeen: ago(250 * time.Hour)},
	}
	const want = `NAME            PRESENCE           UNREAD  OWES  CLI       PROJECT
claude-billing  working 3m         0       2     claude    billing-service:feat…
  owns the invoices
审查            may be blocked 2h  1       -     opencode  shop:main
  no bell · groups: qa

2 agents gone for over a day, 1 with unread mail or open requests
`
	for width := 50; width <= 160; width++ {
		var out strings.Builder
		a := &app{printer: &render.Printer{Width: width}}
		a.writeRecentRoster(&out, agents)
		if width == 80 && !strings.HasPrefix(out.String(), want) {
			t.Errorf("at 80 columns:\n%s", &out)
		}
		for line := range strings.SplitSeq(out.String(), "\n") {
			if render.Width(line) > width {
				t.Fatalf("at %d columns:\n%s", width, &out)
			}
		}
	}
}
