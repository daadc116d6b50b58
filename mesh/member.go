package mesh

import (
	"context"
	"time"

	"earshot/internal/clock"
	"earshot/mesh/internal/fault"
	"earshot/mesh/internal/presence"
)

// A member is a session under one name. It is the name's [owner] if it has joined. Otherwise it
// is a guest, as a command is, and has no bell. The session's mutex guards it.
type member struct {
	session *Session
	mesh    *Mesh
	name    string
	owner   *owner // nil for a guest
	// ctx ends, with the reason as its cause, when the name is lost or given up.
	ctx context.Context
	end context.CancelCauseFunc

	// inFlight holds the ids of mail that was fetched and is not yet marked as read or put back.
	inFlight map[string]bool
	// unmarked lists the part of inFlight that was handed over, but whose mark could not be written yet.
	unmarked []string
	waits    map[*wait]bool
	// waitingUntil is the end of the wait that a guest last wrote into the
	// profile. Several guests may share a name, and each takes back only its own.
	waitingUntil time.Time
	pings        pingCount
	asked        askerWatch
}

func newMember(s *Session, name string) *member {
	ctx, end := context.WithCancelCause(context.Background())
	return &member{session: s, mesh: s.mesh, name: name, ctx: ctx, end: end, inFlight: map[string]bool{}, waits: map[*wait]bool{}}
}

// verify fails if the member has lost or given up its name.
func (m *member) verify() error {
	if m.owner != nil {
		m.owner.verifiedProfile()
	}
	return context.Cause(m.ctx)
}

// mayConsume fails unless the name's mail is this member's to mark as read.
func (m *member) mayConsume() error {
	if m.owner != nil {
		return m.verify()
	}
	if p := m.mesh.profiles.Profile(m.name); p.Owned(m.mesh.now()) {
		return fault.RefuseOwned("the mail of %q goes to %s: from here you can only peek at it", m.name, p.DescribeOwner())
	}
	return nil
}

// lockFetch keeps other processes from handing out a name's mail, until unlock is called.
func (m *Mesh) lockFetch(ctx context.Context, name string) (unlock func(), err error) {
	lock, err := m.logs.LockContext(ctx, name, "fetch")
	if err != nil {
		return nil, fault.Explain(m.dir, err)
	}
	return lock.Release, nil
}

// publishGuest shows the name as seen, and as waiting while the guest waits.
func (m *member) publishGuest() {
	err := m.mesh.profiles.Update(m.name, func(p *presence.Profile) error {
		now := m.mesh.now()
		if p.Owned(now) {
			return nil
		}
		p.Touch(now)
		p.Joined = true
		if notice := m.longestWait(); notice != nil {
			p.Wait = notice
			m.waitingUntil = notice.Until
		} else if p.Wait != nil && p.Wait.Until.Equal(m.waitingUntil) {
			p.Wait = nil
		}
		return nil
	})
	m.mesh.report.Note("noting that "+m.name+" was here", err)
}

// keepGuestBeating publishes a waiting guest's presence until ctx ends.
func (m *member) keepGuestBeating(ctx context.Context) {
	for clock.Sleep(ctx, presence.Heartbeat) {
		m.session.mu.Lock()
		m.publishGuest()
		m.session.mu.Unlock()
	}
}
