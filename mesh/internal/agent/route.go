package agent

import (
	"context"
	"errors"
	"time"
)

// Errors that a route's Ring and Check can wrap. Any other error is a failure, after which
// senders are told that the agent will not wake, until a ring succeeds.
var (
	// ErrBusy says that the CLI is at work, and can be rung afterwards with no help.
	ErrBusy = errors.New("the CLI is at work")
	// ErrNeedsPerson says that something of the person's is in the way, such as a draft or a dialog.
	ErrNeedsPerson = errors.New("the CLI waits for the person")
)

// A Route is the way to wake one agent's CLI, and what is peculiar to that CLI. As an input, it replaces the last one.
// Its functions must end with their context. This package never calls them: it asks for that with an [Effect].
type Route struct {
	// Name is what the roster shows under wake.
	Name string
	// Why says how mail arrives or, without Ring, why there is no bell and what to do.
	Why string
	// Ring passes the sentence to the CLI. After any error the bell counts as not
	// rung, and is tried again: see [ErrBusy]. Nil means no bell.
	Ring func(ctx context.Context, bell string) error
	// Check, if set, says why no bell may ring now, as behind a draft or when nobody would see the turn. It is called
	// before each ring, and also every CheckEvery (by default a second), so that even the first sender hears of that.
	Check      func(ctx context.Context) error
	CheckEvery time.Duration
	// Unconfirmed says that the CLI can drop a bell without a sign.
	Unconfirmed bool
	// OnlyWhenIdle says that Ring refuses during a turn. A second bell can then
	// never pile up behind the first, so newer mail need not wait for a fetch.
	OnlyWhenIdle bool
	// BetweenTurns holds the bell back during a turn, for a CLI that would queue it and
	// start another turn even after a hint has led to the fetch.
	BetweenTurns bool
	// IgnoresDialogs holds the bell back while the CLI is blocked, for a Ring that may type, and so answer a dialog.
	IgnoresDialogs bool

	Hooks
}

// Hooks is what is peculiar to the signs of a CLI, whichever way it is rung.
type Hooks struct {
	// StallsAfterInterrupt says that after [TurnInterrupted] the CLI holds bells back until the person's next prompt.
	// Such a CLI reports each interruption, so a turn whose end only Probe finds has failed.
	StallsAfterInterrupt bool
	// ReportsEveryEnd says that no turn and no dialog ends without a [Sign], so the activity needs no Probe and never lapses.
	ReportsEveryEnd bool
	// HidesTurnStarts says that some turns begin without a sign, so that any later sign of a turn stands for that too.
	HidesTurnStarts bool
	// Probe, if set, asks a second source what the CLI is doing, and returns "" if that does not know. It is
	// called every second while the CLI counts as working or blocked, to catch the ends that no [Sign] reports.
	Probe func(ctx context.Context) Activity
	// LastFailure, if set, is called when Probe finds the CLI idle. It says what error ended the turn.
	LastFailure func(ctx context.Context) Failure
	// ProbeWhenIdle has Probe also called between turns. It is for a CLI that can work with no
	// [Sign], as when it compacts its conversation or the user's own hooks make a turn go on.
	ProbeWhenIdle bool
}

func (in Route) apply(a *Agent) {
	a.route = in
	a.check = check{isRunning: a.check.isRunning}
	if in.Check != nil {
		a.check.found = errors.New("its CLI is starting")
	}
	if a.named != nil {
		a.bell.obstacle = nil // it was the old route's
	}
}

// check is what is known from the route's Check.
type check struct {
	found     error
	began     Time
	isRunning bool
}

// notePrompt drops what a typed prompt has ended, such as its own draft, and has the next look check afresh.
func (c *check) notePrompt() {
	if errors.Is(c.found, ErrNeedsPerson) {
		c.found = nil
	}
	c.began = Time{}
}

// checkRoute looks for an obstacle before any mail meets it, and again whenever the activity has changed.
func (a *Agent) checkRoute() {
	c := &a.check
	every := max(a.route.CheckEvery, probeEvery)
	if c.found != nil && !errors.Is(c.found, ErrBusy) {
		every = probeEvery // senders are being told that it will not wake
	}
	isDue := a.now.Since(c.began) >= every || a.activity.changedAt.Since(c.began) > 0
	if a.route.Check != nil && isDue && !c.isRunning && a.bell.trying == nil {
		c.isRunning = true
		c.began = a.now
		a.emit(Check{})
	}
}

// Checked is the outcome of a [Check].
type Checked struct{ Err error }

func (in Checked) apply(a *Agent) {
	c := &a.check
	c.isRunning = false
	// A prompt has sent the draft that the check may have seen.
	sawOldDraft := c.began.IsZero() && in.Err != nil
	// A ring that began meanwhile knows better, and the check may have taken its bell for a draft.
	hasRung := a.bell.trying != nil || !a.bell.rungAt.IsZero() && a.bell.rungAt.Since(c.began) > 0
	if !sawOldDraft && !hasRung {
		c.found = in.Err
	}
}
