package mesh

import (
	"sync"
	"sync/atomic"
	"time"

	"earshot/mesh/internal/agent"
	"earshot/mesh/internal/mailbox"
	"earshot/mesh/internal/watchdog"
)

const (
	// watchEvery spares a busy asker from looking at its recipients with each fetch.
	watchEvery = 900 * time.Millisecond

	stillOpen = " The request stays open: wait, ask another agent, or tell the user. An ack of its id withdraws it."
)

// stillOpenFor ends a notice. The person has no tools, and is the user.
func stillOpenFor(asker string) string {
	if asker == Human {
		return " The request stays open until it is answered or you withdraw it."
	}
	return stillOpen
}

// newNotice returns a notice about a request. Its text is the sentence behind a fixed prefix.
func (m *Mesh) newNotice(kind, from, to string, request mailbox.Request, sentence string) Message {
	notice := Message{From: from, To: to, Text: mailbox.NoticePrefix + " " + sentence, ReplyTo: request.ID, Thread: request.Thread, Notice: kind}
	notice.ID, notice.Time = m.stamp()
	return notice
}

// storeNotice adds a notice to its asker's log, unless that is needless by now. It returns false if that failed.
func (m *Mesh) storeNotice(recipient, asker string, due agent.Notice, project string, raise func(Alert)) bool {
	request := mailbox.Request{ID: due.Request.ID, Time: due.Request.Time, Thread: due.Request.Thread}
	notice := m.newNotice(due.Kind, recipient, asker, request, due.Sentence+stillOpenFor(asker))
	notice.Project = project
	notice.Quiet = due.IsQuiet
	if due.LastWords != "" {
		notice.Text += mailbox.LastWordsHeading + due.LastWords
	}
	m.beforeMail(asker, notice)
	written, err := m.mail.AppendNotice(asker, request, &notice)
	m.report.Note("writing a notice for "+asker, err)
	if written {
		m.options.OnDebug(asker, "notice "+due.Kind+" about "+request.ID+": "+due.Sentence)
		m.raiseMail(asker, notice, raise)
	}
	return err == nil
}

// An askerWatch is a member's watch on its own requests, in a program that has no [Options.Watch].
type askerWatch struct {
	// anyOpen is false only if none of them was open at the last look.
	anyOpen atomic.Bool

	mu       sync.Mutex
	lookedAt agent.Time
	survey   survey
	rules    watchdog.Watch
}

// watchAsked sees to the notices that are due for the member's own requests. Call it without the session's mutex.
func (m *member) watchAsked() {
	w := &m.asked
	w.mu.Lock()
	defer w.mu.Unlock()
	now := m.mesh.clock()
	if now.Since(w.lookedAt) < watchEvery {
		return
	}
	w.lookedAt = now
	if m.mesh.options.Watch != nil {
		if m.mesh.hasAsked(m.name) {
			m.mesh.noteAsker(m.name)
		}
		return
	}

	w.anyOpen.Store(false) // before the read, so that a request which is made meanwhile sets it again
	w.survey.mesh = m.mesh
	team := w.survey.team([]string{m.name})
	if w.survey.hasFailed || len(team.Open) > 0 {
		w.anyOpen.Store(true)
	}
	for _, notice := range w.rules.StepAlone(now, team) {
		m.mesh.storeNotice(notice.Request.Peer, m.name, notice.Notice, "", m.mesh.options.OnAlert)
	}
}

func (m *Mesh) hasAsked(name string) bool {
	inbox, err := m.mail.Inbox(name)
	if err != nil {
		return false // a fetch reports it
	}
	defer inbox.Close()
	return len(inbox.Asked()) > 0
}
