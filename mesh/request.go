package mesh

import (
	"fmt"
	"slices"

	"earshot/mesh/internal/fault"
	"earshot/mesh/internal/mailbox"
	"earshot/mesh/mail"
)

// A request is a message with ExpectReply. This file makes and withdraws them. What closes
// one is in package mailbox, and the reminder and the notices are in packages agent and watchdog.

// MaxOpenRequests is how many open requests one asker can have. One to several recipients counts once.
const MaxOpenRequests = 200

// checkNoRequestIsOpen refuses a change of name that would cut the session off from an answer, or from an asker.
func (o *owner) checkNoRequestIsOpen() error {
	inbox, err := o.mesh.mail.Inbox(o.name)
	if err != nil {
		return nil // a name whose log cannot be read is worth leaving
	}
	defer inbox.Close()
	if o.verify() != nil {
		return nil // the name is another's now
	}
	for _, request := range inbox.Asked() {
		if request.Start >= o.joinedAt {
			return fault.Refuse("you are still %q, since the answer to your request %s will come to that name: join once it has come, withdraw it with ack, or set force to leave it behind", o.name, request.ID)
		}
	}
	for _, request := range inbox.StillOwed() {
		if !inbox.IsUnread(request.ID) && !o.session.agent.IsInherited(request.ID) {
			return fault.Refuse("you are still %q, since only that name can answer the request %s from %s: answer it first and then join, or set force to leave it behind", o.name, request.ID, request.Peer)
		}
	}
	return nil
}

// linkToRequests notes the requests that a message answers. If the message does
// not say what it replies to and only one request can be meant, it fills that in.
func (m *Mesh) linkToRequests(out *outgoing, targets []target, own *mailbox.Inbox) {
	sent := &out.sent
	if sent.ReplyTo == "" && !sent.OneShot && len(targets) == 1 && targets[0].named {
		request, only := m.onlyReadRequest(sent.From, targets[0].name, own)
		// Two requests in one thread could be closed by one answer.
		inThread := func(asked mailbox.Request) bool { return asked.Thread == request.Thread }
		wouldBeSecond := only && sent.ExpectReply && slices.ContainsFunc(own.Asked(), inThread)
		if only && !wouldBeSecond {
			sent.ReplyTo = request.ID
			sent.Thread = request.Thread
		}
	}
	var answered []mailbox.Request
	for _, request := range own.Owed() {
		if request.IsAnsweredBy(sent.Message) && slices.Contains(out.names, request.Peer) {
			answered = append(answered, request)
		}
	}
	out.answers = m.mail.StillOpen(sent.From, answered)
}

// onlyReadRequest returns the asker's open request, if the named agent has read exactly one.
func (m *Mesh) onlyReadRequest(name, asker string, own *mailbox.Inbox) (mailbox.Request, bool) {
	// The asker's log seldom closes more than this one shows, so a long list is not worth checking there.
	const plainlySeveral = 4
	var read []mailbox.Request
	for _, request := range own.Owed() {
		if request.Peer == asker && !own.IsUnread(request.ID) {
			read = append(read, request)
		}
		if len(read) == plainlySeveral {
			return mailbox.Request{}, false
		}
	}
	read = m.mail.StillOpen(name, read)
	if len(read) != 1 {
		return mailbox.Request{}, false
	}
	return read[0], true
}

// whomToAsk returns the recipients of a new request that will owe an answer, or refuses it.
func (m *Mesh) whomToAsk(targets []target, own *mailbox.Inbox) (asked []string, err error) {
	open := map[string]bool{}
	for _, request := range own.Asked() {
		open[request.ID] = true
	}
	if len(open) >= MaxOpenRequests {
		return nil, fault.Refuse("you have %d open requests, which is the limit, so nothing was sent: wait for answers, or withdraw some with ack of their ids (`earshot requests` lists them)", MaxOpenRequests)
	}
	now := m.now()
	for _, t := range targets {
		if t.named || m.profiles.Profile(t.name).Online(now) {
			asked = append(asked, t.name)
		}
	}
	if len(asked) == 0 {
		return nil, fault.Refuse("nobody at that address is online to answer, so nothing was sent: ask an agent by name, or leave out expect_reply")
	}
	return asked, nil
}

// withdraw closes some of an asker's requests, with a quiet notice to each who still owes one.
// It returns how many of them were open.
func (m *Mesh) withdraw(asker string, project Project, ids []string) (int, error) {
	if len(ids) == 0 {
		return 0, nil
	}
	inbox, err := m.mail.Inbox(asker)
	if err != nil {
		return 0, err
	}
	inbox.Close()
	withdrawn := map[string]bool{}
	for _, request := range inbox.Asked() {
		if !slices.Contains(ids, request.ID) {
			continue
		}
		notice := m.newNotice(mail.NoticeWithdrawn, asker, request.Peer, request, "This request is withdrawn: stop working on it. It needs no answer.")
		notice.Quiet = true
		notice.Project = project.Name
		out := &outgoing{sent: mailbox.Record{Kind: mailbox.KindSent, Message: notice}, names: []string{request.Peer}, project: project}
		if _, err := m.storeCopies(out); err != nil {
			return len(withdrawn), err
		}
		if out.sentErr != nil {
			return len(withdrawn), fmt.Errorf("%s was told, but %s is still open for you, so ack it again: %w", request.Peer, request.ID, out.sentErr)
		}
		withdrawn[request.ID] = true
	}
	return len(withdrawn), nil
}
