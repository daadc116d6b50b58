package mesh

import (
	"slices"
	"sync"
	"time"

	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/mailbox"
	"earshot/mesh/internal/presence"
)

// The values of Message.Notice. All but the last tell an asker that no answer can
// be expected. Each comes at most once for a request, and leaves it open.
const (
	// NoticeIdle says that the recipient ended its turn without answering, although it was reminded or rung.
	NoticeIdle = mailbox.NoticeIdle
	// NoticeBlocked says that it has been on a dialog for 30 s.
	NoticeBlocked = mailbox.NoticeBlocked
	// NoticeLeft says that its session quit or died 15 s ago, and nobody has taken the name.
	NoticeLeft = mailbox.NoticeLeft
	// NoticeUnreached says that for 60 s it could be neither woken nor reminded.
	NoticeUnreached = mailbox.NoticeUnreached
	// NoticeWithdrawn tells a recipient that the asker has withdrawn the request.
	NoticeWithdrawn = mailbox.NoticeWithdrawn
)

const (
	leftAfter      = 15 * time.Second
	unreachedAfter = time.Minute
	// checkAskedEvery spares a busy asker from looking at its recipients with each fetch.
	checkAskedEvery = 900 * time.Millisecond

	stillOpen = " The request stays open: wait, ask another agent, or tell the user. An ack of its id withdraws it."
)

// newNotice returns a notice about a request. Its text is the sentence behind a fixed prefix.
func (m *Mesh) newNotice(kind, from, to string, request mailbox.Request, sentence string) mailbox.Message {
	notice := mailbox.Message{From: from, To: to, Text: mailbox.NoticePrefix + " " + sentence, ReplyTo: request.ID, Thread: request.Thread, Notice: kind}
	notice.ID, notice.Time = m.stamp()
	return notice
}

// storeNotice adds a notice to its asker's log, unless that is needless by now.
func (m *Mesh) storeNotice(asker string, request mailbox.Request, notice mailbox.Message) error {
	written, err := m.mail.AppendNotice(asker, request, &notice)
	if written && notice.Notice != NoticeBlocked { // the dialog has an alert of its own
		m.alertOfMail(asker, notice)
	}
	return err
}

// askingState is what an asker remembers of its recipients between two looks. A
// new process starts without it, and judges by the times in the folder.
type askingState struct {
	mu        sync.Mutex
	checkedAt time.Time
	watched   map[askedOf]watchedRequest
}

type askedOf struct{ id, recipient string }

type watchedRequest struct {
	// reachableAt is when the recipient was last seen to be within reach, and quitAt when it was first seen to be gone.
	reachableAt, quitAt time.Time
	// lastSeen is the profile's Seen at quitAt.
	lastSeen time.Time
}

// checkAsked writes the notices that are due for the member's own requests. It
// reports whether any of those may still be open. Call it without the session's mutex.
func (m *membership) checkAsked() (anyOpen bool) {
	state := &m.asking
	state.mu.Lock()
	defer state.mu.Unlock()
	if time.Since(state.checkedAt) < checkAskedEvery {
		return true
	}
	state.checkedAt = time.Now()
	inbox, err := m.mesh.mail.Inbox(m.name)
	if err != nil {
		return true // a fetch reports the error
	}
	inbox.Close()

	before := state.watched
	state.watched = map[askedOf]watchedRequest{}
	look := &recipientCheck{lookup: m.mesh.newLookup(), now: m.mesh.now(), pauses: sync.OnceValue(m.mesh.profiles.Pauses), profiles: map[string]*presence.Profile{}}
	defer look.Close()
	for _, request := range inbox.Asked() {
		if !ident.IsAgent(request.Peer) {
			continue // the person answers in their own time
		}
		key := askedOf{id: request.ID, recipient: request.Peer}
		watched := before[key]
		kind, sentence := look.dueNotice(request, &watched)
		state.watched[key] = watched
		if kind != "" && !slices.Contains(request.Notices, kind) {
			notice := m.mesh.newNotice(kind, request.Peer, m.name, request, sentence+stillOpen)
			m.mesh.report.Note("writing a notice for "+m.name, m.mesh.storeNotice(m.name, request, notice))
		}
	}
	return len(state.watched) > 0
}

// A recipientCheck is one look at all of an asker's recipients.
type recipientCheck struct {
	lookup
	now      time.Time
	pauses   func() presence.Pauses
	profiles map[string]*presence.Profile
}

func (c *recipientCheck) profile(name string) *presence.Profile {
	if c.profiles[name] == nil {
		c.profiles[name] = c.mesh.profiles.Profile(name)
	}
	return c.profiles[name]
}

// dueNotice returns the kind and the sentence of the notice that a request's recipient has earned, if any.
func (c *recipientCheck) dueNotice(request mailbox.Request, watched *watchedRequest) (kind, sentence string) {
	name := request.Peer
	p := c.profile(name)
	if quitAt, quit := c.quitSince(request, p); quit {
		// The first sighting stands, unless another session has come and gone since.
		if watched.quitAt.IsZero() || !watched.lastSeen.Equal(p.Seen) {
			watched.quitAt = quitAt
			watched.lastSeen = p.Seen
		}
		if c.now.Sub(watched.quitAt) < leftAfter {
			return "", ""
		}
		return NoticeLeft, name + " has left without answering: its session quit or died. A new session under that name will be told of the request."
	}
	watched.quitAt = time.Time{}

	why := c.whyUnreachable(request, p)
	if why == "" || slices.Contains(request.Notices, NoticeIdle) { // which has told the asker as much
		watched.reachableAt = c.now
		return "", ""
	}
	since := latest(request.Time, request.Heard, watched.reachableAt)
	if !p.Online(c.now) {
		since = latest(since, p.Seen)
	}
	if c.now.Sub(since) < unreachedAfter {
		return "", ""
	}
	return NoticeUnreached, name + " has not answered, and for a minute it could be neither woken nor reminded: " + why + "."
}

// quitSince returns about when the recipient's session ended, if it has ended since the request was made.
func (c *recipientCheck) quitSince(request mailbox.Request, p *presence.Profile) (time.Time, bool) {
	if !p.HasQuit(request.Peer, c.now) {
		return time.Time{}, false
	}
	// A session that quits says when. One that dies does so before its next heartbeat.
	ended := p.Seen
	if !p.Owner.Left || ident.IsRemote(request.Peer) {
		ended = p.Seen.Add(presence.Heartbeat)
	}
	if ended.After(c.now) {
		return c.now, true
	}
	return ended, !ended.Before(request.Time)
}

// whyUnreachable is "" if the recipient is at work on the request, or can be brought to it.
// It is a fixed phrase, since what another machine says of its agents is not earshot's own word.
func (c *recipientCheck) whyUnreachable(request mailbox.Request, p *presence.Profile) string {
	name := request.Peer
	activity := Activity(p.CurrentActivity(c.now).State)
	unread := func() bool { return c.IsUnread(name, request.ID) }
	switch {
	case !p.Joined:
		return "nobody has joined under that name"
	case !p.Online(c.now):
		return "it is offline"
	case p.Waiting(c.now), activity == Blocked: // which has a notice of its own
		return ""
	case activity == Working && !unread():
		return ""
	case p.WhyMuted(name, c.pauses(), c.now) != "":
		return "it is paused or over its wake budget, which `earshot resume` lifts"
	case p.Owner == nil || p.Owner.Wake == "":
		return "it has no bell"
	case p.Owner.Stalled != "":
		return "its bell cannot ring without the person's help"
	case activity != Working && unread():
		return "it has not fetched the request"
	}
	return ""
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
