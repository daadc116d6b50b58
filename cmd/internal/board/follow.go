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
	// These two are read again after any event.
	recent []view.Entry
	owed   map[string][]view.OpenRequest
	// rung holds the calls that the bell has rung for.
	rung map[call]bool
}

// A call is one reason for an alert: a message's id, or a blocked agent's name and since when.
type call struct {
	what  string
	since int64
}

func newFollower(m *mesh.Mesh) (*follower, error) {
	monitor, err := m.View().Monitor("")
	if err != nil {
		return nil, err
	}
	f := &follower{mesh: m, monitor: monitor}
	f.reread()
	old := monitor.Needs().Calling(time.Now())
	old.Mail = slices.DeleteFunc(old.Mail, func(e view.Entry) bool { return time.Since(e.Time) < freshCall })
	f.noteCalls(old)
	return f, nil
}

// run sends the program each new snapshot and the terminal's bell, until ctx ends.
func (f *follower) run(ctx context.Context, program *tea.Program, window *Window) error {
	var shown *snapshot
	var announced tmuxctl.Banner
	for {
		now := f.snapshot()
		if !reflect.DeepEqual(now, shown) {
			program.Send(now)
			// A pane that is started again has its last banner still.
			if window != nil && (shown == nil || now.banner != announced) {
				window.Announce(now.banner)
				announced = now.banner
			}
			shown = now
		}
		if f.noteCalls(f.monitor.Needs().Calling(time.Now())) {
			program.Send(bell{})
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
	f.owed = map[string][]view.OpenRequest{}
}

func (f *follower) owedBy(agent *view.Agent) []view.OpenRequest {
	if len(f.owed[agent.Name]) != agent.Owes { // a request lapses without an event
		f.owed[agent.Name], _ = f.mesh.View().Owed(agent.Name)
	}
	return f.owed[agent.Name]
}

// noteCalls reports whether any of the calls is new.
func (f *follower) noteCalls(calling view.Needs) (isNew bool) {
	calls := map[call]bool{}
	for _, entry := range calling.Mail {
		calls[call{what: entry.ID}] = true
	}
	for _, agent := range calling.Blocked {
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
		owedBy: f.owedBy,
		paused: f.mesh.Paused(),
		now:    time.Now(),
	})
}
