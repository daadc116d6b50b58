package mesh

import (
	"context"
	"time"

	"earshot/mesh/internal/fault"
	"earshot/mesh/internal/presence"
)

// A guest uses a name without owning it, as a command does. It has no bell.
type guest struct {
	membership
	// waitingUntil is the end of the wait that this guest last wrote into the
	// profile. Several guests may share a name, and each takes back only its own.
	waitingUntil time.Time
}

func (g *guest) verify() error { return context.Cause(g.ctx) }

func (g *guest) mayConsume() error {
	p := g.mesh.profiles.Profile(g.name)
	if p.Owned(g.mesh.now()) {
		return fault.RefuseOwned("the mail of %q goes to %s: from here you can only peek at it", g.name, p.DescribeOwner())
	}
	return nil
}

// lockMailbox takes a lock in the folder, since guests share no memory.
func (g *guest) lockMailbox(ctx context.Context) (unlock func(), err error) {
	return g.mesh.lockFetch(ctx, g.name)
}

func (m *Mesh) lockFetch(ctx context.Context, name string) (unlock func(), err error) {
	lock, err := m.logs.LockContext(ctx, name, "fetch")
	if err != nil {
		return nil, fault.Explain(m.dir, err)
	}
	return lock.Release, nil
}

// publish shows the name as seen, and as waiting while the guest waits.
func (g *guest) publish() {
	err := g.mesh.profiles.Update(g.name, func(p *presence.Profile) error {
		now := g.mesh.now()
		if p.Owned(now) {
			return nil
		}
		p.Touch(now)
		p.Joined = true
		if notice := g.longestWait(); notice != nil {
			p.Wait = notice
			g.waitingUntil = notice.Until
		} else if p.Wait != nil && p.Wait.Until.Equal(g.waitingUntil) {
			p.Wait = nil
		}
		return nil
	})
	g.mesh.report.Note("noting that "+g.name+" was here", err)
}

func (g *guest) sent(Message)                 { g.publish() }
func (g *guest) fetched(fetchKind, []Message) {}
func (g *guest) inFlightChanged()             {}
func (g *guest) waitsChanged()                { g.publish() }
func (g *guest) leave()                       {}
