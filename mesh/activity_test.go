package mesh

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func observe(s *Session, kinds ...SignKind) {
	for _, kind := range kinds {
		s.Observe(Sign{Kind: kind})
	}
}

// doing checks a name's activity as another process sees it.
func (st stage) doing(name string, want Activity) Agent {
	st.Helper()
	agent, err := st.restarted().Agent(name)
	st.ok(err)
	if agent.Activity != want {
		st.Fatalf("%s is %q, want %q", name, agent.Activity, want)
	}
	return agent
}

func TestActivityFollowsTheSignsAndLapsesWithoutThem(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		ann := st.join("ann")
		bob, bell := st.withBell("bob", false)
		st.doing("bob", "")
		for _, step := range []struct {
			sign SignKind
			want Activity
		}{{SessionStarted, Idle}, {PersonPrompted, Working}, {DialogOpened, Blocked}, {OtherwisePrompted, Blocked}, {Progressed, Working}, {TurnFailed, Idle}} {
			observe(bob, step.sign)
			st.doing("bob", step.want)
		}
		since := time.Now().Truncate(time.Second)
		time.Sleep(workingLapses + time.Minute)
		if agent := st.doing("bob", Idle); !agent.ActivitySince.Equal(since) {
			st.Errorf("it is idle since %v", agent.ActivitySince)
		}

		observe(bob, PersonPrompted, DialogOpened)
		st.unrung(ann, "behind a dialog", "may be blocked")
		bell.after(time.Second, 1) // which is not withheld
		time.Sleep(blockedLapses + time.Second)
		st.doing("bob", "")
		observe(bob, Progressed)
		time.Sleep(workingLapses + 2*time.Second)
		st.doing("bob", "")

		observe(bob, TurnEnded)
		bob.Close()
		st.doing("bob", "")
	})
}

func TestASecondSourceCorrectsTheActivity(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		var shown atomic.Value
		bob := st.join("bob")
		st.giveBell(bob, Route{Probe: func(context.Context) Activity { return shown.Load().(Activity) }})
		shown.Store(Idle) // it is a moment behind
		observe(bob, PersonPrompted)
		time.Sleep(time.Second)
		st.doing("bob", Working)

		shown.Store(Blocked)
		observe(bob, DialogOpened)
		time.Sleep(2 * blockedLapses)
		if st.doing("bob", Blocked).ActivityUnsure {
			st.Error("a dialog that is seen counts as unsure")
		}
		for _, next := range []Activity{Working, Idle} {
			shown.Store(next)
			time.Sleep(2 * time.Second)
			st.doing("bob", next)
		}
	})
}

func TestATurnThatGoesOnAfterItsEndIsSeenTo(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		var shown atomic.Value
		shown.Store(Working)
		ann, bob := st.join("ann"), st.join("bob")
		bell := st.giveBell(bob, Route{ProbeAfterTurn: true, Probe: func(context.Context) Activity { return shown.Load().(Activity) }})
		st.send(ann, Draft{To: "bob", Text: "job", ExpectReply: true})
		bell.after(time.Second, 1)
		observe(bob, OtherwisePrompted)
		st.read(bob)
		observe(bob, TurnEnded)
		bell.after(time.Minute, 0)
		st.doing("bob", Working)

		shown.Store(Idle) // which is no interruption, so the reminder is not put off
		bell.after(remindAfter+3*time.Second, 1)
		st.doing("bob", Idle)
	})
}

func TestAQueueThatStallsAfterAnInterruptIsNotSaidToWake(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		ann, bob := st.join("ann"), st.join("bob")
		st.giveBell(bob, Route{StallsAfterInterrupt: true})
		observe(bob, PersonPrompted, TurnInterrupted)
		st.unrung(ann, "after Esc", "next prompt")
		observe(bob, PersonPrompted)
		st.read(bob)
		st.status(ann, Draft{To: "bob", Text: "after the next prompt"}, WillWake)
	})
}

func TestATurnThatFetchedNothingHasAnsweredNoBell(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		ann := st.join("ann")
		bob, bell := st.withBell("bob", false)
		st.say(ann, "bob", "job")
		bell.after(time.Second, 1)
		observe(bob, OtherwisePrompted, TurnEnded)
		bell.after(time.Minute, 0)
		st.status(ann, Draft{To: "bob", Text: "another job"}, WillWake)
		bell.after(time.Second, 1)
	})
}

func TestAHintIsABellInTheMiddleOfATurn(t *testing.T) {
	onStage(t, Options{WakesPerHour: 3}, func(st stage) {
		ann := st.join("ann")
		bob, bell := st.withBell("bob", false)
		hints := func(want bool) {
			st.Helper()
			hint := bob.Hint()
			if IsBell(hint) != want || strings.Contains(hint, "schema") {
				st.Fatalf("the hint is %q", hint)
			}
		}
		observe(bob, PersonPrompted)
		hints(false)

		// The bell waits in the CLI's queue, and the hint overtakes it.
		st.say(ann, "bob", "the schema changed")
		bell.after(time.Second, 1)
		hints(true)
		hints(false)
		if bob.BellIsStale() {
			st.Error("the bell is stale before the fetch")
		}
		st.read(bob)
		if !bob.BellIsStale() {
			st.Error("the bell is not stale after the fetch")
		}

		// The bell cannot ring during the turn, and does afterwards if the hint was ignored.
		bell.setGuard(ErrBusy)
		st.say(ann, "bob", "the schema changed again")
		hints(true)
		bell.setGuard(nil)
		bell.after(5*time.Second, 0)
		observe(bob, TurnEnded)
		bell.after(time.Second, 1)
		st.read(bob)

		st.status(ann, Draft{To: "bob", Text: "past the budget"}, Held)
		hints(false)
	})
}

func TestAnEndThatAStallingCLIDoesNotReportIsNoInterruption(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		bob := st.join("bob")
		st.giveBell(bob, Route{StallsAfterInterrupt: true, Probe: func(context.Context) Activity { return Idle }})
		observe(bob, PersonPrompted)
		time.Sleep(3 * time.Second)
		st.doing("bob", Idle)
		receipt, err := st.join("ann").Send(Draft{To: "bob", Text: "job"})
		if err != nil || receipt.Recipients[0].Status != WillWake {
			st.Errorf("the sender was told %+v, %v", receipt.Recipients, err)
		}
	})
}

func TestABellThatWaitsForTheEndOfATurnGetsNoSecond(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		ann := st.join("ann")
		bob, bell := st.withBell("bob", false)
		observe(bob, PersonPrompted)
		st.say(ann, "bob", "job")
		bell.after(time.Second, 1)
		st.say(ann, "bob", "another job")
		observe(bob, TurnEnded)
		bell.after(5*time.Second, 0)
		observe(bob, OtherwisePrompted, TurnEnded)
		bell.after(2*time.Second, 1)
	})
}

func TestTheActivityOfACLIThatReportsEveryEndNeverLapses(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		bob := st.join("bob")
		st.giveBell(bob, Route{ReportsEveryEnd: true})
		observe(bob, PersonPrompted, DialogOpened)
		time.Sleep(2 * workingLapses)
		st.doing("bob", Blocked)
		observe(bob, TurnInterrupted)
		st.doing("bob", Idle)
	})
}
