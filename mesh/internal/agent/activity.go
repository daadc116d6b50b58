package agent

import "time"

// An Activity is what an agent's CLI is doing. It is "" when that is not known.
type Activity string

// The activities.
const (
	Working Activity = "working"
	Idle    Activity = "idle"
	Blocked Activity = "blocked" // a dialog waits for the person
	Limited Activity = "limited" // a usage or rate limit has stopped its turn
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
	// Progressed says that the turn goes on: a tool ran, or a dialog without an ID was answered.
	Progressed
	// DialogOpened and DialogClosed bracket a dialog. Only one that has an ID needs the second.
	DialogOpened
	DialogClosed
	// TurnDelayed says that a request has failed, and that the CLI will try it again by itself.
	TurnDelayed
	TurnEnded
	// TurnFailed says that an error ended the turn.
	TurnFailed
	// TurnInterrupted says that the person ended it.
	TurnInterrupted
	// BackgroundBegan and BackgroundEnded bracket a subagent or a task whose end will start a turn.
	BackgroundBegan
	BackgroundEnded
)

// A Sign is one report from a CLI. Pass on none of a subagent's, but for its dialogs.
type Sign struct {
	Kind SignKind
	// ID tells dialogs apart, and background tasks.
	ID string
	// LastWords, with TurnEnded, is the model's final text. It is kept in memory, and only for a request's notice.
	LastWords string
	// Failure goes with TurnFailed and TurnDelayed.
	Failure Failure
	// OnlyInTurn says that the sign means nothing unless a turn is known to run.
	OnlyInTurn bool
}

const (
	// Without a sign or a second source, work lapses to unknown rather than stay wrong.
	// A dialog never does: it waits in silence for as long as the person is away.
	workingLapses    = 10 * time.Minute
	backgroundLapses = time.Hour
	// probeEvery is a little under a tick, so that every tick has its probe and a flood of mail adds none.
	probeEvery = 900 * time.Millisecond
	// probeLag is how long a second source may be behind a sign.
	probeLag = 1500 * time.Millisecond

	// BlockedAfter is how long a dialog is open before the person and the askers hear of it.
	BlockedAfter = 30 * time.Second
)

// activity is what a session knows of its CLI.
type activity struct {
	state     Activity
	changedAt Time
	// alerted is set once the person has been called because of this state.
	alerted bool
	// isDismissed says that the person takes its dialog for closed. It still holds the bell, which must not ring into one.
	isDismissed bool
	// signAt is the time of the last sign, and confirmedAt that of the last sign or agreeing probe.
	signAt, confirmedAt Time

	// probing is set while the probe that began at probedAt runs, and probeIsBlind while the second source has nothing to say.
	probedAt              Time
	probing, probeIsBlind bool

	// turns counts the prompts of any kind, and typedPrompts the person's.
	turns, typedPrompts int
	// These describe the running turn or, while idle, the last.
	personInTurn, interrupted, interruptedByEarshot, failed, stoppedByLimit bool
	failure                                                                 FailureKind
	// onlyProbed is set for work that no sign has announced, until the next sign.
	onlyProbed bool

	// dialogs has the IDs of the open dialogs. wasIdle says that the first came between turns, as from a subagent in the background.
	dialogs map[string]bool
	wasIdle bool
	// background holds when each running task began.
	background map[string]Time
}

// inTurn reports whether the state is one that can end without a sign.
func (c *activity) inTurn() bool {
	return c.state == Working || c.state == Blocked || c.state == Limited && !c.stoppedByLimit
}

func (c *activity) isAtRest() bool { return c.state != "" && !c.inTurn() }

// IsAtRest reports whether the CLI is known to run no turn.
func (a *Agent) IsAtRest() bool { return a.activity.isAtRest() }

// restingState is the state between turns.
func (a *Agent) restingState() Activity {
	if a.activity.stoppedByLimit && !a.limit.since.IsZero() {
		return Limited
	}
	return Idle
}

// Activity returns what the CLI is known to be doing.
func (a *Agent) Activity() Activity { return a.activity.state }

