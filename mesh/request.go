package mesh

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"earshot/mesh/internal/fault"
	"earshot/mesh/internal/mailbox"
)

// A request is a message with ExpectReply. This file makes, lists and withdraws them. What closes
// one is in package mailbox, and the reminder and the notices are in packages agent and watchdog.

// MaxOpenRequests is how many open requests one asker can have. One to several recipients counts once.
const MaxOpenRequests = 200

// An OpenRequest is what one agent owes another.
type OpenRequest struct {
	ID   string    `json:"id"`
	Time time.Time `json:"time"`
	From string    `json:"from"`
	To   string    `json:"to"`
	Read bool      `json:"read"`
	// Text is the first 200 bytes.
	Text string `json:"text"`
}

func describeRequest(to string, request mailbox.Request, inbox *mailbox.Inbox) OpenRequest {
	return OpenRequest{ID: request.ID, Time: request.Time, From: request.Peer, To: to, Read: !inbox.IsUnread(request.ID), Text: inbox.StartOf(request)}
}

// Requests lists the open requests, oldest first: those that a name made or owes or, for "", all.
func (m *Mesh) Requests(name string) ([]OpenRequest, error) {
	if name != "" {
		known, err := m.Known(Project{}, name)
		if err != nil {
			return nil, err
		}
		name = known
	}
	recipients, err := m.mail.Names()
	if err != nil {
		return nil, err
	}
	open := []OpenRequest{}
	for _, to := range recipients {
		inbox, err := m.mail.Inbox(to)
		if err != nil {
			m.report.Note("listing the requests to "+to, err)
			continue
		}
		for _, request := range m.owedIn(to, inbox) {
			if name == "" || name == to || name == request.Peer {
				open = append(open, describeRequest(to, request, inbox))
			}
		}
		inbox.Close()
	}
	slices.SortStableFunc(open, func(a, b OpenRequest) int { return cmp.Compare(a.ID, b.ID) })
	return open, nil
}

// Owed lists the open requests that a name has to answer, oldest first. Unlike [Mesh.Requests], it does not read every log.
func (m *Mesh) Owed(written string) ([]OpenRequest, error) {
	name, err := ParseName(written)
	if err != nil {
		return nil, err
	}
	inbox, err := m.mail.Inbox(name)
	if err != nil {
		return nil, err
	}
	defer inbox.Close()
	var open []OpenRequest
	for _, request := range m.owedIn(name, inbox) {
		open = append(open, describeRequest(name, request, inbox))
	}
	return open, nil
}

// owedIn lists the open requests in a name's inbox.
func (m *Mesh) owedIn(name string, inbox *mailbox.Inbox) []mailbox.Request {
	return m.stillOpen(name, inbox.Owed())
}

// stillOpen drops the requests to a name that their askers' logs show as closed.
// An answer reaches that log first, and a crash may keep it from the recipient's own.
func (m *Mesh) stillOpen(name string, owed []mailbox.Request) (open []mailbox.Request) {
	byAsker := map[string][]mailbox.Request{}
	for _, request := range owed {
		byAsker[request.Peer] = append(byAsker[request.Peer], request)
	}
	for asker, requests := range byAsker {
		open = append(open, m.openFor(asker, name, requests)...)
	}
	slices.SortFunc(open, func(a, b mailbox.Request) int { return cmp.Compare(a.Start, b.Start) })
	return open
}

func (m *Mesh) openFor(asker, recipient string, requests []mailbox.Request) []mailbox.Request {
	inbox, err := m.mail.Inbox(asker)
	if err != nil {
		return requests
	}
	defer inbox.Close()
	awaited := map[string]bool{}
	for _, request := range inbox.Asked() {
		awaited[request.ID] = awaited[request.ID] || request.Peer == recipient
	}
	return slices.DeleteFunc(requests, func(request mailbox.Request) bool {
		if awaited[request.ID] {
			return false
		}
		// If that log was replaced, or another program made the request, it says nothing about it.
		return inbox.Log.HasAsked(request.ID, recipient)
	})
}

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
	for _, request := range o.mesh.owedIn(o.name, inbox) {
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
	out.answers = m.stillOpen(sent.From, answered)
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
	read = m.stillOpen(name, read)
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
		notice := m.newNotice(NoticeWithdrawn, asker, request.Peer, request, "This request is withdrawn: stop working on it. It needs no answer.")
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
