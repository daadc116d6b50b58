package view

import (
	"cmp"
	"slices"
	"time"

	"earshot/mesh/internal/agent"
	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/mailbox"
	"earshot/mesh/mail"
)

// Needs is what waits for the person.
type Needs struct {
	// Mail is the mail to the person that is unread or an open request, oldest first. It has at most 1,000 unread messages.
	Mail []Entry
	// Blocked lists the agents that are on a dialog, longest first.
	Blocked []Agent
}

// Calls reports whether mail to the person is worth an alert while it waits. Quiet mail is not, nor a
// request that was withdrawn, nor the notice of a dialog on this machine, since the blocked agent calls by itself.
func (e Entry) Calls() bool {
	isLocalDialog := e.Notice == mail.NoticeBlocked && !ident.IsRemote(e.From)
	return !e.Quiet && e.Request != RequestWithdrawn && !isLocalDialog
}

// Calling returns the part that is worth an alert: mail that [Entry.Calls], and agents that have been blocked for 30 s.
func (n Needs) Calling(now time.Time) Needs {
	return Needs{
		Mail:    slices.DeleteFunc(slices.Clone(n.Mail), func(e Entry) bool { return !e.Calls() }),
		Blocked: slices.DeleteFunc(slices.Clone(n.Blocked), func(a Agent) bool { return now.Sub(a.ActivitySince) < agent.BlockedAfter }),
	}
}

func blockedAmong(agents []Agent) []Agent {
	blocked := slices.DeleteFunc(agents, func(a Agent) bool { return a.Activity != agent.Blocked })
	slices.SortStableFunc(blocked, func(a, b Agent) int { return a.ActivitySince.Compare(b.ActivitySince) })
	return blocked
}

func (f Folder) mailForHuman() ([]Entry, error) {
	inbox, err := f.Mail.Inbox(ident.Human)
	if err != nil {
		return nil, err
	}
	defer inbox.Close()
	waiting := slices.Collect(mailbox.AtMost(mailbox.MaxCount, inbox.Unread()))
	for _, request := range inbox.StillOwed() {
		waiting = append(waiting, mailbox.Envelope{ID: request.ID, Start: request.Start})
	}
	slices.SortFunc(waiting, func(a, b mailbox.Envelope) int { return cmp.Compare(a.Start, b.Start) })
	waiting = slices.CompactFunc(waiting, func(a, b mailbox.Envelope) bool { return a.ID == b.ID })

	l := f.newLookup()
	defer l.Close()
	var mail []Entry
	for _, envelope := range waiting {
		if r, found := inbox.Record(envelope); found {
			mail = append(mail, l.entry(ident.Human, r))
		}
	}
	return mail, inbox.Log.Err()
}
