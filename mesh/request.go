package mesh

import (
	"earshot/mesh/internal/fault"
	"earshot/mesh/internal/mailbox"
)

// A request is a message with ExpectReply. This file makes them, reply.go answers and withdraw.go withdraws them.
// What closes one is in package mailbox, and the reminder and the notices are in packages agent and watchdog.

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

// whomToAsk returns the recipients of a new request that will owe an answer, or refuses it.
func (m *Mesh) whomToAsk(from string, targets []target, own *mailbox.Inbox) (asked []string, err error) {
	open := map[string]bool{}
	for _, request := range own.Asked() {
		open[request.ID] = true
	}
	if len(open) >= MaxOpenRequests {
		how := " with ack of their ids"
		if from == Human {
			how = ""
		}
		return nil, fault.Refuse("you have %d open requests, which is the limit, so nothing was sent: wait for answers, or withdraw some%s (`earshot requests` lists them)", MaxOpenRequests, how)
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
