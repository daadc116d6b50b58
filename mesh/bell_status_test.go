package mesh

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func (b *doorbell) setGuard(err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.guard = err
}

// unrung checks that a message is stored for bob's next call, and that the sender is told why.
func (st stage) unrung(from *Session, text, mention string) {
	st.Helper()
	got := st.send(from, Draft{To: "bob", Text: text}).Recipients[0]
	if got.Status != NextCall || !strings.Contains(got.Why, mention) {
		st.Fatalf("the outcome of %q is %+v, want next_call and a mention of %q", text, got, mention)
	}
}

func TestNoBellRingsWhileNobodyWouldSeeTheTurn(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		ann := st.join("ann")
		bob, bell := st.withBell("bob", false)
		var isShown atomic.Bool
		route := bob.route
		route.Hidden = func(context.Context) error {
			if isShown.Load() {
				return nil
			}
			return errors.New("a welcome screen")
		}
		bob.SetRoute(route)
		bell.after(2*time.Second, 0)
		st.unrung(ann, "the first mail", "a welcome screen")
		bell.after(time.Minute, 0)

		isShown.Store(true)
		bell.after(2*time.Second, 1)
		st.read(bob)
		st.status(ann, Draft{To: "bob", Text: "on screen"}, WillWake)
	})
}

func TestSendersAreToldOfWhatStopsABell(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		ann := st.join("ann")
		bob, bell := st.withBell("bob", false)
		try := func(guard error) {
			bell.setGuard(guard)
			st.say(ann, "bob", guard.Error())
			bell.after(2*time.Second, 0)
		}
		empty := func() {
			st.read(bob)
			bell.after(2*time.Second, 0)
		}

		try(fmt.Errorf("mid-turn: %w", ErrBusy))
		st.status(ann, Draft{To: "bob", Text: "while it is busy"}, WillWake)
		empty()

		try(fmt.Errorf("a draft: %w", ErrNeedsPerson))
		st.unrung(ann, "behind a draft", "a draft")
		empty()
		st.status(ann, Draft{To: "bob", Text: "the draft may be gone"}, WillWake)

		try(errors.New("the queue fails"))
		empty()
		st.unrung(ann, "to a failing bell", "the queue fails")
		bell.setGuard(nil)
		bell.after(2*time.Second, 1)
		st.read(bob)
		st.status(ann, Draft{To: "bob", Text: "mended"}, WillWake)
		bell.after(time.Second, 1)
		st.read(bob)
		st.unrung(ann, "mended", "same words")
	})
}

func TestABellWithoutAFetchRingsAgainOnlyForThePerson(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		ann, person := st.join("ann"), st.guest(Human)
		bob, bell := st.withBell("bob", false)
		st.say(ann, "bob", "job")
		bell.after(time.Second, 1)
		st.unrung(ann, "another job", "has not fetched")
		bell.after(time.Minute, 0)

		st.status(person, Draft{To: "bob", Text: "hello?"}, WillWake)
		bell.after(time.Second, 1)
		bell.after(time.Minute, 0)
		for _, name := range []string{"bob", ""} {
			st.ok(st.Resume(name))
			bell.after(time.Second, 1)
			bell.after(time.Minute, 0)
		}

		// From the moment that the mail goes out, and not only from its mark, a sender counts on a new bell.
		batch, err := bob.Fetch(st.Context(), Want{})
		st.ok(err)
		st.status(ann, Draft{To: "bob", Text: "a third job"}, WillWake)
		st.ok(batch.Done(true))
		bell.after(time.Second, 1)
	})
}

func TestABellThatWaitsForIdlenessRingsForAllNewerMail(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		ann := st.join("ann")
		bob, bell := st.withBell("bob", false)
		bob.SetRoute(Route{Name: "test", Ring: bell.ring, OnlyWhenIdle: true})
		st.say(ann, "bob", "job")
		bell.after(time.Second, 1)
		bell.after(time.Minute, 0)
		st.status(ann, Draft{To: "bob", Text: "another job"}, WillWake)
		bell.after(time.Second, 1)
	})
}

func TestAReplyAnswersABell(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		ann := st.join("ann")
		bob, bell := st.withBell("bob", false)
		job := st.say(ann, "bob", "job")[0]
		bell.after(time.Second, 1)
		st.send(bob, Draft{To: "ann", Text: "done", ReplyTo: job})
		st.say(ann, "bob", "next job")
		bell.after(time.Second, 1)
	})
}
