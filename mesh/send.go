package mesh

import (
	"slices"
	"time"

	"earshot/mesh/internal/mailbox"
)

// A Draft is a message to send.
type Draft struct {
	// To is a name, a comma list, group:NAME, or * for everyone. Beside ReplyTo it may be empty, for that message's sender.
	To   string
	Text string
	// ReplyTo is filled in if it is empty, there is one recipient, and the sender has read exactly one open request of it.
	// The person's is never filled in.
	ReplyTo string
	// Quiet, OneShot and Failed become the fields of the [Message].
	Failed  bool
	Quiet   bool
	OneShot bool
	// ExpectReply makes a request of each recipient; of a group's or *'s, only of those online.
	ExpectReply bool
	// Due also makes a request. If it has no answer by then, the sender gets the notice overdue.
	Due time.Duration
	// Create allows a new name that looks like a mistyping of a known one.
	Create bool
	// AnyAge lets a group or * reach the whole roster, and not only those seen in the last day.
	AnyAge bool
	// Await says that this process will fetch with [Want.OnlyAnswers] and this Want.Wait. Send itself never waits.
	// It lets several processes that ask under one name tell their answers apart.
	Await time.Duration
	// Try is for a sender that may repeat the send.
	Try Try
}

// A Receipt is the outcome of a send.
type Receipt struct {
	ID         string      `json:"id"`
	Recipients []Recipient `json:"recipients"`
	// Closed lists the requests that the message answered.
	Closed []string `json:"closed,omitempty"`
	// Withdrawn lists the requests that it came too late for.
	Withdrawn []string `json:"withdrawn,omitempty"`
	// LeftOpen is the newest request that the person's message may have been meant to answer, and did not name.
	LeftOpen string `json:"left_open,omitempty"`

	// request is the message as a request, and asked lists those that owe an answer. It is nil for other mail.
	request *mailbox.Request
	asked   []string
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
	sender, project, err := s.verified()
	if err != nil {
		return Receipt{}, err
	}
	if earlier, found, err := s.mesh.earlierReceipt(sender.name, draft.Try); found || err != nil {
		return earlier, err
	}
	out, err := s.mesh.compose(sender.name, project, draft)
	if err != nil {
		return Receipt{}, err
	}
	if err := s.mesh.resume(out, draft.Try); err != nil {
		return Receipt{}, err
	}
	recipients, err := s.mesh.storeCopies(out)
	if err != nil {
		return Receipt{}, err
	}
	s.afterSend(sender, out)

	receipt := Receipt{ID: out.sent.ID, Recipients: recipients, Withdrawn: out.tooLateFor, LeftOpen: out.leftOpen, since: out.since, asked: out.sent.Asked}
	stored := receipt.Stored()
	for _, request := range out.answers {
		if slices.Contains(stored, request.Peer) {
			receipt.Closed = append(receipt.Closed, request.ID)
		}
	}
	if out.sent.ExpectReply {
		receipt.request = new(out.sent.AsRequest(""))
	}
	return receipt, nil
}

// verified returns the session's member and project, having checked that it still has its name.
func (s *Session) verified() (*member, Project, error) {
	m, err := s.current()
	if err != nil {
		return nil, Project{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return m, s.identity.Project, m.verify()
}

// afterSend does the bookkeeping that must not fail a send, since the message is already stored.
func (s *Session) afterSend(sender *member, out *outgoing) {
	message := out.sent.Message
	if message.OneShot {
		return // the real session has neither been here nor read anything
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if sender.owner == nil {
		sender.publishGuest()
	} else if message.ExpectReply {
		sender.asked.anyOpen.Store(true)
	}
	if message.From == Human && message.ReplyTo != "" {
		defer s.mesh.stirWatch() // what called the person no longer does
	}
	if out.marksParent() && sender.mayConsume() == nil {
		err := s.mesh.mail.MarkRead(message.From, []string{message.ReplyTo})
		s.mesh.report.Note("marking the message that "+message.From+" answered", err)
	}
}
