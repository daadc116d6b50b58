package mesh

import (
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

// Resume lifts a pause and renews the wake budget, for one agent or, for "",
// everyone. Mail that is still unread then rings, even if it has rung before.
func (m *Mesh) Resume(name string) error {
	name, err := m.pausable(name)
	if err != nil {
		return err
	}
	names := []string{name}
	if name == "" {
		names, err = m.profiles.Names()
	}
	if err != nil {
		return err
	}
	if err := m.renewBells(names); err != nil {
		return err
	}
	return m.profiles.SetPaused(name, false)
}

// LiftGeneralPause is [Mesh.Resume] for everyone but the agents that were paused by name.
func (m *Mesh) LiftGeneralPause() error {
	names, err := m.profiles.Names()
	if err != nil {
		return err
	}
	if err := m.renewBells(names); err != nil {
		return err
	}
	return m.profiles.LiftGeneralPause()
}

// renewBells comes before a pause is lifted, or a bell could ring for that and again for the renewal.
func (m *Mesh) renewBells(names []string) error {
	for _, name := range names {
		if err := m.renewBell(name); err != nil {
			return err
		}
	}
	return nil
}

func (m *Mesh) renewBell(name string) error {
	p := m.profiles.Profile(name)
	hasBell := p.HasOwner() && p.Owner.Wake != ""
	if ident.IsRemote(name) || !hasBell && len(p.Bells) == 0 {
		return nil
	}
	return m.profiles.Update(name, func(p *presence.Profile) error {
		p.RenewBell()
		return nil
	})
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
