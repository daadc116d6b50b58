package mesh

import (
	"cmp"
	"strings"
	"time"

	"earshot/logs"
	"earshot/mesh/internal/mailbox"
)

// A Draft is a message to send.
type Draft struct {
	// To is a name, a comma list, group:NAME, or * for everyone.
	To   string
	Text string
	// ReplyTo, Quiet and OneShot become the fields of the [Message].
	ReplyTo string
	Quiet   bool
	OneShot bool
	// Create allows a new name that looks like a mistyping of a known one.
	Create bool
	// AnyAge lets a group or * reach the whole roster, and not only those seen in the last day.
	AnyAge bool
	// Await is how long this process will wait for the answers, with [Want.OnlyAnswers].
	// It lets several processes that ask under one name tell their answers apart.
	Await time.Duration
}

// A Receipt is the outcome of a send.
type Receipt struct {
	ID         string      `json:"id"`
	Recipients []Recipient `json:"recipients"`

	// since is the length of the sender's log before the send. Answers lie beyond it.
	since int64
}

// Stored lists the recipients whose logs have the message.
func (r Receipt) Stored() (names []string) {
	for _, recipient := range r.Recipients {
		if recipient.Status != Failed {
			names = append(names, recipient.Name)
		}
	}
	return names
}

// Send stores a message in each recipient's log and returns once those are
// synced. It fails only if no copy could be stored.
func (s *Session) Send(draft Draft) (Receipt, error) {
	sender, err := s.verified()
	if err != nil {
		return Receipt{}, err
	}
	m, from := s.mesh, sender.shared().name
	if err := mailbox.CheckText(draft.Text); err != nil {
		return Receipt{}, err
	}
	names, err := m.resolve(from, draft)
	if err != nil {
		return Receipt{}, err
	}
	since, err := m.logSize(from)
	if err != nil {
		return Receipt{}, err
	}
	message, err := m.compose(from, draft)
	if err != nil {
		return Receipt{}, err
	}

	sent := mailbox.Record{Kind: mailbox.KindSent, Message: mailbox.Message(message)}
	if draft.Await > 0 {
		sent.AwaitedBy = &mailbox.Waiter{Process: logs.Self(), Until: message.Time.Add(draft.Await)}
	}
	recipients, err := m.storeCopies(sent, names)
	if err != nil {
		return Receipt{}, err
	}
	s.afterSend(sender, message)
	return Receipt{ID: message.ID, Recipients: recipients, since: since}, nil
}

// verified returns the session's member, having checked that it still has its name.
func (s *Session) verified() (member, error) {
	m, err := s.current()
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return m, m.verify()
}

func (m *Mesh) logSize(name string) (int64, error) {
	log, err := m.mail.Open(name)
	if err != nil {
		return 0, err
	}
	defer log.Close()
	return log.Size(), nil
}

// compose makes a message of a draft.
func (m *Mesh) compose(from string, draft Draft) (Message, error) {
	message := Message{
		From:    from,
		To:      strings.Join(strings.Fields(draft.To), " "),
		Text:    draft.Text,
		Quiet:   draft.Quiet,
		OneShot: draft.OneShot,
	}
	if strings.TrimSpace(draft.ReplyTo) != "" {
		v := m.newLookup()
		defer v.Close()
		_, parent, err := v.locate(draft.ReplyTo, from)
		if err != nil {
			return Message{}, err
		}
		message.ReplyTo = parent.ID
		message.Thread = cmp.Or(parent.Thread, parent.ID)
	}
	message.ID, message.Time = m.stamp()
	return message, nil
}

// afterSend does the bookkeeping that must not fail a send, since the message is already stored.
func (s *Session) afterSend(sender member, message Message) {
	if message.OneShot {
		return // the real session has neither been here nor read anything
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	sender.sent()
	if message.ReplyTo != "" && sender.mayConsume() == nil {
		err := s.mesh.mail.MarkRead(message.From, []string{message.ReplyTo})
		s.mesh.report.Note("marking the message that "+message.From+" answered", err)
	}
}
