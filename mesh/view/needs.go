package view

import (
	"cmp"
	"slices"
	"time"

	"earshot/mesh/internal/agent"
	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/mailbox"
	"earshot/mesh/internal/presence"
	"earshot/mesh/mail"
)

// Needs is what waits for the person. The board, the status line, the page and the alerts all draw it.
type Needs struct {
	// Mail is the mail to the person that is unread or an open request, oldest first. It has at most 1,000 unread messages.
	Mail []Entry
	// Blocked lists the agents that are on a dialog or have not come up, longest first.
	Blocked []Agent
	// Limited lists the agents that owe an answer and have reached a usage or rate limit, longest first.
	// One that has stalled there is left to its stall.
	Limited []Agent
	// Stalls lists who waits in vain.
	Stalls []Stall
}

// Calls reports whether mail to the person calls them while it waits. Quiet mail does not,
// nor a request that was withdrawn, nor the notice of a dialog or a limit, since that agent calls by itself.
func (e Entry) Calls() bool {
	return !e.Quiet && e.Request != RequestWithdrawn && e.Notice != mail.NoticeBlocked && e.Notice != mail.NoticeLimited
}

// Calling returns the part that is worth an alert: mail that [Entry.Calls], agents that have been
// blocked for 30 s or are limited, and the stalls of the last day.
func (n Needs) Calling(now time.Time) Needs {
	return Needs{
		Mail:    slices.DeleteFunc(slices.Clone(n.Mail), func(e Entry) bool { return !e.Calls() }),
		Blocked: slices.DeleteFunc(slices.Clone(n.Blocked), func(a Agent) bool { return now.Sub(a.ActivitySince) < agent.BlockedAfter }),
		Limited: n.Limited,
		Stalls:  slices.DeleteFunc(slices.Clone(n.Stalls), func(s Stall) bool { return now.Sub(s.Since) > presence.Recently }),
	}
}

// newNeeds also takes the stalls as they were found, with those that are dismissed.
func newNeeds(entries []Entry, agents []Agent, stalls []Stall, found []mail.Stall) Needs {
	needs := Needs{Mail: entries, Stalls: stalls}
	for _, a := range agents {
		isItsStall := func(stall mail.Stall) bool {
			return stall.Recipient == a.Name && !stall.IsAnswer && !stall.IsOver && !stall.Time.Before(a.ActivitySince)
		}
		switch {
		case a.IsOnDialog():
			needs.Blocked = append(needs.Blocked, a)
		case a.IsHeldUpByLimit() && !slices.ContainsFunc(found, isItsStall):
			needs.Limited = append(needs.Limited, a)
		}
	}
	longestFirst := func(a, b Agent) int { return a.ActivitySince.Compare(b.ActivitySince) }
	slices.SortStableFunc(needs.Blocked, longestFirst)
	slices.SortStableFunc(needs.Limited, longestFirst)
	return needs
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
