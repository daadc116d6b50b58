package board

import (
	"cmp"
	"fmt"
	"math"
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
	stalls []stall
	// waiting is the mail that is unread or an open request, oldest first.
	waiting []letter
	// mail has that, and then the rest, newest first.
	mail   []letter
	banner tmuxctl.Banner
	// newlyBlocked names those whose dialog is too young for the banner.
	newlyBlocked []string
	online       int
	paused       bool
}

// A row is one agent.
type row struct {
	view.Agent
	jobs
	// job is the request that it works on, or else the oldest that it owes.
	job view.OpenRequest
	// age is for how long it has been in its state, and call why the person is needed, unless that state says it.
	age, call string
	// jobAges has those of owed and, last, of the failure.
	jobAges []string
}

// jobs is what an agent's log says of its work.
type jobs struct {
	owed []view.OpenRequest
	// failure is its last answer, if that says that the job failed.
	failure *mesh.Message
}

// A stall has its age, so that snapshots differ when that does.
type stall struct {
	view.Stall
	age string
}

func (s stall) choice() choice { return choice{agent: s.StuckAt(s.Waits[0]), stall: s.ID} }

func (s stall) describe() string { return render.Line(s.Text) + " (" + s.age + ")" }

type sources struct {
	agents []view.Agent
	needs  view.Needs
	recent []view.Entry
	jobsOf func(*view.Agent) jobs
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
	for _, found := range from.needs.Stalls {
		s.stalls = append(s.stalls, stall{Stall: found, age: render.Age(found.Since, from.now)})
	}
	calling := from.needs.Calling(from.now)
	s.addRows(from, describeCalls(calling, from.now))
	s.banner.Alert = describeAlert(calling)
	slices.SortStableFunc(s.rows, compareRows)
	for _, r := range s.rows {
		if r.IsOnDialog() && !slices.ContainsFunc(calling.Blocked, func(a view.Agent) bool { return a.Name == r.Name }) {
			s.newlyBlocked = append(s.newlyBlocked, render.Line(r.Name))
		}
	}
	return s
}

func (s *snapshot) addRows(from sources, calls map[string]string) {
	var working, owed, overdue, offline int
	for i := range from.agents {
		agent := &from.agents[i]
		if local, _, _ := strings.Cut(agent.Name, "@"); agent.Name == mesh.Human || local == mesh.Script {
			continue
		}
		owed += agent.Owes
		if agent.Activity == mesh.Working {
			working++
		}
		switch {
		case agent.Online:
			s.online++
		case calls[agent.Name] != "", agent.IsStarting:
		case offline < listedOffline && (agent.Owes > 0 || from.now.Sub(agent.LastSeen) < listedFor):
			offline++
		default:
			s.folded++
			continue
		}
		r := newRow(*agent, calls[agent.Name], from.jobsOf(agent), from.now)
		overdue += r.overdue()
		s.rows = append(s.rows, r)
	}
	if working > 0 {
		s.banner.Busy = fmt.Sprintf("%s %d working", tmuxctl.MarkBusy, working)
	}
	if owed > 0 {
		s.banner.Pending = fmt.Sprintf("%s %d owed", tmuxctl.MarkPending, owed)
	}
	if overdue > 0 {
		s.banner.Pending += fmt.Sprintf(", %d overdue", overdue)
	}
}

func newRow(agent view.Agent, call string, work jobs, now time.Time) row {
	r := row{Agent: agent, jobs: work, call: call, age: render.Age(agent.LastSeen, now)}
	if agent.Online || agent.IsStarting {
		r.age = render.Age(agent.ActivitySince, now)
	}
	r.LastSeen = time.Time{} // or each heartbeat would be a change
	job, isAtWork := view.WorkingOn(r.owed)
	if !isAtWork && len(r.owed) > 0 {
		job = r.owed[0]
	}
	r.job = job
	for _, request := range r.owed {
		r.jobAges = append(r.jobAges, render.Age(request.Time, now))
	}
	if r.failure != nil && now.Sub(r.failure.Time) >= listedFor {
		r.failure = nil
	}
	if r.failure != nil {
		r.jobAges = append(r.jobAges, render.Age(r.failure.Time, now))
	}
	return r
}

