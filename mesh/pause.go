package mesh

import (
	"cmp"
	"time"

	"earshot/mesh/internal/agent"
	"earshot/mesh/internal/fault"
	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/presence"
)

// Paused reports whether all bells are stopped.
func (m *Mesh) Paused() bool { return m.profiles.Pauses().All }

// Pause stops one agent's bell or, for "", everyone's. Mail is kept.
func (m *Mesh) Pause(name string) error {
	name, err := m.pausable(name)
	if err != nil {
		return err
	}
	return m.profiles.SetPaused(name, true)
}

// Resume lifts a pause or a limit, and renews the wake budget, for one agent or, for "",
// everyone. Mail that is still unread then rings, even if it has rung before.
func (m *Mesh) Resume(name string) error {
	name, err := m.pausable(name)
	if err != nil {
		return err
	}
	if err := m.renewBells(name); err != nil {
		return err
	}
	defer m.stirWatch()
	return m.profiles.SetPaused(name, false)
}

// LiftGeneralPause is [Mesh.Resume] for everyone but the agents that were paused by name.
func (m *Mesh) LiftGeneralPause() error {
	if err := m.renewBells(""); err != nil {
		return err
	}
	defer m.stirWatch()
	return m.profiles.LiftGeneralPause()
}

// renewBells gives back the hour's budget of one agent or, for "", of all, and has their unread mail ring again.
// It comes before a pause is lifted, or a bell could ring for that and again for the renewal.
func (m *Mesh) renewBells(only string) error {
	names, err := m.profiles.Names()
	for _, name := range names {
		if only != "" && name != only || ident.IsRemote(name) {
			continue
		}
		if p := m.profiles.Profile(name); p.HasOwner() && (p.Owner.Wake != "" || p.Owner.Activity == Limited) || len(p.Bells) > 0 {
			err = cmp.Or(err, m.profiles.Update(name, renewBell))
		}
	}
	return err
}

func renewBell(p *presence.Profile) error {
	p.Budget = agent.Budget{}
	p.Resumes++
	if p.Owner != nil {
		p.Owner.NextBell = time.Time{}
	}
	return nil
}

// pausable returns the spelling of a name whose bell rings on this machine. It lets "" pass.
func (m *Mesh) pausable(written string) (string, error) {
	if written == "" {
		return "", nil
	}
	name, err := m.Known(Project{}, written)
	if _, machine := ident.Split(name); machine != "" {
		return "", fault.Refuse("the bell of %s rings on %s: pause and resume it there", name, machine)
	}
	return name, err
}
