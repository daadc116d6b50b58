package mesh

import (
	"context"
	"errors"
	"time"

	"earshot/logs"
	"earshot/mesh/internal/agent"
	"earshot/mesh/internal/fault"
	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/mailbox"
	"earshot/mesh/internal/presence"
)

// An owner is a session that has joined. It owns its name for as long as the
// name's profile holds its token, and only it gets that name's mail and bells.
type owner struct {
	*member
	token string
	// displaced is the token of the owner before it, if there was one.
	displaced string
	// last is the profile as last written, to restore it if it is deleted.
	last presence.Profile
	// recorded is what the private state has of this owner.
	recorded sessionRecord
	// isUnpublished says that the last write of the profile failed.
	isUnpublished bool
	// unread has the unread mail as the rules last saw it.
	unread map[mailbox.Envelope]agent.Mail
	// newestRequest is the id of the newest open request that it has seen, of those made by it or of it.
	newestRequest string
	// joinedAt is how long the name's log was when this owner took it.
	joinedAt int64
	// leftAt is when it gave up the name, and isUnreleased says that the profile does not show that yet.
	leftAt       time.Time
	isUnreleased bool
	// renamed is set once the session has taken another name.
	renamed bool
	// isLeftRunning is set by [Session.NoteLeftRunning].
	isLeftRunning bool
	// gitDir is where the branch of its working folder is read.
	gitDir string

	// provisional is set while a name that was chosen for the session has not been used by it.
	provisional bool
}

// verifiedProfile ends o.ctx if the profile is another's, and restores it if it is missing. A failure to do so is no loss of the name.
func (o *owner) verifiedProfile() *presence.Profile {
	p := o.mesh.profiles.Profile(o.name)
	isOwn := p.HasOwner() && p.Owner.Token == o.token
	if o.ctx.Err() == nil && !isOwn {
		o.publish()
		return &o.last
	}
	return p
}

// publish is a heartbeat. If it fails, the next tick makes up for it.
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
	err := o.changeIfOwn(func(p *presence.Profile) {
		o.sign(p)
		change(p)
		o.last = *p
	})
	o.isUnpublished = err != nil
	if errors.Is(err, ErrHeld) {
		o.end(err)
		o.session.member = nil
		o.session.loss = err
	}
	return err
}

// changeIfOwn changes the profile, or fails with ErrHeld if that is another owner's.
func (o *owner) changeIfOwn(change func(*presence.Profile)) error {
	return o.mesh.profiles.Update(o.name, func(p *presence.Profile) error {
		if p.Owner == nil || o.isFromBackup(p) {
			*p = o.last
		}
		if p.Owner.Token != o.token {
			return fault.RefuseOwned("you are no longer %q: %s took the name, and its mail goes there. Join again, as %q or with force",
				o.name, p.DescribeOwner(), ident.Numbered(o.name, 2))
		}
		change(p)
		o.record()
		return nil
	})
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
	o.noteNewRemote()
	p.CLI = o.session.identity.CLI
	p.Cwd = o.session.identity.Cwd
	p.Project = o.session.identity.Project
	p.Seen = o.mesh.now()
	p.Joined = true
	p.Forgotten = false
	p.Owner = &presence.Owner{Token: o.token, Version: o.mesh.options.Version, Process: logs.Self(), Report: o.session.agent.Report()}
	p.Branch = ident.BranchIn(o.gitDir)
	p.Wait = o.longestWait()
	if len(p.Bells) > 0 {
		p.Limit(o.mesh.options.WakesPerHour())
	}
}

// noteNewRemote follows a repository that is given a remote, and so a new name, while the session runs.
func (o *owner) noteNewRemote() {
	identity := &o.session.identity
	if o.gitDir == "" || identity.Project.Path != "" {
		return
	}
	if current := ident.FindProject(identity.Cwd); current.Is(identity.Project) {
		identity.Project = current
	}
}

// release frees the name. If that fails, it is tried again for as long as this process lives, and so keeps the name from others.
func (o *owner) release() {
	err := o.changeIfOwn(func(p *presence.Profile) {
		p.Seen = o.leftAt
		p.Owner.Left = true
		p.Owner.LeftAt = o.leftAt
		p.Wait = nil
		p.Forgotten = p.OnlyNamed
	})
	o.isUnreleased = err != nil && !errors.Is(err, ErrHeld)
	if o.isUnreleased {
		o.mesh.report.Note("giving up the name "+o.name, err)
	}
}
