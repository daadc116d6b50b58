package board

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"earshot/cmd/internal/render"
	"earshot/mesh"
	"earshot/mesh/view"
	"earshot/tmuxctl"
)

// Of the agents that are offline, those that owe an answer or left within listedFor get rows, up to listedOffline.
const (
	listedFor     = 24 * time.Hour
	listedOffline = 30
)

// A snapshot is all that the board shows. Two are equal if they look the same, and none is changed once made.
type snapshot struct {
	rows []row
	// folded counts the offline agents that have no row.
	folded int
	// waiting is the mail that is unread or an open request, oldest first.
	waiting []letter
	// mail has that, and then the rest, newest first.
	mail   []letter
	banner tmuxctl.Banner
	online int
	paused bool
}

// A row is one agent.
type row struct {
	view.Agent
	// age is for how long it has been in its state.
	age string
	// call says that its mail waits for the person, and debts to whom it owes answers.
	call, debts string
}

// A letter is a message to the person.
type letter struct {
	view.Entry
	waits bool
}

// asks reports whether the person owes a message an answer.
func asks(entry view.Entry) bool { return slices.Contains(entry.OwedBy, mesh.Human) }

type sources struct {
	agents []view.Agent
	needs  view.Needs
	recent []view.Entry
	owedBy func(*view.Agent) []view.OpenRequest
	paused bool
	now    time.Time
}

func newSnapshot(from sources) *snapshot {
	s := &snapshot{paused: from.paused}
	for _, entry := range from.needs.Mail {
		s.waiting = append(s.waiting, letter{Entry: entry, waits: true})
	}
	s.mail = slices.Clone(s.waiting)
	for _, entry := range from.recent {
		if !slices.ContainsFunc(from.needs.Mail, func(e view.Entry) bool { return e.ID == entry.ID }) {
			s.mail = append(s.mail, letter{Entry: entry})
		}
	}
	calling := from.needs.Calling(from.now)
	s.addRows(from, describeCalls(calling.Mail, from.now))
	s.banner.Alert = describeAlert(calling)
	slices.SortStableFunc(s.rows, func(a, b row) int { return cmp.Compare(a.rank(), b.rank()) })
	return s
}

func (s *snapshot) addRows(from sources, calls map[string]string) {
	var working, owed, offline int
	for i := range from.agents {
		agent := &from.agents[i]
		if agent.Name == mesh.Human {
			continue
		}
		owed += agent.Owes
		if agent.Activity == mesh.Working {
			working++
		}
		switch {
		case agent.Online:
			s.online++
		case calls[agent.Name] != "":
		case offline < listedOffline && (agent.Owes > 0 || from.now.Sub(agent.LastSeen) < listedFor):
			offline++
		default:
			s.folded++
			continue
		}
		s.rows = append(s.rows, newRow(*agent, calls[agent.Name], from.owedBy(agent), from.now))
	}
	if working > 0 {
		s.banner.Busy = fmt.Sprintf("%s %d working", tmuxctl.MarkBusy, working)
	}
	if owed > 0 {
		s.banner.Pending = fmt.Sprintf("%s %d owed", tmuxctl.MarkPending, owed)
	}
}

func newRow(agent view.Agent, call string, owed []view.OpenRequest, now time.Time) row {
	r := row{Agent: agent, call: call, age: render.Age(agent.LastSeen, now)}
	if agent.Online {
		r.age = render.Age(agent.ActivitySince, now)
	}
	r.LastSeen = time.Time{} // or each heartbeat would be a change
	if len(owed) > 0 {
		var askers []string
		for _, request := range owed {
			askers = append(askers, request.From)
		}
		r.debts = tmuxctl.MarkPending + " owes " + tally(askers) + " " + render.Age(owed[0].Time, now)
	}
	return r
}

// rank orders the rows. Within one, they keep the roster's order.
func (r row) rank() int {
	switch {
	case r.Activity == mesh.Blocked:
		return 0
	case r.call != "":
		return 1
	case r.Activity == mesh.Working:
		return 2
	case r.Online && r.Owes > 0:
		return 3
	case r.Online:
		return 4
	case r.Owes > 0:
		return 5
	}
	return 6
}

// describeCalls says of each sender that its mail waits, and since when.
func describeCalls(mail []view.Entry, now time.Time) map[string]string {
	calls := map[string]string{}
	for _, entry := range slices.Backward(mail) {
		if calls[entry.From] == "" || asks(entry) {
			calls[entry.From] = render.Call(entry) + " " + render.Age(entry.Time, now)
		}
	}
	return calls
}

func describeAlert(calling view.Needs) string {
	var names []string
	for _, agent := range calling.Blocked {
		names = append(names, agent.Name)
	}
	for _, entry := range calling.Mail {
		names = append(names, entry.From)
	}
	if len(names) == 0 {
		return ""
	}
	verb := "need"
	if len(names) == 1 {
		verb = "needs"
	}
	return render.Fit(fmt.Sprintf("%s %d %s you: %s", tmuxctl.MarkAlert, len(names), verb, tally(names)), 200)
}

// tally lists each name once, as in "ann×2, bob". The person is "you".
func tally(names []string) string {
	counts := map[string]int{}
	var distinct []string
	for _, name := range names {
		if counts[name] == 0 {
			distinct = append(distinct, name)
		}
		counts[name]++
	}
	for i, name := range distinct {
		if name == mesh.Human {
			distinct[i] = "you"
		}
		if counts[name] > 1 {
			distinct[i] += fmt.Sprint("×", counts[name])
		}
	}
	return render.Line(strings.Join(distinct, ", "))
}

func (s *snapshot) foldedNote() string {
	return fmt.Sprintf("%d more offline: `earshot agents --all` lists them", s.folded)
}

func (s *snapshot) headline(p *render.Printer) string {
	needs := p.Bold("Nobody needs you")
	if s.banner.Alert != "" {
		needs = p.Alert(render.Fit(s.banner.Alert, max(p.Width/2, 40)))
	} else if len(s.rows) > 0 && s.rows[0].Activity == mesh.Blocked {
		needs = p.Warn(render.Line(s.rows[0].Name) + " is on a dialog")
	}
	paused := ""
	if s.paused {
		paused = "all bells paused"
	}
	return render.Join("  ", needs, p.Warn(paused), p.Good(s.banner.Busy), p.Warn(s.banner.Pending), p.Dim(fmt.Sprintf("%d online", s.online)))
}
