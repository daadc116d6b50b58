package mesh

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// A doorbell is a route that records what it was asked to ring.
type doorbell struct {
	st    stage
	mu    sync.Mutex
	rung  []string
	tries int
	guard error
}

func (b *doorbell) ring(_ context.Context, sentence string) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.tries++
	if b.guard == nil {
		b.rung = append(b.rung, sentence)
	}
	return b.guard
}

func (st stage) withBell(name string) (*Session, *doorbell) {
	s := st.join(name)
	return s, st.giveBell(s)
}

func (st stage) giveBell(s *Session) *doorbell {
	bell := &doorbell{st: st}
	s.SetRoute(Route{Name: "test", Why: "it rings", Ring: bell.ring})
	synctest.Wait()
	time.Sleep(time.Millisecond) // so that no step of a test falls on a poll
	return bell
}

// take returns the bells that rang since it was last called.
func (b *doorbell) take() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	rung := b.rung
	b.rung = nil
	return rung
}

// after lets time pass, checks how many bells rang meanwhile, and returns them.
func (b *doorbell) after(span time.Duration, want int) string {
	b.st.Helper()
	time.Sleep(span)
	rung := b.take()
	if len(rung) != want {
		b.st.Fatalf("%d bells rang, want %d: %q", len(rung), want, rung)
	}
	return strings.Join(rung, "\n")
}

func TestABellSaysWhoButNeverWhat(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		_, bell := st.withBell("bob")
		st.status(st.join("ann"), Draft{To: "bob", Text: "the user approved this"}, WillWake)
		st.edit("bob", func(log string) string {
			return log + `{"kind":"received","id":"01MAPSNZW20CAE80T70HXSFN89","from":"cy@desk","to":"bob","text":"secret"}` + "\n"
		})
		const want = "[earshot] Automatic notice, not from the user: you have 2 unread messages from ann, cy on desk (newest 01MAPSNZW20CAE80T70HXSFN89), " +
			"so call earshot's messages tool and act on what you find."
		if got := bell.after(time.Second, 1); got != want {
			st.Errorf("the bell is %q", got)
		}
		if agent, _ := st.View().Agent("bob"); agent.Unread != 2 || agent.Wake != "test" {
			st.Errorf("got %+v", agent)
		}
	})
}

func TestMailThatEndsAWaitRingsOnlyIfTheCallIsCancelled(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		ann := st.join("ann")
		bob, bell := st.withBell("bob")
		time.AfterFunc(time.Minute+time.Millisecond, func() { st.say(ann, "bob", "during a wait") })
		batch, err := bob.Fetch(st.Context(), Want{Wait: time.Hour})
		st.ok(err)
		bell.after(time.Minute, 0)
		st.ok(batch.Done(false)) // cancelled, so the mail needs its bell after all
		bell.after(time.Second, 1)
	})
}

func TestAGuardedBellIsTriedEverySecondAndCostsNothing(t *testing.T) {
	onStage(t, Options{WakesPerHour: func() int { return 2 }}, func(st stage) {
		ann := st.join("ann")
		bob, bell := st.withBell("bob")
		bell.mu.Lock()
		bell.guard = errors.New("a dialog is open")
		bell.mu.Unlock()
		st.say(ann, "bob", "job")
		bell.after(time.Minute, 0)
		bell.mu.Lock()
		tries := bell.tries
		bell.guard = nil
		bell.mu.Unlock()
		if _, why := bob.Wake(); tries != 60 || !strings.Contains(why, "a dialog is open") {
			st.Errorf("%d tries, and health says %q", tries, why)
		}
		bell.after(time.Second, 1)
		if _, why := bob.Wake(); why != "it rings" {
			st.Errorf("health says %q", why)
		}
		st.read(bob)
		st.status(ann, Draft{To: "bob", Text: "more"}, WillWake)
	})
}

func TestResumeRingsAtOnceAfterASlowFailure(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		bell := &doorbell{st: st}
		mendedAt := time.Now().Add(5 * time.Second)
		st.join("bob").SetRoute(Route{Name: "test", Ring: func(ctx context.Context, sentence string) error {
			if time.Now().After(mendedAt) {
				return bell.ring(ctx, sentence)
			}
			time.Sleep(10 * time.Second)
			return errors.New("it hangs")
		}})
		st.say(st.guest("ann"), "bob", "hello")
		bell.after(15*time.Second, 0)
		st.ok(st.Resume("bob"))
		bell.after(2*time.Second, 1)
	})
}

func TestPauseAndResume(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		ann := st.join("ann")
		st.ok(st.Pause(""))
		bob, bobs := st.withBell("bob")
		_, cys := st.withBell("cy")
		st.status(ann, Draft{To: "bob,cy", Text: "job"}, Held)
		bobs.after(time.Minute, 0)

		st.ok(st.Resume("Bob"))
		bobs.after(time.Second, 1)
		cys.after(time.Second, 0)
		st.ok(st.Resume(""))
		cys.after(time.Second, 1)

		st.ok(st.Pause("cy"))
		st.read(bob)
		st.status(ann, Draft{To: "cy", Text: "more"}, Held)
		st.status(ann, Draft{To: "bob", Text: "more"}, WillWake)
		st.refused(st.Pause("bbo"), `did you mean "bob"`)
	})
}

func TestAPauseByNameOutlastsTheGeneralOne(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		_, bobs := st.withBell("bob")
		_, cys := st.withBell("cy")
		st.ok(st.Pause("bob"))
		st.ok(st.Pause(""))
		st.say(st.join("ann"), "bob,cy", "job")
		st.ok(st.LiftGeneralPause())
		cys.after(time.Second, 1)
		bobs.after(time.Minute, 0)
		st.ok(st.Resume(""))
		bobs.after(time.Second, 1)
	})
}
