package mesh

import (
	"sync"
	"sync/atomic"
	"time"

	"earshot/mesh/internal/agent"
	"earshot/mesh/internal/mailbox"
	"earshot/mesh/internal/watchdog"
	"earshot/mesh/mail"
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
func (m *Mesh) storeNotice(recipient, asker string, due agent.Notice, project string) bool {
	request := mailbox.Request{ID: due.Request.ID, Time: due.Request.Time, Thread: due.Request.Thread}
	notice := m.newNotice(due.Kind, recipient, asker, request, due.Sentence+stillOpenFor(asker))
	notice.Project = project
	notice.Quiet = due.IsQuiet
	if due.LastWords != "" {
		notice.Text += mailbox.LastWordsHeading + due.LastWords
	}
	written, err := m.mail.AppendNotice(asker, request, &notice)
	m.report.Note("writing a notice for "+asker, err)
	if written {
		m.options.OnDebug(asker, "notice "+due.Kind+" about "+request.ID+": "+due.Sentence)
	}
	if written && due.Kind != mail.NoticeBlocked { // the dialog has an alert of its own
		m.alertOfMail(asker, notice)
	}
	return err == nil
}

// An askerWatch is a member's watch on its own requests.
type askerWatch struct {
	// anyOpen is false only if none of them was open at the last look.
	anyOpen atomic.Bool

	mu       sync.Mutex
	lookedAt agent.Time
	watchdog.Watch
}

// watchAsked writes the notices that are due for the member's own requests. Call it without the session's mutex.
func (m *member) watchAsked() {
	w := &m.asked
	w.mu.Lock()
	defer w.mu.Unlock()
	now := m.mesh.clock()
	if now.Since(w.lookedAt) < watchEvery {
		return
	}
	w.lookedAt = now

	w.anyOpen.Store(false) // before the read, so that a request which is made meanwhile sets it again
	open, err := m.mesh.askedBy(m.name)
	if err != nil || len(open) > 0 {
		w.anyOpen.Store(true)
	}
	if err != nil {
		return // a fetch reports it
	}
	for _, notice := range w.Step(now, open) {
		m.mesh.storeNotice(notice.Request.Peer, m.name, notice, "")
	}
}

// askedBy describes a name's open requests, and their recipients, for the watchdog.
func (m *Mesh) askedBy(asker string) (open []watchdog.Request, err error) {
	inbox, err := m.mail.Inbox(asker)
	if err != nil {
		return nil, err
	}
	inbox.Close()
	l := m.mail.LogSet()
	defer l.Close()
	reaches := map[string]agent.Reach{}
	for _, request := range inbox.Asked() {
		name := request.Peer
		if _, known := reaches[name]; !known {
			reaches[name] = m.reach(name)
		}
		_, isOwed := l.Owed(name, request.ID)
		described := watchdog.Request{Request: requestForRules(request), Heard: request.Heard, Notices: request.Notices, Reach: reaches[name]}
		described.IsMissing = !isOwed && l.CanRead(name)
		described.IsUnread = isOwed && l.IsUnread(name, request.ID)
		open = append(open, described)
	}
	return open, nil
}
