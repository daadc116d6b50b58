package alerts

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

// A run plays a queue second by second.
type run struct {
	*testing.T
	Queue
	began, now time.Time
	pace       Pace
	// fails says which tries fail.
	fails func(Delivery) bool
	tries []string
	// told counts the alerts that have reached the person, without the repeats.
	told int
}

func newRun(t *testing.T) *run {
	began := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	return &run{T: t, began: began, now: began, fails: func(Delivery) bool { return false }}
}

func (r *run) raise(id string, urgency Urgency) {
	r.Add(r.now, r.pace, Item{Cause: Cause{ID: id}, Urgency: urgency})
	r.deliver()
}

func (r *run) flood(count int) {
	for n := range count {
		r.raise(fmt.Sprint("done", n), Plain)
	}
}

func (r *run) deliver() {
	for d, ok := r.Claim(r.now, r.pace); ok; d, ok = r.Claim(r.now, r.pace) {
		try := fmt.Sprintf("%v %s x%d", r.now.Sub(r.began), d.Items[0].ID, d.Count())
		if r.fails(d) {
			r.tries = append(r.tries, try+" fails")
			r.Settle(r.now, r.pace, d, "it failed")
			continue
		}
		r.tries = append(r.tries, try)
		r.told += Delivery{Items: slices.DeleteFunc(slices.Clone(d.Items), Item.isTold)}.Count()
		r.Settle(r.now, r.pace, d, "")
	}
}

func (r *run) wait(span time.Duration) {
	for end := r.now.Add(span); r.now.Before(end); {
		r.now = r.now.Add(time.Second)
		r.deliver()
	}
}

func (r *run) expect(tries ...string) {
	r.Helper()
	if !slices.Equal(r.tries, tries) {
		r.Fatalf("got %q, want %q", r.tries, tries)
	}
	r.tries = nil
}

func TestAQuestionBehindAFloodHeadsTheAlertThatFollowsAndIsRepeated(t *testing.T) {
	r := newRun(t)
	r.flood(PerMinute)
	r.tries = nil
	r.flood(500)
	r.raise("notice", Notable)
	r.raise("question", Urgent)
	r.flood(500)
	if len(r.Items) > maxListed {
		t.Errorf("the queue lists %d", len(r.Items))
	}
	r.wait(3 * time.Hour)
	r.expect("1m0s question x1002", "16m0s question x1", "1h1m0s question x1")
	if len(r.Items) > 0 {
		t.Errorf("left over: %+v", r.Items)
	}
}

func TestAFailedAlertIsTriedAgainAndHoldsNoNewOneBack(t *testing.T) {
	r := newRun(t)
	r.fails = func(Delivery) bool { return true }
	r.raise("first", Plain)
	r.wait(14 * time.Minute)
	r.expect("0s first x1 fails", "30s first x1 fails", "1m30s first x1 fails", "3m30s first x1 fails", "7m30s first x1 fails", "12m30s first x1 fails")
	r.raise("second", Plain)
	r.fails = func(Delivery) bool { return false }
	r.raise("third", Plain)
	r.wait(time.Hour)
	r.expect("14m0s second x1 fails", "14m0s third x1", "14m0s first x2")
}

func TestABurstOfFailuresDelaysNoAlertByMoreThanAMinute(t *testing.T) {
	r := newRun(t)
	r.fails = func(Delivery) bool { return true }
	r.flood(PerMinute)
	r.raise("question", Urgent)
	r.tries = nil
	r.fails = func(Delivery) bool { return false }
	r.wait(5 * time.Minute)
	r.expect("1m0s question x11")
}

func TestPacedMailMakesOneAlertIn15MinutesAndDelaysNoQuestion(t *testing.T) {
	r := newRun(t)
	r.pace.PlainEvery = 15 * time.Minute
	r.flood(5)
	r.wait(2 * time.Minute)
	r.raise("question", Urgent)
	r.Drop(r.Items[len(r.Items)-1:]) // it is answered
	r.wait(14 * time.Minute)
	r.flood(1)
	r.wait(time.Hour)
	r.expect("0s done0 x1", "2m0s question x1", "15m0s done1 x4", "30m0s done0 x1")
}

func TestAfterASleepAllThatIsOverdueMakesOneAlert(t *testing.T) {
	r := newRun(t)
	r.raise("first", Urgent)
	r.wait(5 * time.Minute)
	r.raise("second", Urgent)
	r.Add(r.now, r.pace, Item{Cause: Cause{ID: "never tried"}})
	r.tries = nil
	r.now = r.now.Add(8 * time.Hour)
	r.wait(2 * time.Hour)
	r.expect("8h5m1s first x3")
}

func TestAnAlertWhoseProcessWasKilledIsTriedAgain(t *testing.T) {
	r := newRun(t)
	r.Add(r.now, r.pace, Item{Cause: Cause{ID: "mail"}})
	r.Claim(r.now, r.pace)
	r.wait(time.Minute)
	r.expect("20s mail x1")
}

func TestAClockThatIsSetBackDelaysNoAlertForLong(t *testing.T) {
	r := newRun(t)
	r.flood(PerMinute + 2)
	r.tries = nil
	r.now = r.now.Add(-time.Hour)
	r.wait(time.Second)
	r.expect("-59m59s done10 x2")
}

func TestNoAlertIsDroppedAndNoMinuteHasMoreThanItsShare(t *testing.T) {
	for seed := range uint64(8) {
		dice := rand.New(rand.NewPCG(seed, 0))
		r := newRun(t)
		r.pace.PlainEvery = time.Duration(seed%2) * 15 * time.Minute
		var times []time.Time
		r.fails = func(Delivery) bool {
			times = append(times, r.now)
			return dice.IntN(4) == 0
		}
		raised := 0
		for range 20 {
			for range dice.IntN(1 << dice.IntN(9)) {
				raised++
				r.raise(fmt.Sprint(raised), Urgency(max(0, dice.IntN(12)-9)))
			}
			r.wait(time.Duration(dice.IntN(90)) * time.Second)
		}
		r.wait(90 * time.Minute)
		if r.told != raised {
			t.Errorf("seed %d: %d were raised, and %d told", seed, raised, r.told)
		}
		for i := PerMinute; i < len(times); i++ {
			if times[i].Sub(times[i-PerMinute]) < time.Minute {
				t.Fatalf("seed %d: too many by %v", seed, times[i])
			}
		}
	}
}
