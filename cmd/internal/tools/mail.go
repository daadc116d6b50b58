package tools

import (
	"context"
	"time"

	"earshot/cmd/internal/report"
	"earshot/mesh"
)

const (
	// maxReplies is how many answers' ids a result lists.
	maxReplies = 100
	// unansweredRoom is the room for the names of those who have not answered.
	unansweredRoom = 500
)

// fetchHint goes with a bare count of mail, which a model may take for a count of something else.
// A subagent shares its parent's server, and would take the parent's mail.
const fetchHint = "Unread mail waits: call messages, unless you are a subagent."

// A mailRole is what mail is to a call.
type mailRole int

const (
	// mailRides on a result that is about something else.
	mailRides mailRole = iota
	// mailFollows what the tool did, which stands even if the mail cannot be read.
	mailFollows
	// mailIsResult fails the call if the mail cannot be read.
	mailIsResult
)

// askForMail has the result carry the mail that want describes.
func (c *call) askForMail(role mailRole, want mesh.Want) {
	c.mailRole = role
	c.want = want
}

// withMail adds to a result the mail that fits beside it.
func (c *call) withMail(result []byte) ([]byte, error) {
	if !c.Set.Joins() || c.mailRole == mailRides && c.session.Name() == "" {
		return result, nil
	}
	mail, err := c.collectMail(maxResult - len(result) - resultReserve)
	if err != nil && c.mailRole == mailIsResult {
		return nil, err
	}
	if err != nil {
		c.Log.Warn().Err(err).Msg("no mail rides on this result")
	}
	if c.mailRole == mailRides {
		mail = withoutEmptyFields(mail)
	}
	if len(mail.Messages) == 0 && mail.Remaining != nil && *mail.Remaining > 0 {
		mail.Hint = fetchHint
	}
	mail.NewPings = c.session.NewPings()
	return joinObjects(result, encode(mail)), nil
}

// withoutEmptyFields spares a model the news that there is no mail, when it did not ask.
func withoutEmptyFields(mail report.Mail) report.Mail {
	if len(mail.Messages) > 0 {
		return mail
	}
	mail.Messages = nil
	if mail.Remaining != nil && *mail.Remaining == 0 {
		mail.Remaining = nil
	}
	return mail
}

// collectMail decides whether the result gets the mail itself or only a count of it.
func (c *call) collectMail(room int) (report.Mail, error) {
	// A client that never cancels drops the result of a call that its user gave up on,
	// and says nothing. So a call of one that has blocked consumes no mail.
	mayDropResult := c.behavior().NeverCancels && !c.want.Peek
	// With a bell, only a call that asks gets the mail, so that a subagent's other calls cannot swallow it.
	onlyOnAsking := c.mailRole == mailRides && c.session.HasBell()
	switch {
	case onlyOnAsking, mayDropResult && c.blocked:
		return c.countMail(room)
	case mayDropResult && c.want.Wait > 0:
		return c.takeMailOrAwaitIt(room)
	}
	return c.takeMail(room)
}

// takeMail hands over the mail that fits, after any wait.
func (c *call) takeMail(room int) (report.Mail, error) {
	room -= c.roomForReplies()
	return c.fetch(c.within(room), room)
}

// takeMailOrAwaitIt hands over mail only if the wait is over before it has begun.
func (c *call) takeMailOrAwaitIt(room int) (report.Mail, error) {
	mailRoom := room - c.roomForReplies()
	want := c.within(mailRoom)
	want.Wait = 0
	if want.AnswersTo != nil {
		want.Wait = time.Nanosecond // only a wait looks for answers
	}
	batch, err := c.session.Fetch(context.WithoutCancel(c.ctx), want)
	if err != nil {
		return report.Mail{}, err
	}
	isOver := len(batch.Messages) > 0
	if want.AnswersTo != nil {
		isOver = !batch.TimedOut
	}
	if isOver {
		return c.handOver(batch, mailRoom), nil
	}
	if err := batch.Done(false); err != nil {
		return report.Mail{}, err
	}
	return c.countMail(room)
}

// countMail counts the unread mail, after any wait. The mail stays unread, so its bell still rings.
func (c *call) countMail(room int) (report.Mail, error) {
	want := c.want
	want.Peek = true
	want.Fits = func(mesh.Message) bool { return false }
	return c.fetch(want, room)
}

// within returns what the call wants, limited to the messages that fit.
func (c *call) within(room int) mesh.Want {
	budget := budget{room: room}
	want := c.want
	want.Fits = func(message mesh.Message) bool { return budget.admit(message.Text, c.message(message)) }
	return want
}

// roomForReplies is the most that the lists of who has and has not answered can take.
func (c *call) roomForReplies() int {
	sent := c.want.AnswersTo
	if sent == nil {
		return 0
	}
	replies := min(len(sent.Recipients), maxReplies) * len(`"",`+sent.ID)
	unanswered := min(len(encode(sent.Stored())), unansweredRoom) + len(`"unanswered":,"unanswered_omitted":1000,`)
	return replies + unanswered
}

// fetch hands over what want describes, after any wait.
func (c *call) fetch(want mesh.Want, room int) (report.Mail, error) {
	ctx := c.ctx
	if want.Wait != 0 {
		waiting, done := c.block(want.Wait)
		defer done()
		ctx = waiting
	}
	batch, err := c.session.Fetch(ctx, want)
	if err != nil {
		return report.Mail{}, err
	}
	return c.handOver(batch, room), nil
}

// handOver reports a batch, and leaves it to the transport to settle.
func (c *call) handOver(batch *mesh.Batch, room int) report.Mail {
	c.exchange.settle = func(handedOver bool) {
		if err := batch.Done(handedOver); err != nil {
			c.Log.Warn().Err(err).Msg("mail was handed over but is not marked as read yet")
		}
		if handedOver && c.onHandedOver != nil {
			c.onHandedOver()
		}
	}
	mail := report.MailOf(batch, c.want, c.project)
	mail.Replies = mail.Replies[:min(len(mail.Replies), maxReplies)]
	mail.Unanswered, mail.UnansweredOmitted = fitting(mail.Unanswered, unansweredRoom)
	for i, message := range batch.Messages {
		mail.Messages[i] = c.message(message)
	}
	// Only a message that came alone can have been admitted without fitting.
	if len(mail.Messages) == 1 {
		only := &mail.Messages[0]
		c.Set.cutToFit(excerpt{item: func() any { return only }, text: &only.Text, cut: &only.Cut, id: only.ID}, room)
	}
	return mail
}

// message returns a message in the form that the caller expects.
func (c *call) message(message mesh.Message) report.Message {
	reported := report.Message{Message: message.SeenFrom(c.project)}
	if c.Set.adaptMessage != nil {
		c.Set.adaptMessage(&reported)
	}
	return reported
}