func (in Sign) apply(a *Agent) {
	c := &a.activity
	if in.OnlyInTurn && !c.inTurn() {
		return
	}
	isOfTurn := in.Kind >= Progressed && in.Kind <= TurnInterrupted
	if a.route.HidesTurnStarts && isOfTurn && !c.inTurn() {
		a.prompt()
	}
	c.signAt = a.now
	c.confirmedAt = a.now

	switch in.Kind {
	case SessionStarted:
		c.background = nil
		c.stoppedByLimit = false
		a.limit = limit{}
		a.enter(Idle)
	case PersonPrompted:
		a.prompt()
		c.typedPrompts++
		c.personInTurn = true
		a.check.notePrompt()
		if a.named != nil {
			a.oldBefore = time.Time{}
		}
	case OtherwisePrompted:
		a.prompt()
	case Progressed:
		a.goOn()
	case DialogOpened:
		a.openDialog(in.ID)
	case DialogClosed:
		a.closeDialog(in.ID)
	case TurnDelayed:
		a.delayTurn(in.Failure.Until)
	case TurnEnded, TurnFailed, TurnInterrupted:
		a.endTurn(in)
	case BackgroundBegan:
		c.background = with(c.background, in.ID, a.now)
	case BackgroundEnded:
		delete(c.background, in.ID)
	}
	c.onlyProbed = false
}

// with adds an entry to a map that may be nil.
func with[V any](entries map[string]V, key string, value V) map[string]V {
	if entries == nil {
		entries = map[string]V{}
	}
	entries[key] = value
	return entries
}

func (a *Agent) prompt() {
	c := &a.activity
	if !c.inTurn() || c.onlyProbed { // the probe can see a turn begin before its sign comes
		c.personInTurn = false
	}
	c.turns++
	c.wasIdle = false
	c.interrupted = false
	c.interruptedByEarshot = false
	c.failed = false
	c.stoppedByLimit = false
	if c.state != Blocked && !a.isRetrying() { // a prompt that is queued ends no wait
		a.enter(Working)
	}
}

func (a *Agent) goOn() {
	if len(a.activity.dialogs) == 0 {
		a.enter(Working)
	}
}

func (a *Agent) openDialog(id string) {
	c := &a.activity
	if c.isDismissed { // so this is a new one, which calls again
		a.enter(Working)
	}
	if c.state != Blocked {
		c.wasIdle = c.isAtRest()
	}
	if id != "" {
		c.dialogs = with(c.dialogs, id, true)
	}
	a.enter(Blocked)
}

func (a *Agent) closeDialog(id string) {
	c := &a.activity
	isLast := c.dialogs[id] && len(c.dialogs) == 1
	delete(c.dialogs, id)
	switch {
	case isLast && c.wasIdle:
		a.enter(a.restingState())
	case isLast:
		a.enter(Working)
	}
}

func (a *Agent) endTurn(end Sign) {
	c := &a.activity
	c.failure = end.Failure.Kind
	c.stoppedByLimit = end.Kind == TurnFailed && c.failure == LimitReached
	c.failed = end.Kind == TurnFailed && !c.stoppedByLimit
	c.interrupted = end.Kind == TurnInterrupted
	switch {
	case c.stoppedByLimit:
		a.meetLimit(end.Failure.Until, false)
	case end.Kind == TurnEnded:
		a.limit = limit{}
	}
	a.endWork(end.LastWords)
}

func (a *Agent) endWork(lastWords string) {
	a.enter(a.restingState())
	if a.named != nil {
		a.bell.endTurn(a.activity.turns)
		a.duties.endTurn(lastWords)
	}
}

func (a *Agent) enter(state Activity) {
	c := &a.activity
	if state != Blocked {
		c.dialogs = nil
	}
	if state != c.state {
		c.state = state
		c.changedAt = a.now
		c.alerted = false
		c.isDismissed = false
	}
}

// hasBeen reports whether the CLI has been in a state for at least a span.
func (a *Agent) hasBeen(state Activity, span time.Duration) bool {
	return a.activity.state == state && a.now.Since(a.activity.changedAt) >= span
}

func (a *Agent) hasBackground() bool {
	for _, began := range a.activity.background {
		if a.now.Since(began) < backgroundLapses {
			return true
		}
	}
	return false
}

