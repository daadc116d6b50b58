package mesh

import (
	"context"
	"errors"
	"time"

	"earshot/logs"
	"earshot/mesh/internal/presence"
	"earshot/watch"
)

// waitPoll is how often a wait looks at the log when no file event tells it to.
const waitPoll = 250 * time.Millisecond

// A wait lasts until its batch is done, so that no bell rings for mail that it is handing over.
type wait struct {
	notice  presence.Wait
	changes *watch.Waiter
}

// longestWait is what senders are told, or nil if the member is not waiting.
func (m *member) longestWait() (longest *presence.Wait) {
	for w := range m.waits {
		if longest == nil || w.notice.Until.After(longest.Until) {
			longest = &w.notice
		}
	}
	return longest
}

// await fills the batch once what it wants is there, or its time is up.
func (b *Batch) await(ctx context.Context, want Want) error {
	ctx, cancel := context.WithTimeout(ctx, want.Wait)
	defer cancel()
	stop := context.AfterFunc(b.member.ctx, cancel) // losing the name ends the wait
	defer stop()

	var err error
	if want.AnswersTo == nil {
		err = b.awaitMail(ctx, want)
	} else {
		err = b.awaitAnswers(ctx, want)
	}
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		// The time ran out while another guest had the mailbox.
		b.TimedOut = true
		return nil
	}
	return err
}

func (b *Batch) awaitMail(ctx context.Context, want Want) error {
	came, err := b.blockUntil(ctx, want, func() (bool, error) {
		err := b.fill(ctx, want)
		return len(b.Messages) > 0 || b.Remaining > 0, err
	})
	b.TimedOut = !came
	return err
}

// blockUntil asks ready whenever the log may have changed, and once more when ctx has ended.
func (b *Batch) blockUntil(ctx context.Context, want Want, ready func() (bool, error)) (bool, error) {
	for {
		lastLook := ctx.Err() != nil
		isReady, err := ready()
		if isReady || err != nil || lastLook {
			return isReady, err
		}
		if b.wait == nil {
			// Then look again before sleeping: mail may have come before the watch began.
			b.beginWait(ctx, want)
		} else {
			b.wait.changes.Wait(ctx)
		}
	}
}

func (b *Batch) beginWait(ctx context.Context, want Want) {
	m := b.member.mesh
	b.wait = &wait{
		notice:  presence.Wait{Process: logs.Self(), Until: m.now().Add(want.Wait), ForAnswer: want.AnswersTo != nil},
		changes: m.changes.Watch(m.LogPath(b.member.name), waitPoll),
	}
	if want.AnswersTo != nil && want.OnlyAnswers {
		b.wait.notice.OnlyFrom = want.AnswersTo.Stored()
	}
	b.member.session.mu.Lock()
	defer b.member.session.mu.Unlock()
	b.member.waits[b.wait] = true
	b.member.callsChanged()
	if b.member.owner == nil {
		b.member.publishGuest()
		go b.member.keepGuestBeating(ctx) // an owner's heartbeat is running already
	}
}

func (b *Batch) endWait() {
	if b.wait == nil {
		return
	}
	delete(b.member.waits, b.wait)
	if b.member.owner == nil {
		b.member.publishGuest()
	}
	b.wait.changes.Close()
}
