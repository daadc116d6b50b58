package mesh

import (
	"iter"
	"slices"
	"strings"

	"earshot/mesh/internal/mailbox"
	"earshot/mesh/internal/presence"
)

// A name's waiting work is its unread mail and its open requests. That work is
// for some place, and keeps the name there also after `forget` or a week without use.

// A place is where the agent works for whom something waits. Either part may be unknown.
type place struct {
	project Project
	cwd     string
	// ofSender is set if no agent had the name, so that only the message says where.
	ofSender bool
}

// placesAwaiting yields the places that a name's waiting work is for.
func (m *Mesh) placesAwaiting(name string) iter.Seq[place] {
	return func(yield func(place) bool) {
		inbox, err := m.mail.Inbox(name)
		if err != nil {
			return // nobody can read that mail
		}
		defer inbox.Close()
		work := oldestWork(inbox)
		if len(work) == 0 {
			return
		}
		last, until := m.profiles.LastTenure(name)
		if work[0].Time.Before(until) {
			yield(place{project: last.Project, cwd: last.Cwd})
			return
		}
		if p := m.profiles.Profile(name); p.Claimed() && !p.Joined { // registered
			yield(place{project: p.Project})
			return
		}
		for _, r := range work {
			if !yield(place{project: m.projectMeantBy(r, inbox.Log), ofSender: true}) {
				return
			}
		}
	}
}

// oldestWork returns the first few messages of a name's waiting work, in the log's order.
func oldestWork(inbox *mailbox.Inbox) []mailbox.Record {
	const few = 16
	var starts []int64
	for _, request := range slices.Concat(inbox.StillOwed(), inbox.Asked()) {
		starts = append(starts, request.Start)
	}
	for envelope := range mailbox.AtMost(few, inbox.Unread()) {
		starts = append(starts, envelope.Start)
	}
	slices.Sort(starts)
	starts = slices.Compact(starts)
	return slices.Collect(mailbox.Parsed(inbox.Log.At(starts[:min(len(starts), few)]...), mailbox.ParseRecord))
}

// projectMeantBy returns the project of a message's sender or, for a reply, of the one who asked.
func (m *Mesh) projectMeantBy(r mailbox.Record, log *mailbox.Log) Project {
	if r.Kind == mailbox.KindReceived && r.ReplyTo != "" {
		if question, found := mailbox.FindNear(log, r.ReplyTo, mailbox.KindSent); found {
			r = question
		}
	}
	// A message has only the project's name, which another may share.
	if whole := m.profiles.Profile(r.From).Project; whole.Name == r.Project {
		return whole
	}
	return Project{Name: r.Project}
}

// isOtherThan is false for an unknown project, and for mail that anybody sent ahead to name.project.
func (at place) isOtherThan(project Project, name string) bool {
	spelledOut := at.ofSender && strings.HasSuffix(name, "."+project.Name)
	return at.project.Name != "" && !at.project.Is(project) && !spelledOut
}

// awaitsInOtherFolder reports whether a name has work from its time in another working folder.
func (m *Mesh) awaitsInOtherFolder(name, cwd string) bool {
	at, _ := mailbox.FirstOf(m.placesAwaiting(name))
	return at.cwd != "" && at.cwd != cwd
}

// hasWorkLeftInAProject reports whether a name is free, and has work from its time in a repository.
func (m *Mesh) hasWorkLeftInAProject(name string) bool {
	at, _ := mailbox.FirstOf(m.placesAwaiting(name))
	return at.cwd != "" && at.project.Name != "" && !m.profiles.Profile(name).Owned(m.now())
}

// isVacant tells, where automatic names are in use, a name that is only a mailbox
// for whoever comes: nobody has or expects it, and no command reads it.
func (m *Mesh) isVacant(name string, p *presence.Profile) bool {
	now := m.now()
	expired := p.Owner != nil && now.Sub(p.Seen) >= presence.ProjectKeepsName && !p.Owned(now)
	if p.Claimed() && !expired || !m.profiles.IsUsed(presence.NamingsLog) {
		return false
	}
	inbox, err := m.mail.Inbox(name)
	if err != nil {
		return false // the send reports it
	}
	inbox.Close()
	if inbox.ReadTo() == 0 {
		return true
	}
	_, until := m.profiles.LastTenure(name)
	return !until.IsZero()
}
