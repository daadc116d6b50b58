package mesh

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"earshot/logs"
	"earshot/mesh/internal/fault"
	"earshot/mesh/internal/mailbox"
	"earshot/mesh/internal/presence"
)

// An outgoing is a message that is checked and addressed, and not stored yet.
type outgoing struct {
	// sent is the sender's copy. Its Recipients are filled in as the other copies are stored.
	sent    mailbox.Record
	names   []string
	project Project
	// firstProfile is that of the first name, if it has been read.
	firstProfile *presence.Profile
	// repliesTo is the sender of the message that it replies to, if there is one.
	repliesTo string
	// answers lists the open requests that it closes.
	answers []mailbox.Request
	// tooLateFor and leftOpen are the Withdrawn and LeftOpen of the [Receipt].
	tooLateFor []string
	leftOpen   string
	// since is the length of the sender's log before the send. Any reply lies beyond that offset.
	since int64
	// storedFor lists the recipients that have their copy from an earlier try.
	storedFor []string
	// sentErr is why the sender's copy could not be stored. The others are valid without it.
	sentErr error
}

// messageFor returns the message as one recipient gets it.
func (out *outgoing) messageFor(name string) Message {
	message := out.sent.Message
	message.ExpectReply = message.ExpectReply && slices.Contains(out.sent.Asked, name)
	if !message.ExpectReply {
		message.Due = 0
	}
	return message
}

// marksParent reports whether sending shows that the message replied to is dealt with.
// The person's unread mail is a list of things to do, so a remark about one to a third party leaves it there.
func (out *outgoing) marksParent() bool {
	toThirdParty := out.repliesTo != "" && !slices.Contains(out.names, out.repliesTo)
	return out.sent.ReplyTo != "" && (out.sent.From != Human || !toThirdParty)
}

func (out *outgoing) answersRequestOf(name string) bool {
	return slices.ContainsFunc(out.answers, func(request mailbox.Request) bool { return request.Peer == name })
}

// compose makes a message of a draft, or refuses it. It stores nothing.
func (m *Mesh) compose(from string, project Project, draft Draft) (*outgoing, error) {
	if err := mailbox.CheckText(draft.Text); err != nil {
		return nil, err
	}
	if draft.Due < 0 || draft.Due >= mailbox.RequestLife-time.Second {
		return nil, fault.Refuse("due must be between 0 and a week, which is how long a request stays open: give the seconds from now, or leave it out")
	}
	draft.ExpectReply = draft.ExpectReply || draft.Due > 0
	if draft.ExpectReply && draft.Quiet {
		return nil, fault.Refuse("a request must wake its recipient, so it cannot be quiet: leave out quiet or expect_reply")
	}
	if draft.Failed && (draft.Quiet || draft.ExpectReply) {
		return nil, fault.Refuse("failed marks an answer, which cannot be quiet or a request: leave out failed, or quiet and expect_reply")
	}
	parent, err := m.parentOf(from, draft)
	if err != nil {
		return nil, err
	}
	if strings.TrimSpace(draft.To) == "" {
		draft.To = replyAddress(from, parent)
	}
	own, err := m.mail.Inbox(from)
	if err != nil {
		return nil, err
	}
	defer own.Close()
	targets, err := addressing{mesh: m, draft: draft, from: from, project: project, parent: parent.Message, own: own}.resolve()
	if err != nil {
		return nil, err
	}

	message := Message{
		From:        from,
		To:          strings.Join(strings.Fields(draft.To), " "),
		Text:        draft.Text,
		ReplyTo:     parent.ID,
		Thread:      cmp.Or(parent.Thread, parent.ID),
		Quiet:       draft.Quiet,
		OneShot:     draft.OneShot,
		Project:     project.Name,
		ExpectReply: draft.ExpectReply,
		Due:         int(math.Ceil(draft.Due.Seconds())),
		Failed:      draft.Failed,
	}
	message.ID, message.Time = m.stamp()
	out := &outgoing{sent: mailbox.Record{Kind: mailbox.KindSent, Message: message}, project: project, since: own.End()}
	out.repliesTo = parent.From
	out.firstProfile = targets[0].profile
	for _, t := range targets {
		out.names = append(out.names, t.name)
	}
	if draft.Await > 0 {
		out.sent.AwaitedBy = &mailbox.Waiter{Process: logs.Self(), Until: message.Time.Add(draft.Await)}
	}
	m.linkToRequests(out, targets, parent.Message, own)
	if draft.Failed && out.sent.ReplyTo == "" {
		return nil, fault.Refuse("it is not clear which request failed, so nothing was sent: set reply_to (--reply-to) to its id")
	}
	if draft.ExpectReply {
		out.sent.Asked, err = m.whomToAsk(from, targets, own)
	}
	return out, err
}

// parentOf returns the message that a draft replies to, or the zero record.
func (m *Mesh) parentOf(from string, draft Draft) (mailbox.Record, error) {
	if strings.TrimSpace(draft.ReplyTo) == "" {
		return mailbox.Record{}, nil
	}
	l := m.mail.LogSet()
	defer l.Close()
	_, parent, err := l.Locate(draft.ReplyTo, from)
	return parent, err
}

// replyAddress says whom a reply goes to that names nobody: a message's sender or, for one's own, its recipients.
func replyAddress(from string, parent mailbox.Record) string {
	switch {
	case parent.Kind == mailbox.KindAsk: // its other party has no mailbox
		return ""
	case parent.From == from && len(parent.Recipients) > 0:
		return strings.Join(parent.Recipients, ",")
	}
	return parent.From
}
