package mesh

import (
	"earshot/mesh/internal/fault"
	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/presence"
)

// Forget takes a name off the roster and returns its spelling. Its log stays.
func (m *Mesh) Forget(written string) (string, error) {
	name, err := m.Known(written)
	if err != nil {
		return "", err
	}
	agent, err := m.Agent(name)
	if err != nil {
		return "", err
	}
	err = m.profiles.Update(name, func(p *presence.Profile) error {
		now := m.now()
		switch {
		case p.Owned(now) || p.Waiting(now):
			return fault.RefuseOwned("%s is running: end its session first", name)
		case agent.Unread > 0 && ident.IsRemote(name):
			return fault.Refuse("%s has unread mail (%d), which only its own machine can read: run `earshot link` there", name, agent.Unread)
		case agent.Unread > 0:
			return fault.Refuse("%s has unread mail (%d): read it first, with `earshot messages --as %s`", name, agent.Unread, name)
		}
		*p = presence.Profile{Forgotten: true}
		return nil
	})
	if err != nil {
		return name, err
	}
	return name, m.forgetNaming(name)
}
