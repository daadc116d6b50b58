package mesh

import (
	"cmp"
	"slices"
	"time"

	"earshot/mesh/internal/agent"
	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/mailbox"
)

// Needs is what waits for the person.
type Needs struct {
	// Mail is the mail to [Human] that is unread or an open request, oldest first. It has at most 1,000 unread messages.
	Mail []Entry
	// Blocked lists the agents that are on a dialog, longest first.
	Blocked []Agent
}

// Calls reports whether mail to [Human] is worth an alert while it waits. Quiet mail is not, nor a
// request that was withdrawn, nor the notice of a dialog on this machine, since the blocked agent calls by itself.
func (e Entry) Calls() bool {
	isLocalDialog := e.Notice == NoticeBlocked && !ident.IsRemote(e.From)
	return !e.Quiet && e.Request != RequestWithdrawn && !isLocalDialog
}

// Calling returns the part that is worth an alert: mail that [Entry.Calls], and agents that have been blocked for 30 s.
func (n Needs) Calling(now time.Time) Needs {
	var calling Needs
	for _, entry := range n.Mail {
		if entry.Calls() {
			calling.Mail = append(calling.Mail, entry)
		}
	}
	for _, blocked := range n.Blocked {
		if now.Sub(blocked.ActivitySince) >= agent.BlockedAfter {
			calling.Blocked = append(calling.Blocked, blocked)
		}
	}
	return calling
}

// Count counts the messages and the agents.
func (n Needs) Count() int { return len(n.Mail) + len(n.Blocked) }

// Needs looks once. A view that stays open asks a [Monitor] instead.
func (m *Mesh) Needs() (Needs, error) {
	pauses := m.profiles.Pauses()
	var online []Agent
	for _, name := range m.Online() {
		online = append(online, m.Counted(m.describeProfile(name, m.profiles.Profile(name), pauses)))
	}
	mail, err := m.mailForHuman()
	return Needs{Mail: mail, Blocked: blockedAmong(online)}, err
}

func blockedAmong(agents []Agent) (blocked []Agent) {
	for _, agent := range agents {
		if agent.Activity == Blocked {
			blocked = append(blocked, agent)
		}
	}
	slices.SortStableFunc(blocked, func(a, b Agent) int { return a.ActivitySince.Compare(b.ActivitySince) })
	return blocked
}

func (m *Mesh) mailForHuman() ([]Entry, error) {
	inbox, err := m.mail.Inbox(Human)
	if err != nil {
		return nil, err
	}
	defer inbox.Close()
	var waiting []mailbox.Envelope
	for envelope := range inbox.Unread() {
		if len(waiting) == mailbox.MaxCount {
			break
		}
		waiting = append(waiting, envelope)
	}
	for _, request := range m.owedIn(Human, inbox) {
		waiting = append(waiting, mailbox.Envelope{ID: request.ID, Start: request.Start})
	}
	slices.SortFunc(waiting, func(a, b mailbox.Envelope) int { return cmp.Compare(a.Start, b.Start) })
	waiting = slices.CompactFunc(waiting, func(a, b mailbox.Envelope) bool { return a.ID == b.ID })

	l := m.newLookup()
	defer l.Close()
	var mail []Entry
	for _, envelope := range waiting {
		if r, found := inbox.Record(envelope); found {
			mail = append(mail, l.entry(Human, r))
		}
	}
	return mail, inbox.Log.Err()
}
