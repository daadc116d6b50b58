package mesh

import (
	"context"
	"errors"
	"slices"

	"earshot/logs"
	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/mailbox"
)

// The asker's earlier questions are looked for in this many bytes of its log, and this many are kept for each recipient.
const (
	rivalsWithin = 4 * MaxText
	maxRivals    = 64
)

// answers follows the asker's log for each recipient's answer to one question.
// An answer is what closes a request or, for other mail, the recipient's next
// message unless that replies to something else.
type answers struct {
	mesh     *Mesh
	asker    string
	question *Receipt
	// offset is how far the log has been read, and since where it ended before the question.
	offset, since int64
	// logID and checksum show that the log is still the one that was read up to offset.
	logID    string
	checksum uint32

	unanswered []string
	// found holds the answers, and any notices about the question.
	found   []Message
	noticed bool
	// rivals holds, for each recipient, the asker's earlier messages that have had no answer. A message
	// that does not say what it replies to may be meant for one of those. It is nil without Want.OnlyAnswers.
	rivals map[string][]mailbox.Record
}

func (b *Batch) awaitAnswers(ctx context.Context, want Want) error {
	m := b.member
	a := &answers{mesh: m.mesh, asker: m.name, question: want.AnswersTo, offset: want.AnswersTo.since, since: want.AnswersTo.since, unanswered: want.AnswersTo.Stored()}
	if a.question.request != nil {
		a.unanswered = slices.Clone(a.question.asked)
	} else if want.OnlyAnswers {
		a.rivals = map[string][]mailbox.Record{}
		a.offset = max(0, a.offset-rivalsWithin)
	}
	anyOnline := len(want.StandIns) > 0 || slices.ContainsFunc(a.question.Recipients, func(r Recipient) bool { return r.Status.Online() })

	over, err := b.blockUntil(ctx, want, func() (bool, error) {
		m.watchAsked()
		// This comes before the look at the log, since a recipient may answer and then quit.
		quit := a.whoHasQuit(want.StandIns)
		if err := a.collect(); err != nil || a.noticed || !anyOnline {
			return true, err
		}
		if !slices.ContainsFunc(a.unanswered, func(name string) bool { return !slices.Contains(quit, name) }) {
			return true, nil
		}
		return b.interrupted(want, a)
	})
	if err != nil {
		return err
	}
	b.TimedOut = !over
	b.Unanswered = a.unanswered
	for _, answer := range a.found {
		if answer.Notice == "" {
			b.Replies = append(b.Replies, answer.ID)
		}
	}
	if want.OnlyAnswers {
		return b.fillWithAnswers(ctx, a.found)
	}
	return b.fill(ctx, want)
}

// interrupted reports whether the wait should end for other mail, which the agent must not leave lying.
func (b *Batch) interrupted(want Want, a *answers) (bool, error) {
	m := b.member
	m.session.mu.Lock()
	defer m.session.mu.Unlock()
	if err := m.verify(); err != nil || want.OnlyAnswers {
		return false, err
	}
	inbox, err := m.mesh.mail.Inbox(m.name)
	if err != nil {
		return false, err
	}
	defer inbox.Close()
	return slices.ContainsFunc(inbox.OldestAndNewest(), func(e mailbox.Envelope) bool {
		// What came after the last look may be an answer, and waits for the next.
		return e.Start < a.offset && !e.Quiet && !m.inFlight[e.ID] && !a.has(e.ID)
	}), nil
}

// fillWithAnswers takes the answers and nothing else, also those that someone has read meanwhile.
func (b *Batch) fillWithAnswers(ctx context.Context, found []Message) error {
	if len(found) == 0 {
		return nil
	}
	lockErr := b.lock(ctx)
	b.member.session.mu.Lock()
	defer b.member.session.mu.Unlock()
	if err := b.member.verify(); err != nil {
		return err
	}
	if lockErr != nil || errors.Is(b.checkAccess(), ErrHeld) {
		b.peek = true // the answers are for someone else to mark
		b.release()
	}
	var ids []string
	for _, message := range found {
		ids = append(ids, message.ID)
	}
	b.take(found, ids)
	return nil
}

// whoHasQuit lists those that have not answered and whose session is over.
func (a *answers) whoHasQuit(standIns []string) (names []string) {
	now := a.mesh.now()
	for _, recipient := range a.question.Recipients {
		name := recipient.Name
		if !slices.Contains(a.unanswered, name) || slices.Contains(standIns, name) {
			continue
		}
		if !a.mesh.profiles.Profile(name).HasQuit(name, now) {
			break // the wait goes on, unless this one has answered, and then the next look tells
		}
		names = append(names, name)
	}
	return names
}

