package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/mailbox"
	"earshot/mesh/mail"
)

// A Stall is one asker's requests for which nobody is working, or about to.
type Stall struct {
	// ID is that of its first request. mesh.Mesh.Dismiss takes it.
	ID    string `json:"id"`
	Asker string `json:"asker"`
	// Since is when the last of them stalled.
	Since time.Time `json:"since"`
	Waits []Wait    `json:"waits"`
	// Text says who waits for whom, and why. It comes from the folder, so show it as inert text.
	Text string `json:"text"`
}

// A Wait is one recipient's part in a stall. Why follows the recipient's name, as in "has quit or died".
type Wait struct {
	mail.Part
	Why string `json:"why"`

	askerWhy string
	isAnswer bool
}

// StuckAt returns who holds a wait up: its recipient or, once that has answered, the asker.
func (s Stall) StuckAt(wait Wait) string {
	if wait.isAnswer {
		return s.Asker
	}
	return wait.Recipient
}

// Stalls lists those that last and are not dismissed.
func (f Folder) Stalls() []Stall {
	findings := f.Profiles.Findings()
	return GroupStalls(slices.DeleteFunc(findings.Stalls, func(stall mail.Stall) bool {
		return stall.IsOver || slices.Contains(findings.Dismissed, stall.Part) || !f.stillWaits(stall)
	}))
}

// stillWaits asks the log, since the watch may have ended before a late answer came.
func (f Folder) stillWaits(stall mail.Stall) bool {
	if !ident.IsSpelled(stall.Asker) || !ident.IsSpelled(stall.Recipient) {
		return false
	}
	inbox, err := f.Mail.Inbox(stall.Asker)
	if err != nil {
		return true
	}
	defer inbox.Close()
	if stall.IsAnswer {
		return inbox.IsUnread(stall.Request)
	}
	return slices.ContainsFunc(inbox.Asked(), func(open mailbox.Request) bool { return open.ID == stall.Request && open.Peer == stall.Recipient })
}

// GroupStalls makes one of each asker's.
func GroupStalls(found []mail.Stall) (stalls []Stall) {
	for _, one := range found {
		at := slices.IndexFunc(stalls, func(stall Stall) bool { return stall.Asker == one.Asker })
		if at < 0 {
			at = len(stalls)
			stalls = append(stalls, Stall{ID: one.Request, Asker: one.Asker})
		}
		stalls[at].Waits = append(stalls[at].Waits, Wait{Part: one.Part, Why: one.Why, askerWhy: one.AskerWhy, isAnswer: one.IsAnswer})
		if one.Time.After(stalls[at].Since) {
			stalls[at].Since = one.Time
		}
	}
	for i := range stalls {
		stalls[i].Text = stalls[i].describe()
	}
	return stalls
}

func (s Stall) describe() string {
	const mostNamed = 3
	if only := s.Waits[0]; len(s.Waits) == 1 && only.isAnswer {
		return fmt.Sprintf("%s has answered, but %s %s.", only.Recipient, s.Asker, only.askerWhy)
	}
	var names, whys []string
	askerWhy := ""
	for _, wait := range s.Waits {
		askerWhy = cmp.Or(askerWhy, wait.askerWhy)
		if !slices.Contains(names, wait.Recipient) {
			names = append(names, wait.Recipient)
			whys = append(whys, wait.Recipient+" "+wait.Why+".")
		}
	}
	if more := len(names) - mostNamed; more > 0 {
		names = append(names[:mostNamed], fmt.Sprint(more, " more"))
		whys = whys[:mostNamed]
	}
	if askerWhy != "" {
		whys = append(whys, s.Asker+" "+askerWhy+".")
	}
	subject := s.Asker + " waits"
	if s.Asker == ident.Human {
		subject = "You wait"
	}
	awaited := names[len(names)-1]
	if len(names) > 1 {
		awaited = strings.Join(names[:len(names)-1], ", ") + " and " + awaited
	}
	return subject + " for " + awaited + ". " + strings.Join(whys, " ")
}

// NotUpSentence is what the person is told of an agent that is [Agent.NotUp].
func NotUpSentence(name string) string {
	return name + " was started and has not come up: its CLI may be on a dialog that only you can answer, or have failed. `earshot attach` shows its window."
}