func (r row) overdue() (count int) {
	for _, request := range r.owed {
		if request.Overdue {
			count++
		}
	}
	return count
}

// isStuck reports whether a dialog, or a limit with work to do, holds it up.
func (r row) isStuck() bool {
	return r.IsOnDialog() || r.IsHeldUpByLimit()
}

// compareRows puts the oldest dialog first, so that a new one does not take the place of one that is being read.
func compareRows(a, b row) int {
	if a.IsOnDialog() && b.IsOnDialog() {
		return a.ActivitySince.Compare(b.ActivitySince)
	}
	return cmp.Compare(a.rank(), b.rank())
}

// rank orders the rows. Within one, they keep the roster's order.
func (r row) rank() int {
	switch {
	case r.IsOnDialog():
		return 0
	case r.call != "", r.isStuck():
		return 1
	case r.overdue() > 0:
		return 2
	case r.Activity == mesh.Working:
		return 3
	case r.Online && r.Owes > 0:
		return 4
	case r.Online, r.IsStarting:
		return 5
	case r.Owes > 0:
		return 6
	}
	return 7
}

// describeCalls says of each agent that its mail waits, or that it is waited for in vain, and since when.
func describeCalls(calling view.Needs, now time.Time) map[string]string {
	calls := map[string]string{}
	for _, entry := range slices.Backward(calling.Mail) {
		if calls[entry.From] == "" || asks(entry) {
			calls[entry.From] = render.Call(entry) + " " + render.Age(entry.Time, now)
		}
	}
	for _, stall := range calling.Stalls {
		for _, wait := range stall.Waits {
			name := stall.StuckAt(wait)
			calls[name] = cmp.Or(calls[name], tmuxctl.MarkAlert+" stalled "+render.Age(stall.Since, now))
		}
	}
	return calls
}

func describeAlert(calling view.Needs) string {
	var names []string
	for _, agent := range calling.Blocked {
		if agent.NotUp {
			agent.Name += " (not up)"
		}
		names = append(names, agent.Name)
	}
	for _, entry := range calling.Mail {
		if entry.Failed {
			entry.From += " (failed)"
		}
		names = append(names, entry.From)
	}
	for _, stall := range calling.Stalls {
		names = append(names, stall.StuckAt(stall.Waits[0])+" (stalled)")
	}
	for _, agent := range calling.Limited {
		names = append(names, agent.Name+" (limited)")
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

// headline gives the alert all the room that the counts leave, and at least half.
func (s *snapshot) headline(p *render.Printer) string {
	paused := ""
	if s.paused {
		paused = "all bells paused"
	}
	dialogs := ""
	switch count := len(s.newlyBlocked); {
	case count == 1:
		dialogs = s.newlyBlocked[0] + " is on a dialog"
	case count > 1:
		dialogs = fmt.Sprintf("%d are on a dialog", count)
	}
	counts := []string{p.Warn(paused), p.Good(s.banner.Busy), p.Warn(s.banner.Pending), p.Dim(fmt.Sprintf("%d online", s.online))}
	width := math.MaxInt32
	if p.Width > 0 {
		width = p.Width - len(margin) - 1
	}
	needs := p.Bold("Nobody needs you")
	switch {
	case s.banner.Alert != "":
		needs = p.Alert(fitNames(s.banner.Alert, max(width-render.Width(strings.Join(counts[:3], "  "))-2, width/2)))
		counts = slices.Insert(counts, 1, p.Warn(dialogs))
	case dialogs != "":
		needs = p.Warn(dialogs)
	case len(s.stalls) > 0:
		needs = p.Warn("An old stall still waits")
	}
	return render.FitParts("  ", width, append([]string{needs}, counts...)...)
}

// fitNames shortens a list by whole names.
func fitNames(list string, width int) string {
	const rest = ", …"
	if render.Width(list) <= width {
		return list
	}
	return render.FitParts(", ", width-render.Width(rest), strings.Split(list, ", ")...) + rest
}
