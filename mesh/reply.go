package mesh

import (
	"slices"

	"earshot/mesh/internal/mailbox"
)

// linkToRequests records in a reply which request it closes. If a message does not say
// what it replies to and only one request can be meant, it fills that in, except for the person.
func (m *Mesh) linkToRequests(out *outgoing, targets []target, parent Message, own *mailbox.Inbox) {
	sent := &out.sent
	if sent.ReplyTo == "" && !sent.OneShot && len(targets) == 1 && targets[0].named {
		if sent.From == Human {
			out.leftOpen = m.newestQuestion(targets[0].name, own)
		} else if request, only := m.onlyRequestInMind(sent.From, targets[0].name, own); only {
			parent = Message{ID: request.ID}
			sent.ReplyTo = request.ID
			sent.Thread = request.Thread
		}
	}
	if sent.ReplyTo == "" {
		return
	}
	sent.Closes = []string{}
	request, found := m.requestMeant(out, parent, own)
	switch {
	case !found:
	case request.Withdrawal != "":
		out.tooLateFor = []string{request.ID}
	case mailbox.Finishes(sent.Message):
		sent.Closes = []string{request.ID}
		out.answers = m.mail.StillOpen(sent.From, []mailbox.Request{request})
	}
}

// newestQuestion returns the id of the asker's newest open request to the person, or "".
// An unread one counts, since the person may know it from an alert or a pane.
func (m *Mesh) newestQuestion(asker string, own *mailbox.Inbox) string {
	isAnothers := func(request mailbox.Request) bool { return request.Peer != asker }
	open := m.mail.StillOpen(Human, slices.DeleteFunc(slices.Clone(own.Owed()), isAnothers))
	if len(open) == 0 {
		return ""
	}
	return open[len(open)-1].ID
}

// onlyRequestInMind returns the asker's request if, for all that the named agent has read, it owes exactly one.
// So a request counts until its withdrawal is read, or its answer would close another.
func (m *Mesh) onlyRequestInMind(name, asker string, own *mailbox.Inbox) (mailbox.Request, bool) {
	// The asker's log seldom closes more than this one shows, so a long list is not worth checking there.
	const plainlySeveral = 4
	isRead := func(request mailbox.Request) bool { return request.Peer == asker && !own.IsUnread(request.ID) }
	var read []mailbox.Request
	for _, request := range own.Owed() {
		if isRead(request) {
			read = append(read, request)
		}
		if len(read) == plainlySeveral {
			return mailbox.Request{}, false
		}
	}
	read = m.mail.StillOpen(name, read)
	for _, request := range own.Withdrawn() {
		if isRead(request) && own.IsUnread(request.Withdrawal) {
			read = append(read, request)
		}
	}
	if len(read) != 1 {
		return mailbox.Request{}, false
	}
	return read[0], true
}

// requestMeant returns the request, of one of its recipients, that a reply is about: the one that it
// names, or else the nearest above the message that it names which is owed, or was until it was withdrawn.
func (m *Mesh) requestMeant(out *outgoing, parent Message, own *mailbox.Inbox) (mailbox.Request, bool) {
	inThread := map[string]mailbox.Request{}
	for _, request := range slices.Concat(own.Withdrawn(), own.Owed()) {
		if request.Thread == out.sent.Thread && slices.Contains(out.names, request.Peer) {
			inThread[request.ID] = request
		}
	}
	if request, found := inThread[parent.ID]; found {
		return request, true
	}
	if parent.ExpectReply && slices.Contains(out.names, parent.From) {
		return m.stillAwaited(parent, out.sent.From)
	}
	if len(inThread) == 0 || !mailbox.Finishes(out.sent.Message) {
		return mailbox.Request{}, false
	}

	l := m.mail.LogSet()
	defer l.Close()
	above := parent.ReplyTo
	for range MaxCount { // another program's replies may go in a circle
		if request, found := inThread[above]; found {
			return request, true
		}
		_, r, err := l.Locate(above, out.sent.From)
		if err != nil {
			// The chain ends, or leads through another machine. All of a thread lies below its first message.
			break
		}
		above = r.ReplyTo
	}
	request, found := inThread[out.sent.Thread]
	return request, found
}

// stillAwaited returns a request that only its asker's log has as open, as when the recipient's log was replaced.
func (m *Mesh) stillAwaited(message Message, recipient string) (mailbox.Request, bool) {
	inbox, err := m.mail.Inbox(message.From)
	if err != nil {
		return mailbox.Request{}, false
	}
	defer inbox.Close()
	for _, request := range inbox.Asked() {
		if request.ID == message.ID && request.Peer == recipient {
			request.Peer = message.From
			return request, true
		}
	}
	return mailbox.Request{}, false
}