// mayWorkUnseen reports whether only the probe would tell that an idle CLI has begun to work.
func (a *Agent) mayWorkUnseen() bool { return a.route.ProbeWhenIdle && a.activity.isAtRest() }

// endIsReported says that the present state cannot end without a sign.
func (a *Agent) endIsReported() bool { return a.route.ReportsEveryEnd || len(a.activity.dialogs) > 0 }

// doubtActivity asks the second source about a state that may have ended without a sign.
func (a *Agent) doubtActivity() {
	c := &a.activity
	mayBeWrong := c.inTurn() && !a.endIsReported() || a.mayWorkUnseen()
	switch {
	case !mayBeWrong:
	case a.route.Probe == nil:
		a.lapse()
	case !c.probing && a.now.Since(c.probedAt) >= probeEvery:
		c.probing = true
		c.probedAt = a.now
		a.emit(Probe{})
	}
}

func (a *Agent) lapse() {
	if a.activity.state == Working && a.now.Since(a.activity.confirmedAt) >= workingLapses {
		a.enter("")
	}
}

// Probed is the outcome of a [Probe]. Found is "" if the second source did not know.
type Probed struct {
	Found Activity
	// Failure, with Idle, is from the route's LastFailure.
	Failure Failure
}

func (in Probed) apply(a *Agent) {
	c := &a.activity
	c.probing = false
	c.probeIsBlind = in.Found == ""
	switch {
	case c.probedAt.Since(c.signAt) < probeLag:
	case in.Found == "":
		a.lapse()
	case !c.inTurn() && in.Found != Working: // a dialog between turns is one that the person opened
	case in.Found != Idle:
		c.confirmedAt = a.now
		c.onlyProbed = c.onlyProbed || !c.inTurn()
		a.enter(in.Found)
	case c.onlyProbed: // how the last turn ended still holds
		a.endWork("")
	case a.route.StallsAfterInterrupt:
		a.endTurn(Sign{Kind: TurnFailed, Failure: in.Failure})
	default: // a turn that ends with no sign was most likely ended by the person
		a.endTurn(Sign{Kind: TurnInterrupted})
	}
}

// alertIfBlocked alerts once for each dialog.
func (a *Agent) alertIfBlocked() {
	if a.hasBeen(Blocked, BlockedAfter) && !a.activity.alerted && !a.activity.isDismissed {
		a.activity.alerted = true
		a.emit(Alert{Cause: Blocked, Text: a.name + " " + a.doing().dialog() + " that only you can answer."})
	}
}

// Doing is an activity as other processes are told it. The zero value means unknown.
type Doing struct {
	Activity Activity  `json:"activity,omitempty"`
	Since    time.Time `json:"activity_since,omitzero"`
	// Unsure says that the CLI would give no sign if the state had ended.
	Unsure bool `json:"activity_unsure,omitempty"`
	// HasTasks says that it is idle beside a subagent or a background task, whose end will start a turn.
	HasTasks bool `json:"has_tasks,omitempty"`
	// LimitedUntil is when the limit resets, if that is known. Retries says that the CLI then goes on by itself.
	LimitedUntil time.Time `json:"limited_until,omitzero"`
	Retries      bool      `json:"retries,omitempty"`
	// IsSetAside says that it is limited, and is to go on with none of the requests that it owes.
	IsSetAside bool `json:"set_aside,omitempty"`
}

func (a *Agent) doing() Doing {
	c := &a.activity
	if c.state == "" {
		return Doing{}
	}
	if l := &a.limit; c.state == Limited {
		return Doing{Activity: Limited, Since: l.since.Wall, LimitedUntil: l.until, Retries: l.retries, IsSetAside: a.duties.areSetAside}
	}
	isSure := a.endIsReported() || a.route.Probe != nil && !c.probeIsBlind
	return Doing{Activity: c.state, Since: c.changedAt.Wall, Unsure: c.state == Blocked && !isSure}
}

func (d Doing) dialog() string {
	if d.Unsure {
		return "may be blocked on a dialog"
	}
	return "is blocked on a dialog"
}
