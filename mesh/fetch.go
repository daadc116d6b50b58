package mesh

import (
	"context"
	"errors"
	"sync"
	"time"

	"earshot/mesh/internal/mailbox"
)

// A Want says what to fetch. The zero value takes all unread mail, without waiting.
//
// Take a long backlog in several batches, with Limit or Fits. A batch is held in
// memory, and a guest's keeps others from the mailbox for 5 s at most.
type Want struct {
	// Limit is the most messages to take.
	Limit int
	// Fits is asked about each message in turn. The first one it declines ends the batch.
	// It runs under the session's mutex, so it must not use the session or the mesh, nor wait for anything that does.
	Fits func(Message) bool
	// Peek leaves the mail unread.
	Peek bool
	// After goes on behind an earlier batch, as the next page of a peek must.
	After *Batch
	// Wait is how long to block for mail.
	Wait time.Duration
	// AnswersTo makes the wait one for the answers to a send. It ends when every
	// recipient has answered, when other mail that is not quiet is unread, or at
	// once if no recipient is online; also when all that have not answered have
	// quit. For a request only what closes it is an answer, and a notice ends the wait.
	AnswersTo *Receipt
	// StandIns, with AnswersTo, names the recipients for which a one-shot run is under way. They count as online.
	StandIns []string
	// OnlyAnswers, with AnswersTo, ignores all other mail: that neither ends the
	// wait nor is taken. Limit and Fits do not apply. If a live session owns a
	// guest's name, the answers are returned but stay unread for it.
	OnlyAnswers bool
}

// A Batch is mail on its way to an agent. No other fetch returns it meanwhile.
type Batch struct {
	// Messages are oldest first.
	Messages []Message
	// Remaining counts the unread mail that is not in Messages, up to 1,000.
	Remaining int
	// Replies holds the ids of the answers, for a wait with AnswersTo.
	Replies []string
	// Unanswered names the recipients that have not answered, for such a wait.
	Unanswered []string
	// TimedOut is set if the wait ran out, or its context ended.
	TimedOut bool
	// Damaged counts the damaged lines that the fetch passed over, any of which may
	// have been mail. Once a batch is handed over, no later one counts them again.
	Damaged int

	member *member
	peek   bool
	// ids are those to mark as read.
	ids []string
	// end and damageEnd are the offsets after its last message and after its last damaged line.
	end, damageEnd int64
	wait           *wait  // nil if it did not block
	unlock         func() // nil unless it has locked the mailbox
	once           sync.Once
}

// Fetch returns unread mail. If it returns a batch, call [Batch.Done] in every case.
//
// The end of ctx ends a wait as if it had run out. A guest also waits while
// another hands over the same name's mail; without Want.Wait it then returns ctx's error.
func (s *Session) Fetch(ctx context.Context, want Want) (*Batch, error) {
	m, err := s.current()
	if err != nil {
		return nil, err
	}
	batch := &Batch{member: m, peek: want.Peek}
	if want.Wait > 0 {
		err = batch.await(ctx, want)
	} else {
		err = batch.fill(ctx, want)
	}
	if err != nil {
		return nil, errors.Join(err, batch.Done(false))
	}
	return batch, nil
}

// fill takes the mail that is unread now.
func (b *Batch) fill(ctx context.Context, want Want) error {
	m := b.member
	m.watchAsked()
	if err := b.lock(ctx); err != nil {
		return err
	}
	m.session.mu.Lock()
	defer m.session.mu.Unlock()
	if err := b.checkAccess(); err != nil {
		return err
	}
	choice := mailbox.Choice{Limit: want.Limit, Fits: want.Fits, Skip: m.inFlight}
	if want.After != nil {
		choice.From = want.After.end
	}
	selection, err := m.mesh.mail.Select(m.name, choice)
	if err != nil {
		return err
	}
	b.Remaining = selection.Remaining
	b.end = selection.End
	b.take(selection.Messages, selection.IDs)
	// A peek that only counts would speak of the same damage with every call.
	if !b.peek || len(b.Messages) > 0 {
		b.Damaged = selection.Damaged
		b.damageEnd = selection.DamageEnd
	}
	if len(b.Messages) == 0 {
		b.release()
	}
	return nil
}

// lock keeps other processes from the mailbox, unless the batch is a peek. An owner needs
// no lock: guests leave an owned name's mail alone, and inFlight keeps its own calls apart.
func (b *Batch) lock(ctx context.Context) (err error) {
	if !b.peek && b.member.owner == nil {
		b.unlock, err = b.member.mesh.lockFetch(ctx, b.member.name)
	}
	return err
}

func (b *Batch) release() {
	if b.unlock != nil {
		b.unlock()
		b.unlock = nil
	}
}

func (b *Batch) checkAccess() error {
	if b.peek {
		return b.member.verify()
	}
	return b.member.mayConsume()
}

// take puts messages into the batch and, unless it is a peek, hides them from the session's other fetches.
func (b *Batch) take(messages []Message, ids []string) {
	b.Messages = messages
	b.ids = ids
	if !b.peek {
		for _, message := range messages {
			b.member.inFlight[message.ID] = true
		}
	}
	b.member.callsChanged()
}

// Done ends the fetch. If the mail was handed over it is marked as read;
// otherwise it can be fetched again. Only the first call counts.
func (b *Batch) Done(handedOver bool) (err error) {
	b.once.Do(func() {
		b.member.session.mu.Lock()
		defer b.member.session.mu.Unlock()
		if handedOver {
			err = b.commit()
		} else {
			b.putBack()
		}
		b.release()
		b.endWait()
		b.member.callsChanged()
	})
	return err
}

func (b *Batch) commit() error {
	m := b.member
	if m.owner != nil && (!b.peek || len(b.Messages) > 0) {
		m.owner.fetched(b.Messages, b.peek)
	}
	if b.peek {
		return nil
	}
	m.unmarked = append(m.unmarked, b.ids...)
	if m.name == Human && len(b.ids) > 0 {
		defer m.mesh.stirWatch() // what called the person no longer does
	}
	if b.Damaged > 0 {
		// At worst the damage is mentioned again.
		m.mesh.report.Note("noting the damage in the log of "+m.name, m.mesh.mail.MarkDamageRead(m.name, b.damageEnd))
	}
	return m.markHandedOver()
}

func (b *Batch) putBack() {
	if b.peek {
		return
	}
	for _, message := range b.Messages {
		delete(b.member.inFlight, message.ID)
	}
}

// markHandedOver marks the mail that went out. If the folder fails, that mail
// stays in flight, so that it is not repeated, and each tick tries again.
func (m *member) markHandedOver() error {
	if len(m.unmarked) == 0 {
		return nil
	}
	if err := m.verify(); err != nil {
		return err
	}
	if err := m.mesh.mail.MarkRead(m.name, m.unmarked); err != nil {
		return err
	}
	for _, id := range m.unmarked {
		delete(m.inFlight, id)
	}
	m.unmarked = nil
	return nil
}