func (a *answers) has(id string) bool {
	return slices.ContainsFunc(a.found, func(answer Message) bool { return answer.ID == id })
}

// collect reads what was appended since the last call.
func (a *answers) collect() error {
	log, err := a.mesh.mail.Open(a.asker)
	if err != nil {
		return err
	}
	defer log.Close()
	end := log.End()
	changed := end < a.offset || a.logID != "" && (a.logID != log.ID || a.checksum != log.Checksum(a.offset))
	if changed && !a.mesh.mail.IsRedactedBefore(a.asker, a.logID, a.offset) {
		// The log was replaced, by a backup or a new file. An answer in it is newer than the question.
		a.offset = log.StartOfNewer(a.question.ID)
		a.since = a.offset
	}
	for r := range mailbox.Parsed(log.Forward(a.offset, end, nil), mailbox.ParseRecord) {
		switch {
		case r.Kind == mailbox.KindAsk: // a fork's answer is not the agent's
		case r.Kind == mailbox.KindSent:
			a.noteRival(r)
		case r.Notice != "" && r.ReplyTo == a.question.ID:
			a.found = append(a.found, r.Message)
			a.noticed = true
		case a.isAnswer(r):
			a.found = append(a.found, r.Message)
			a.unanswered = slices.DeleteFunc(a.unanswered, func(name string) bool { return name == r.From })
		}
	}
	a.offset = end
	a.logID = log.ID
	a.checksum = log.Checksum(end)
	return log.Err()
}

func (a *answers) noteRival(sent mailbox.Record) {
	if a.rivals == nil || sent.ID >= a.question.ID {
		return
	}
	sent.Text = "" // which may be long, and is not needed
	for _, name := range sent.Recipients {
		rivals := a.rivals[name]
		a.rivals[name] = append(rivals[max(0, len(rivals)+1-maxRivals):], sent)
	}
}

func (a *answers) isAnswer(r mailbox.Record) bool {
	if r.ID == a.question.ID || !slices.Contains(a.unanswered, r.From) {
		return false
	}
	if request := a.question.request; request != nil {
		// A stand-in leaves the request open, but its answer is what the wait is for.
		return request.IsAnsweredBy(r.Message) || r.OneShot && r.ReplyTo == request.ID
	}
	if r.ReplyTo == a.question.ID {
		return true
	}
	if a.rivals != nil && r.ReplyTo == "" && (r.Quiet || ident.IsBroadcast(r.To)) {
		return false
	}
	return !a.goesToRival(r) && r.ReplyTo == "" && r.Start >= a.since
}

// goesToRival reports whether a message answers an earlier question, which is then settled.
func (a *answers) goesToRival(r mailbox.Record) bool {
	rivals := a.rivals[r.From]
	at := slices.IndexFunc(rivals, func(rival mailbox.Record) bool {
		return r.ReplyTo == rival.ID || r.ReplyTo == "" && a.isAwaited(rival, r)
	})
	if at < 0 && r.ReplyTo == "" && len(rivals) > 0 && (r.Start < a.since || a.hadReadOnly(rivals[0].ID, r)) {
		at = 0
	}
	if at < 0 {
		return false
	}
	a.rivals[r.From] = slices.Delete(rivals, at, at+1)
	return true
}

// isAwaited reports whether another process was waiting for the answer to a question when a message came.
func (a *answers) isAwaited(question, message mailbox.Record) bool {
	waiter := question.AwaitedBy
	if waiter == nil || !message.Time.Before(waiter.Until) {
		return false
	}
	// One that has exited either took the message or was gone before it came. If it took
	// it, the message is read, unless a live session owns the name and so only that marks it.
	return waiter.Liveness() != logs.Dead || a.mesh.profiles.Profile(a.asker).Owned(a.mesh.now()) || !a.isUnread(a.asker, message.ID)
}

// hadReadOnly reports whether the sender of a message had read an earlier question when it wrote, and not yet this one.
// A remote sender's reading is known too late to tell.
func (a *answers) hadReadOnly(earlier string, message mailbox.Record) bool {
	if ident.IsRemote(message.From) || a.isUnread(message.From, earlier) {
		return false
	}
	if a.isUnread(message.From, a.question.ID) {
		return true
	}
	readAt, known := a.mesh.mail.ReadAt(message.From, a.question.ID)
	return known && readAt.After(message.Time)
}

func (a *answers) isUnread(name, id string) bool {
	set := a.mesh.mail.LogSet()
	defer set.Close()
	return set.IsUnread(name, id)
}
