package mesh

import (
	"slices"

	"earshot/mesh/internal/agent"
	"earshot/mesh/internal/mailbox"
	"earshot/mesh/mail"
)

// This file reads from the folder what the rules in packages agent and watchdog go by.

// reach says whether mail would wake the named agent.
func (m *Mesh) reach(name string) agent.Reach {
	return m.profiles.Profile(name).Reach(name, m.profiles.Pauses(), m.now())
}

// readMailbox fails if the log cannot be read, or the name is lost.
func (o *owner) readMailbox() (box agent.Mailbox, ok bool) {
	m := o.mesh
	p := o.verifiedProfile()
	if o.ctx.Err() != nil {
		return box, false
	}
	inbox, err := m.mail.Inbox(o.name)
	if err != nil {
		m.report.Note("looking at the mail of "+o.name, err)
		return box, false
	}
	defer inbox.Close()

	box.Unread = o.unreadIn(inbox)
	box.IsPartial = inbox.Count() == MaxCount && len(box.Unread) > 0
	box.Owed = owedForRules(inbox)
	for _, request := range inbox.Asked() {
		box.Asked = append(box.Asked, requestForRules(request))
		o.asked.anyOpen.Store(true) // a command may have made it under this name
	}
	o.noteAskers(box)
	if len(box.Unread)+len(box.Owed) > 0 {
		box.Muted = p.Reach(o.name, m.profiles.Pauses(), m.now()).Muted
	}
	box.Resumes = p.Resumes
	box.DismissedDialog = p.DismissedDialog
	return box, true
}

// noteAskers sees to it that the watch knows of each request that is new to the owner.
func (o *owner) noteAskers(box agent.Mailbox) {
	known := o.newestRequest
	note := func(asker, id string) {
		if id > known {
			o.newestRequest = max(o.newestRequest, id)
			o.mesh.noteAsker(asker)
		}
	}
	for _, request := range box.Owed {
		note(request.Peer, request.ID)
	}
	if len(box.Asked) > 0 {
		note(o.name, box.Asked[len(box.Asked)-1].ID)
	}
}

// unreadIn reads each message only once.
func (o *owner) unreadIn(inbox *mailbox.Inbox) (unread []agent.Mail) {
	known := o.unread
	o.unread = map[mailbox.Envelope]agent.Mail{}
	for _, e := range inbox.OldestAndNewest() {
		mail, found := known[e]
		if !found {
			r, ok := inbox.Record(e)
			if !ok {
				continue
			}
			mail = mailForRules(r.Message, inbox.IsAnswer(r.ID))
			mail.Start = r.Start
			if mail.MayBeEcho() {
				mail.SaidBefore = inbox.Log.SaidBefore(r.Message, r.Start)
			}
		}
		o.unread[e] = mail
		unread = append(unread, mail)
	}
	return unread
}

func mailForRules(m Message, isAnswer bool) agent.Mail {
	described := agent.Mail{ID: m.ID, From: m.From, Time: m.Time, IsQuiet: m.Quiet, IsRequest: m.ExpectReply, IsNotice: m.Notice != "", IsAnswer: isAnswer}
	described.ReplyTo = m.ReplyTo
	if m.Notice == mail.NoticeWithdrawn {
		described.Withdraws = m.ReplyTo
	}
	return described
}

func requestForRules(r mailbox.Request) agent.Request {
	endsHope := func(notice string) bool { return notice != mail.NoticeLimited && notice != mail.NoticeOverdue }
	return agent.Request{ID: r.ID, Thread: r.Thread, Peer: r.Peer, Time: r.Time, Start: r.Start, HasNotice: slices.ContainsFunc(r.Notices, endsHope)}
}

// leftOpenFor lists what a name owes. If its log cannot be read, the first fetch reports that.
func (m *Mesh) leftOpenFor(name string) []agent.Request {
	inbox, err := m.mail.Inbox(name)
	if err != nil {
		return nil
	}
	defer inbox.Close()
	return owedForRules(inbox)
}

func owedForRules(inbox *mailbox.Inbox) (owed []agent.Request) {
	for _, request := range inbox.StillOwed() {
		described := requestForRules(request)
		described.IsUnread = inbox.IsUnread(request.ID)
		described.ProgressAt = request.Heard
		owed = append(owed, described)
	}
	return owed
}
