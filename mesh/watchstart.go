package mesh

import (
	"slices"
	"sync"
	"time"

	"earshot/mesh/internal/agent"
	"earshot/mesh/internal/fault"
	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/presence"
)

// This file is every process's share in the watch: it says that something can fall due, and has a keeper started. watcher.go keeps it.

// A WatchStarter is how a program has [Mesh.KeepWatch] called in a process that outlives it.
type WatchStarter struct {
	// Start must not block.
	Start func()
	// Rank says how fit a process that Start starts would be, and a keeper of a lower rank gives way to it.
	// Where that is no more than toBeat, it may spare itself the exact answer and return toBeat.
	Rank func(toBeat int) int
}

// startEvery gives a keeper time to come up. It is less than the shortest time for which one stays.
const startEvery = 2 * time.Second

// lastStart keeps a flood of requests from starting a flood of processes.
type lastStart struct {
	mu sync.Mutex
	at agent.Time
}

// WantWatch says that something can fall due, such as a [Chore]. Call it after writing that down.
func (m *Mesh) WantWatch() { m.watchOver("") }

// watchOver is [Mesh.WantWatch] for a name that has made a request or is being started.
func (m *Mesh) watchOver(name string) {
	isListed := func(w presence.Watch) bool { return name == "" || slices.Contains(w.Names, name) }
	if w := m.profiles.Watch(); w.Wanted && isListed(w) && !m.lacksKeeper(w) {
		return
	}
	w, err := m.profiles.UpdateWatch(func(w *presence.Watch) {
		w.Wanted = true
		if !isListed(*w) {
			w.Names = append(w.Names, name)
		}
	})
	m.report.Note("asking for the watch", err)
	if err == nil && m.lacksKeeper(w) {
		m.startKeeper()
	}
}

// TendWatch starts a keeper if something can fall due and there is none, as after a reboot. A process that stays calls it every few seconds.
func (m *Mesh) TendWatch() {
	if w := m.profiles.Watch(); w.Wanted && m.lacksKeeper(w) {
		m.WantWatch()
	}
}

// stirWatch follows what may let an open request fall due again, after the watch has found that none could.
func (m *Mesh) stirWatch() {
	if len(m.profiles.Watch().Names) > 0 {
		m.WantWatch()
	}
}

// noteAsker is for a request that this process has only seen. An earlier release may have made it, or watch.json may have been deleted.
func (m *Mesh) noteAsker(name string) {
	if !ident.IsRemote(name) && !slices.Contains(m.profiles.Watch().Names, name) {
		m.watchOver(name)
	}
}

func (m *Mesh) lacksKeeper(w presence.Watch) bool {
	starter := m.options.Watch
	return starter != nil && (!w.IsKept(m.now()) || w.Keeper.Rank < starter.Rank(w.Keeper.Rank))
}

func (m *Mesh) startKeeper() {
	m.lastStart.mu.Lock()
	defer m.lastStart.mu.Unlock()
	if now := m.clock(); now.Since(m.lastStart.at) >= startEvery {
		m.lastStart.at = now
		m.options.Watch.Start()
	}
}

// NoteStarted says that the person has started the CLI that [Mesh.Expect] announced. If that has not joined in 30 s, they are called.
func (m *Mesh) NoteStarted(name string) error {
	isStarting := false
	err := m.profiles.Update(name, func(p *presence.Profile) error {
		p.StartedAt = m.now()
		p.StoppedAt = time.Time{}
		p.StartHasCalled = false
		isStarting = p.Expected
		return nil
	})
	if isStarting {
		m.watchOver(name)
	}
	return err
}

// NoteStopped says that the person is about to stop an agent, so that its end calls nobody.
func (m *Mesh) NoteStopped(name string) error {
	if !m.profiles.IsUsed(name) {
		return nil // the folder has been emptied
	}
	defer m.stirWatch() // which ends its stalls
	return m.profiles.Update(name, func(p *presence.Profile) error {
		p.StoppedAt = m.now()
		return nil
	})
}

// Dismiss takes the stall with this id off the person's list. Its requests stay open, and call no more.
// Given the name of an agent that has not come up, or may be blocked, it does the same for that.
func (m *Mesh) Dismiss(id string) error {
	for _, stall := range m.View().Stalls() {
		if stall.ID != id {
			continue
		}
		return m.profiles.UpdateFindings(func(findings *presence.Findings) {
			for _, wait := range stall.Waits {
				findings.Dismissed = append(findings.Dismissed, wait.Part)
			}
		})
	}
	if ident.IsRemote(id) {
		return fault.Refuse("%s runs on another machine, so nothing was dismissed: go on with it there", fault.Quote(id))
	}
	if !ident.IsSpelled(id) || !m.profiles.Profile(id).IsStarting(m.now()) && !m.reach(id).Report.Unsure {
		return fault.Refuse("%s does not need you any more, so nothing was dismissed", fault.Quote(id))
	}
	defer m.stirWatch()
	return m.profiles.Update(id, func(p *presence.Profile) error {
		if p.IsStarting(m.now()) {
			p.StartedAt = time.Time{}
		} else if p.Owner != nil {
			p.DismissedDialog = p.Owner.Since
		}
		return nil
	})
}
