package mesh

import (
	"time"

	"earshot/mesh/internal/presence"
)

// An Activity is what an agent's CLI is doing. It is "" when that is not known.
// It is advice: some ends are never reported, so no bell is withheld because of it.
type Activity string

// The activities.
const (
	Working Activity = presence.Working
	Idle    Activity = presence.Idle
	Blocked Activity = presence.Blocked // a dialog waits for the person
)

// A SignKind is one of the things that a CLI's hooks report.
type SignKind int

// The kinds of sign.
const (
	// SessionStarted says that the CLI waits for its first prompt, or the first after it was cleared.
	SessionStarted SignKind = iota + 1
	// PersonPrompted says that the person typed a prompt, which starts a turn or joins one.
	PersonPrompted
	// OtherwisePrompted says that a bell or a finished task did so: see [IsBell].
	OtherwisePrompted
	// Progressed says that the turn goes on: a tool ran, or a dialog was answered.
	Progressed
	DialogOpened
	TurnEnded
	// TurnFailed says that an error ended the turn, such as a rate limit.
	TurnFailed
	// TurnInterrupted says that the person ended it.
	TurnInterrupted
	// BackgroundBegan and BackgroundEnded bracket a subagent or a task whose end will start a turn.
	BackgroundBegan
	BackgroundEnded
)

// A Sign is one report from a CLI.
type Sign struct {
	Kind SignKind
	// LastWords, with TurnEnded, is the model's final text. It is kept in memory, and only for a request's notice.
	LastWords string
	// Task tells background tasks apart.
	Task string
}

const (
	// Without a sign or a second source, a state lapses to unknown rather than stay wrong.
	workingLapses    = 10 * time.Minute
	blockedLapses    = 2 * time.Minute
	backgroundLapses = time.Hour
	// probeLag is how long a second source may be behind a sign.
	probeLag = 1500 * time.Millisecond
	// afterTurn is how long the end of a turn is doubted, where it is.
	afterTurn = 3 * time.Second
)

// activityState is what a session knows of its CLI. It times its steps on the monotonic clock.
type activityState struct {
	state     Activity
	changedAt time.Time
	since     time.Time // the same on the wall clock, for other processes
	// alerted is set once the person has been called because of this state.
	alerted bool
	// signAt is the time of the last sign, and confirmedAt that of the last sign or agreeing probe.
	signAt, confirmedAt time.Time
	// probeIsBlind is set while the second source has nothing to say.
	probeIsBlind bool

	// turns counts the prompts of any kind, and typedPrompts the person's.
	turns, typedPrompts int
	// These describe the running turn or, while idle, the last.
	personInTurn, interrupted, failed bool
	// wentOn is set if the turn went on after the sign of its end, until the next sign.
	wentOn bool

	// background holds when each running task began.
	background map[string]time.Time
}

// Observe takes in a sign from the session's CLI. Pass on none of a subagent's, but for its dialogs.
func (s *Session) Observe(sign Sign) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.activity.apply(sign, s.mesh.now())
	o, isOwner := s.member.(*owner)
	if !isOwner {
		return
	}
	switch sign.Kind {
	case PersonPrompted:
		o.releaseOldMail()
	case TurnEnded, TurnFailed, TurnInterrupted:
		o.bell.endTurn(s.activity.turns)
		o.duties.endTurn(sign.LastWords)
	}
	o.publishChanges()
	o.startTending()
}

// Activity returns what the session's CLI is known to be doing.
func (s *Session) Activity() Activity {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.activity.state
}

func (a *activityState) apply(sign Sign, now time.Time) {
	a.signAt = time.Now()
	a.confirmedAt = a.signAt
	a.wentOn = false
	switch sign.Kind {
	case SessionStarted:
		a.background = nil
		a.enter(Idle, now)
	case PersonPrompted:
		a.prompt(now)
		a.typedPrompts++
		a.personInTurn = true
	case OtherwisePrompted:
		a.prompt(now)
	case Progressed:
		a.enter(Working, now)
	case DialogOpened:
		a.enter(Blocked, now)
	case TurnEnded, TurnFailed, TurnInterrupted:
		a.failed = sign.Kind == TurnFailed
		a.interrupted = sign.Kind == TurnInterrupted
		a.enter(Idle, now)
	case BackgroundBegan:
		if a.background == nil {
			a.background = map[string]time.Time{}
		}
		a.background[sign.Task] = time.Now()
	case BackgroundEnded:
		delete(a.background, sign.Task)
	}
}

func (a *activityState) prompt(now time.Time) {
	if a.state != Working && a.state != Blocked {
		a.personInTurn = false
	}
	a.turns++
	a.interrupted = false
	a.failed = false
	if a.state != Blocked { // a prompt that is queued closes no dialog
		a.enter(Working, now)
	}
}

func (a *activityState) enter(state Activity, now time.Time) {
	if state != a.state {
		a.state = state
		a.changedAt = time.Now()
		a.since = now
		a.alerted = false
	}
}

func (a *activityState) hasBackground() bool {
	for _, began := range a.background {
		if time.Since(began) < backgroundLapses {
			return true
		}
	}
	return false
}

// inTurn reports whether the state is one that can end without a sign.
func (a *activityState) inTurn() bool { return a.state == Working || a.state == Blocked }

// turnMayGoOn reports whether a turn has just ended that the probe should see ended too.
func (s *Session) turnMayGoOn() bool {
	return s.route.ProbeAfterTurn && s.activity.state == Idle && time.Since(s.activity.signAt) < afterTurn
}

// correct takes in what a probe found that began at the given time, or "" if it found nothing.
func (a *activityState) correct(found Activity, began, now time.Time) {
	a.probeIsBlind = found == ""
	switch {
	case began.Sub(a.signAt) < probeLag:
	case !a.inTurn():
		if found == Working || found == Blocked {
			a.confirmedAt = time.Now()
			a.wentOn = true
			a.enter(found, now)
		}
	case found != "":
		a.confirmedAt = time.Now()
		// A turn that ends with no sign was most likely ended by the person.
		a.interrupted = found == Idle && !a.wentOn
		a.enter(found, now)
	case a.state == Working && time.Since(a.confirmedAt) >= workingLapses,
		a.state == Blocked && time.Since(a.confirmedAt) >= blockedLapses:
		a.enter("", now)
	}
}

// describeActivity returns what other processes should know of it.
func (s *Session) describeActivity() presence.Activity {
	a := &s.activity
	if a.state == "" {
		return presence.Activity{}
	}
	hasSecondSource := s.route.Probe != nil && !a.probeIsBlind
	isSure := hasSecondSource || s.route.ReportsEveryEnd
	return presence.Activity{State: string(a.state), Since: a.since, Unsure: a.state == Blocked && !isSure}
}
