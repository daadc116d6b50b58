package agent

import (
	"slices"
	"time"
)

// A Mailbox is what the rules need to know of the folder.
type Mailbox struct {
	// Unread is oldest first. Of a long backlog it has only both ends, and IsPartial is set.
	Unread    []Mail
	IsPartial bool
	// Owed are the open requests that the agent has received, and Asked those that it has made.
	Owed, Asked []Request
	// Muted is [Reach.Muted].
	Muted string
	// Resumes counts the uses of `earshot resume`.
	Resumes int
	// DismissedDialog is when the last dialog opened that the person has dismissed.
	DismissedDialog time.Time
}

// Mail is a message without its text.
type Mail struct {
	ID, From, ReplyTo string
	Time              time.Time
	// Start is where it lies in the recipient's log.
	Start int64
	// IsAnswer says that it closes a request.
	IsQuiet, IsRequest, IsNotice, IsAnswer bool
	// Withdraws is the id of the request that it withdraws, if it does.
	Withdraws string
	// SaidBefore is when its sender last sent the same words. It is needed only if [Mail.MayBeEcho].
	SaidBefore time.Time
}

// A Request is an open request between the agent and a peer.
type Request struct {
	ID, Thread, Peer string
	Time             time.Time
	// Start is where it lies in the agent's log.
	Start int64
	// IsUnread is for one that is owed, and HasNotice for one that was asked. The notices limited and overdue do not count, since the work goes on.
	IsUnread, HasNotice bool
	// ProgressAt, for one that is owed, is when the agent last wrote about it without answering.
	ProgressAt time.Time
}

// isAwaited reports whether the agent has no reason to give up on a request of its own. A quiet notice is none until it is read.
func (box Mailbox) isAwaited(own Request) bool {
	return !own.HasNotice || slices.ContainsFunc(box.Unread, func(m Mail) bool { return m.IsNotice && m.IsQuiet && m.ReplyTo == own.ID })
}

func (box Mailbox) isUnread(mail Mail) bool {
	mayBeLeftOut := box.IsPartial && mail.Start > box.Unread[0].Start
	return mayBeLeftOut || slices.ContainsFunc(box.Unread, func(m Mail) bool { return m.ID == mail.ID })
}
