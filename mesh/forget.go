package mesh

import (
	"context"

	"earshot/mesh/internal/fault"
	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/presence"
	"earshot/mesh/view"
)

// Forget takes a name off the roster. Its log stays. It refuses a name that is running, or that has
// unread mail, unless force has it mark a local name's mail as read. It returns how many messages it marked.
func (m *Mesh) Forget(written string, force bool) (marked int, err error) {
	name, err := m.Known(Project{}, written)
	if err != nil {
		return 0, err
	}
	if force && !ident.IsRemote(name) {
		marked, err = m.markAllRead(name)
		if err != nil {
			return 0, err
		}
	}
	agent, err := m.View().Agent(name)
	if err != nil {
		return marked, err
	}
	err = m.profiles.Update(name, func(p *presence.Profile) error {
		if err := m.checkForgettable(agent, p); err != nil {
			return err
		}
		*p = presence.Profile{Forgotten: true}
		_ = m.private.Remove(sessionRecords, name) // one that stays no longer fits the profile
		return nil
	})
	if err != nil {
		return marked, err
	}
	return marked, m.forgetNaming(name)
}

func (m *Mesh) checkForgettable(agent view.Agent, p *presence.Profile) error {
	name := agent.Name
	now := m.now()
	switch {
	case p.Owned(now) || p.Waiting(now):
		return fault.RefuseOwned("%s is running: end its session first", name)
	case agent.Unread > 0 && ident.IsRemote(name):
		return fault.Refuse("%s has unread mail (%d), which only its own machine can read: run `earshot link` there", name, agent.Unread)
	case agent.Unread > 0:
		return fault.Refuse("%s has unread mail (%d): read it first, with `earshot messages --as %s`, or add --force to mark it as read", name, agent.Unread, name)
	}
	return nil
}

func (m *Mesh) markAllRead(name string) (int, error) {
	// A session that joins takes this lock too, so none can lose its mail here.
	unlock, err := m.lockFetch(context.Background(), name)
	if err != nil {
		return 0, err
	}
	defer unlock()
	inbox, err := m.mail.Inbox(name)
	if err != nil {
		return 0, err
	}
	defer inbox.Close()
	var ids []string
	for envelope := range inbox.Unread() {
		ids = append(ids, envelope.ID)
	}
	if err := m.checkForgettable(view.Agent{Name: name}, m.profiles.Profile(name)); err != nil {
		return 0, err
	}
	return len(ids), m.mail.MarkRead(name, ids)
}
