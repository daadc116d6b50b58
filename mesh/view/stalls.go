package view

import (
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
		stalls[at].Waits = append(stalls[at].Waits, Wait{Part: one.Part, Why: one.Why})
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
	subject := s.Asker + " waits"
	if s.Asker == ident.Human {
		subject = "You wait"
	}
	var sentences []string
	for _, wait := range s.Waits {
		sentence := fmt.Sprintf("%s for %s, which %s.", subject, wait.Recipient, wait.Why)
		if !slices.Contains(sentences, sentence) {
			sentences = append(sentences, sentence)
		}
	}
	if more := len(sentences) - mostNamed; more > 0 {
		sentences = append(sentences[:mostNamed], fmt.Sprintf("%s for %d more.", subject, more))
	}
	return strings.Join(sentences, " ")
}

// NotUpSentence is what the person is told of an agent that is [Agent.NotUp].
func NotUpSentence(name string) string {
	return name + " was started and has not come up: its CLI may be on a dialog that only you can answer, or have failed. `earshot attach` shows its window."
}
