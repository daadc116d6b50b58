package mesh

import (
	"context"
	"errors"
	"slices"

	"earshot/logs"
	"earshot/mesh/internal/mailbox"
)

// rivalsWithin is how far back in the asker's log other processes' questions are looked for.
const rivalsWithin = 4 * MaxText

// answers follows the asker's log for each recipient's answer to one question.
// An answer is what closes a request or, for other mail, the recipient's next
// message unless that replies to something else.
type answers struct {
	mesh     *Mesh
	asker    string
	question *Receipt
	// offset is how far the log has been read, and since where it ended before the question.
	offset, since int64

	unanswered []string
	// found holds the answers, and any notices about the question.
	found   []mailbox.Message
	noticed bool
	// rivals holds, for each recipient, the earlier questions that other processes
	// asked under the same name and wait on. Those get a plain answer first.
	rivals map[string][]mailbox.Record
}

func (b *Batch) awaitAnswers(ctx context.Context, want Want) error {
	state := b.member.shared()
	a := &answers{mesh: state.mesh, asker: state.name, question: want.AnswersTo, offset: want.AnswersTo.since, since: want.AnswersTo.since, unanswered: want.AnswersTo.Stored()}
	if a.question.request != nil {
		a.unanswered = slices.Clone(a.question.asked)
	} else if want.OnlyAnswers {
		a.rivals = map[string][]mailbox.Record{}
		a.offset = max(0, a.offset-rivalsWithin)
	}
	anyOnline := len(want.StandIns) > 0 || slices.ContainsFunc(a.question.Recipients, func(r Recipient) bool { return r.Status.Online() })

	over, err := b.blockUntil(ctx, want, func() (bool, error) {
		state.checkAsked()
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
	state := b.member.shared()
	state.session.mu.Lock()
	defer state.session.mu.Unlock()
	if err := b.member.verify(); err != nil || want.OnlyAnswers {
		return false, err
	}
	inbox, err := state.mesh.mail.Inbox(state.name)
	if err != nil {
		return false, err
	}
	defer inbox.Close()
	return slices.ContainsFunc(inbox.OldestAndNewest(), func(e mailbox.Envelope) bool {
		// What came after the last look may be an answer, and waits for the next.
		return e.Start < a.offset && !e.Quiet && !state.inFlight[e.ID] && !a.has(e.ID)
	}), nil
}

// fillWithAnswers takes the answers and nothing else, also those that someone has read meanwhile.
func (b *Batch) fillWithAnswers(ctx context.Context, found []mailbox.Message) error {
	if len(found) == 0 {
		return nil
	}
	lockErr := b.lock(ctx)
	session := b.member.shared().session
	session.mu.Lock()
	defer session.mu.Unlock()
	if err := b.member.verify(); err != nil {
		return err
	}
	if lockErr != nil || errors.Is(b.checkAccess(), ErrHeld) {
		b.kind = peeking // the answers are for someone else to mark
		b.release()
	}
	b.take(found)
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
	return slices.ContainsFunc(a.found, func(answer mailbox.Message) bool { return answer.ID == id })
}

// collect reads what was appended since the last call.
func (a *answers) collect() error {
	log, err := a.mesh.mail.Open(a.asker)
	if err != nil {
		return err
	}
	defer log.Close()
	end := log.End()
	if end < a.offset {
		// The log was replaced, by a backup or a new file. An answer in it is newer than the question.
		a.offset = startOfNewer(log, a.question.ID)
		a.since = a.offset
	}
	for r := range mailbox.Parsed(log.Forward(a.offset, end, nil), mailbox.ParseRecord) {
		switch {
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
	return log.Err()
}

func (a *answers) noteRival(sent mailbox.Record) {
	if a.rivals == nil || sent.AwaitedBy == nil || sent.ID >= a.question.ID {
		return
	}
	sent.Text = "" // which may be long, and is not needed
	for _, name := range sent.Recipients {
		a.rivals[name] = append(a.rivals[name], sent)
	}
}

func (a *answers) isAnswer(r mailbox.Record) bool {
	if r.ID == a.question.ID || !slices.Contains(a.unanswered, r.From) {
		return false
	}
	if request := a.question.request; request != nil {
		return request.IsAnsweredBy(r.Message)
	}
	if r.ReplyTo == a.question.ID {
		return true
	}
	return !a.goesToRival(r) && r.ReplyTo == "" && r.Start >= a.since
}

// goesToRival reports whether a message answers an earlier question, which is then settled.
func (a *answers) goesToRival(r mailbox.Record) bool {
	at := slices.IndexFunc(a.rivals[r.From], func(rival mailbox.Record) bool {
		if r.ReplyTo != "" {
			return r.ReplyTo == rival.ID
		}
		// A process that has exited either took this message, which is then read, or was gone before it came.
		return r.Time.Before(rival.AwaitedBy.Until) && (rival.AwaitedBy.Liveness() != logs.Dead || !a.isUnread(r.ID))
	})
	if at < 0 {
		return false
	}
	a.rivals[r.From] = slices.Delete(a.rivals[r.From], at, at+1)
	return true
}

func (a *answers) isUnread(id string) bool {
	set := a.mesh.mail.LogSet()
	defer set.Close()
	return set.IsUnread(a.asker, id)
}
