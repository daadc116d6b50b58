package board

import (
	"context"
	"reflect"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"earshot/mesh"
	"earshot/mesh/view"
	"earshot/tmuxctl"
)

const (
	// recentMail is how many of the person's last messages are listed, whether or not they wait.
	recentMail = 20
	// freshCall is the age up to which mail rings on a board that has just started, since it may be what started it.
	freshCall = 10 * time.Second
)

// A follower keeps what the snapshots are made from.
type follower struct {
	mesh    *mesh.Mesh
	monitor *view.Monitor
	// recent is read again after any event.
	recent []view.Entry
	jobs   map[string]*cachedJobs
	// rung holds the calls that the bell has rung for.
	rung map[call]bool
}

type cachedJobs struct {
	jobs
	readAt time.Time
	// isStale says that some log has grown since.
	isStale bool
}

// A call is one reason for an alert: the id of a message or a stall, or an agent's name and since when it is stuck.
type call struct {
	what  string
	since int64
}

func newFollower(m *mesh.Mesh) (*follower, error) {
	monitor, err := m.View().Monitor("")
	if err != nil {
		return nil, err
	}
	f := &follower{mesh: m, monitor: monitor, jobs: map[string]*cachedJobs{}}
	f.reread()
	old := monitor.Needs().Calling(time.Now())
	old.Mail = slices.DeleteFunc(old.Mail, func(e view.Entry) bool { return time.Since(e.Time) < freshCall })
	f.noteCalls(old)
	return f, nil
}

// run sends the program each new snapshot and the terminal's bell, until ctx ends.
func (f *follower) run(ctx context.Context, program *tea.Program, isInWindow bool) error {
	var shown *snapshot
	for {
		now := f.snapshot()
		if !reflect.DeepEqual(now, shown) {
			program.Send(now)
			// A pane that is started again has its last banner still.
			if isInWindow && (shown == nil || now.banner != shown.banner) {
				tmuxctl.SetBanner(ctx, now.banner)
			}
			shown = now
		}
		if f.noteCalls(f.monitor.Needs().Calling(time.Now())) {
			program.Send(tea.RawMsg{Msg: "\a"})
		}
		if !f.monitor.Wait(ctx) {
			return nil
		}
		grown, err := f.monitor.Skip()
		if err != nil {
			return err
		}
		if grown {
			f.reread()
		}
	}
}

func (f *follower) reread() {
	page, _ := f.mesh.View().History(view.Query{Agent: mesh.Human, ReceivedOnly: true, Limit: recentMail}) // `earshot check` names an unreadable log
	f.recent = page.Entries
	for _, cached := range f.jobs {
		cached.isStale = true
	}
}

// jobsOf reads a log once a second at most, unless the count of open requests has changed.
func (f *follower) jobsOf(agent *view.Agent) jobs {
	cached := f.jobs[agent.Name]
	mayDiffer := cached != nil && (cached.isStale || agent.Owes > 0) // a request falls due without an event
	if cached == nil || len(cached.owed) != agent.Owes || mayDiffer && time.Since(cached.readAt) >= time.Second {
		cached = &cachedJobs{readAt: time.Now()}
		cached.owed, _ = f.mesh.View().Owed(agent.Name)
		if agent.Owes == 0 {
			cached.failure = f.mesh.View().LastFailure(agent.Name)
		}
		f.jobs[agent.Name] = cached
	}
	return cached.jobs
}

// noteCalls reports whether any of the calls is new.
func (f *follower) noteCalls(calling view.Needs) (isNew bool) {
	calls := map[call]bool{}
	for _, entry := range calling.Mail {
		calls[call{what: entry.ID}] = true
	}
	for _, stall := range calling.Stalls {
		calls[call{what: stall.ID, since: stall.Since.Unix()}] = true
	}
	for _, agent := range slices.Concat(calling.Blocked, calling.Limited) {
		calls[call{what: agent.Name, since: agent.ActivitySince.Unix()}] = true
	}
	for c := range calls {
		isNew = isNew || !f.rung[c]
	}
	f.rung = calls
	return isNew
}

func (f *follower) snapshot() *snapshot {
	return newSnapshot(sources{
		agents: f.monitor.Agents(),
		needs:  f.monitor.Needs(),
		recent: f.recent,
		jobsOf: f.jobsOf,
		paused: f.mesh.Paused(),
		now:    time.Now(),
	})
}
