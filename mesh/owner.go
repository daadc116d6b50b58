package mesh

import (
	"context"
	"errors"
	"time"

	"earshot/logs"
	"earshot/mesh/internal/fault"
	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/presence"
)

// An owner is a session that has joined. It owns its name for as long as the
// name's profile holds its token, and only it gets that name's mail and bells.
type owner struct {
	membership
	token string
	// displaced is the token of the owner before it, if there was one.
	displaced string
	// last is the profile as last written, to restore it if it is deleted.
	last presence.Profile
	// recorded is what the private state has of this owner.
	recorded sessionRecord
	bell     bellState
	// joinedAt is how long the name's log was when this owner took it.
	joinedAt int64
	// renamed is set once the session has taken another name.
	renamed bool
	// gitDir is where the branch of its working folder is read.
	gitDir string

	// provisional is set while a name that was chosen for the session has not been used by it.
	provisional bool
	// oldBefore keeps mail from before this time from ringing. It is zero from the first prompt on.
	oldBefore time.Time

	duties dutyState
	// tending is set while the goroutine of tend.go runs, and tendAgain keeps it from ending at its next look.
	tending, tendAgain bool
}

func (o *owner) verify() error {
	if o.ctx.Err() == nil && !o.isNamedIn(o.mesh.profiles.Profile(o.name)) {
		// The profile is either another's, which ends o.ctx, or missing. A failure to restore it is no loss of the name.
		o.publish()
	}
	return context.Cause(o.ctx)
}

func (o *owner) isNamedIn(p *presence.Profile) bool { return p.HasOwner() && p.Owner.Token == o.token }

func (o *owner) mayConsume() error { return o.verify() }

// lockMailbox has nothing to do: guests leave an owned name's mail alone, and inFlight keeps the owner's own calls apart.
func (o *owner) lockMailbox(context.Context) (unlock func(), err error) { return func() {}, nil }

func (o *owner) sent(message Message) {
	if message.ExpectReply {
		o.startTending()
	}
}

// publish is a heartbeat. If it fails, the next one makes up for it.
func (o *owner) publish() { o.publishWith(func(*presence.Profile) {}) }

func (o *owner) publishWith(change func(*presence.Profile)) {
	err := o.update(change)
	if o.ctx.Err() == nil {
		o.mesh.report.Note("the heartbeat of "+o.name, err)
	}
}

// update is a heartbeat that also changes the profile. If the name has had
// another owner since, it ends the membership instead.
func (o *owner) update(change func(*presence.Profile)) error {
	if o.ctx.Err() != nil {
		return context.Cause(o.ctx)
	}
	err := o.mesh.profiles.Update(o.name, func(p *presence.Profile) error {
		if p.Owner == nil || o.isFromBackup(p) {
			*p = o.last
		}
		if p.Owner.Token != o.token {
			return fault.RefuseOwned("you are no longer %q: %s took the name, and its mail goes there. Join again, as %q or with force",
				o.name, p.DescribeOwner(), ident.Numbered(o.name, 2))
		}
		o.sign(p)
		change(p)
		o.record(p)
		o.last = *p
		return nil
	})
	if errors.Is(err, ErrHeld) {
		o.end(err)
		o.session.member = nil
		o.session.loss = err
	}
	return err
}

// isFromBackup tells an earlier owner's profile, copied back over this one, from a later owner's.
func (o *owner) isFromBackup(p *presence.Profile) bool {
	if p.Owner.Token == o.token || !p.Seen.Before(o.last.Seen) {
		return false
	}
	return p.Owner.Token == o.displaced || !p.Beating(o.mesh.now())
}

// sign writes the session's present state into its profile.
func (o *owner) sign(p *presence.Profile) {
	o.bell.noteResumes(p.Resumes)
	p.Identity = o.session.identity.stored()
	p.Seen = o.mesh.now()
	p.Joined = true
	p.Forgotten = false
	p.Owner = &presence.Owner{Token: o.token, Process: logs.Self(), Bell: o.describeBell(), Activity: o.session.describeActivity()}
	p.Branch = ident.BranchIn(o.gitDir)
	p.Wait = o.longestWait()
	if len(p.Bells) > 0 {
		p.LimitWakes(o.mesh.wakesPerHour())
	}
}

// leave frees the name. If that fails, the name is free once the process is gone.
func (o *owner) leave() {
	o.publishWith(func(p *presence.Profile) {
		p.Owner.Left = true
		p.Wait = nil
		p.Forgotten = p.OnlyNamed
		if o.renamed {
			// A resumed session is to get the new name.
			p.Resume = ""
			p.Host = ""
		}
	})
}

// keepBeating publishes the member's presence until ctx ends.
func keepBeating(ctx context.Context, m member) {
	state := m.commonState()
	ticker := time.NewTicker(presence.Heartbeat)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			state.session.mu.Lock()
			m.publish()
			state.mesh.report.Note("marking the mail of "+state.name, markHandedOver(m))
			state.session.mu.Unlock()
		case <-ctx.Done():
			return
		}
	}
}
