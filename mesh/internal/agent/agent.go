// Package agent holds the rules of one live session: what its CLI is doing, when its bell
// rings, when it is reminded of a request, and when its askers get the notices idle, blocked and limited.
//
// It does no I/O, reads no clock and starts no goroutine. [Agent.Step] takes the time and an
// [Input], and returns the [Effect]s that package mesh then carries out. A slow effect, such as
// a ring, comes back as another input.
//
//	agent.go     the inputs and the effects
//	route.go     what is peculiar to a CLI, and whether its bell can ring
//	activity.go  working, idle or blocked
//	failure.go   the kinds of error that end a turn
//	limit.go     a usage or rate limit, and the bells that try whether it is over
//	interrupt.go what the person's interruption sets aside
//	bell.go      which mail rings, and when
//	hint.go      a bell in the middle of a turn
//	duties.go    requests: the reminder, and the notices that only the session can know of
//	mailbox.go   what the rules are told of mail and requests
//	reach.go     the one answer to "will it wake?", and the wake budget
//	sentence.go  the words of a bell
//
// Each rule has a scenario in mesh/testdata/scenarios.
package agent

import (
	"maps"
	"time"
)

// An Agent is the state of one session. The zero value has no name and no bell.
type Agent struct {
	// now and effects belong to the step that is being taken.
	now     Time
	effects []Effect

	route    Route
	check    check
	activity activity
	limit    limit
	report   Report
	// named is nil while the session has no name.
	*named
}

// named is the part of the state that a session loses with its name.
type named struct {
	name     string
	joinedAt Time
	// oldBefore keeps mail from before this time from ringing. It is zero from the first prompt on.
	oldBefore time.Time
	// calls are the agent's tool calls that are under way.
	calls        Calls
	bell         bell
	duties       duties
	interruption interruption
}

// Step takes in one input.
func (a *Agent) Step(now Time, input Input) []Effect {
	a.now = now
	a.effects = nil
	input.apply(a)
	a.renewReport()
	return a.effects
}

func (a *Agent) emit(effect Effect) { a.effects = append(a.effects, effect) }

// NeedsTicks is false while nothing can come of a [Tick] or a [Look], unless the agent makes a call or its CLI a sign.
func (a *Agent) NeedsTicks() bool {
	return a.route.Ring != nil || a.activity.inTurn() || a.activity.state == Limited || a.mayWorkUnseen() || len(a.duties.byID) > 0
}

// An Input is something that has happened. All but [Sign], [Route] and [Joined] need a name.
type Input interface{ apply(*Agent) }

// Joined says that the session has taken a name, and given up any other.
type Joined struct {
	Name string
	// Provisional says that earshot chose the name, for a session that may have been opened for something else.
	Provisional bool
	// Owed are the open requests that earlier sessions under the name have left.
	Owed []Request
	// Resumes is [Mailbox.Resumes] so far.
	Resumes int
}

// oldMail is the age from which mail waits for the first prompt of a session whose name is provisional.
const oldMail = time.Hour

func (in Joined) apply(a *Agent) {
	a.named = &named{name: in.Name, joinedAt: a.now, bell: bell{resumes: in.Resumes}}
	a.report = Report{}
	// The outcomes of what was asked under the former name do not come.
	a.activity.probing = false
	a.check.isRunning = false
	// Some CLIs can be named only at their first prompt.
	if in.Provisional && a.activity.typedPrompts == 0 {
		a.oldBefore = a.now.Wall.Add(-oldMail)
	}
	a.duties.inherit(in.Owed)
}

func (n *named) isOld(sent time.Time) bool { return sent.Before(n.oldBefore) }

// Called says that the agent has called a tool, and so made the name its own.
type Called struct{}

func (Called) apply(a *Agent) {
	a.oldBefore = time.Time{}
	if a.activity.state == Working { // its model has answered, so a later limit is a new one
		a.limit = limit{}
	}
}

// Calls says what the agent's tool calls are doing. Give it whenever that changes.
type Calls struct {
	// HandingOver has the ids of the mail that is on its way to the agent.
	HandingOver map[string]bool
	// Waiting says that a call blocks for mail.
	Waiting bool
}

func (in Calls) apply(a *Agent) {
	if a.calls.Waiting && !in.Waiting {
		a.report.Changed = a.now.Wall
	}
	a.calls = Calls{HandingOver: maps.Clone(in.HandingOver), Waiting: in.Waiting}
}

// Fetched says that mail was handed over.
type Fetched struct {
	// Peek says that it stays unread.
	Peek bool
	// Requests has the ids of the requests among it, and LogSize is how long the agent's log is now.
	Requests []string
	LogSize  int64
}

func (in Fetched) apply(a *Agent) {
	a.bell.fetched(a.now, in.Peek)
	if in.Peek {
		return
	}
	for _, id := range in.Requests {
		d := a.duties.of(Request{ID: id})
		d.readTo = in.LogSize
		d.sentAt = time.Time{}
		a.noteRead(d)
	}
}

// A Tick lets time pass. Give it every second.
type Tick struct{}

func (Tick) apply(a *Agent) {
	a.doubtActivity()
	a.alertIfBlocked()
}

// A Look is the agent's mailbox as it is now. Give it every second, and whenever mail may have come.
type Look struct{ Mailbox }

func (in Look) apply(a *Agent) {
	a.activity.isDismissed = a.doing().Unsure && a.activity.changedAt.Wall.Equal(in.DismissedDialog)
	a.catchUp(in.Mailbox)
	a.outliveLimit(in.Mailbox)
	a.noteExcuses(in.Mailbox)
	a.ringIfDue(in.Mailbox)
	a.notifyAskers(in.Mailbox)
	a.alertIfLimited(in.Mailbox)
	a.checkRoute()
}

// An Effect is something to do.
type Effect interface{ effect() }

type (
	// Ring calls the route's Check, and then its Ring with the sentence. Its outcome is [Rang].
	Ring struct{ Sentence string }
	// Probe calls the route's Probe. Its outcome is [Probed].
	Probe struct{}
	// Check calls the route's Check. Its outcome is [Checked].
	Check struct{}
	// Hint is the answer to [ToolEnded]: a sentence to show the model now.
	Hint struct{ Sentence string }
	// DropBell is the answer to [BellArrived], if the bell is no longer needed.
	DropBell struct{}
	// SpendWake counts a bell against the [Budget].
	SpendWake struct{}
	// Notify writes notices to their askers. Each one that fails comes back as [NoticeFailed].
	Notify struct{ Notices []Notice }
	// Alert calls the person, because the agent is [Blocked] or [Limited].
	Alert struct {
		Cause Activity
		Text  string
	}
	// Explain is a diagnostic that says why a bell rang or did not.
	Explain struct{ Text string }
)

func (Ring) effect()      {}
func (Probe) effect()     {}
func (Check) effect()     {}
func (Hint) effect()      {}
func (DropBell) effect()  {}
func (SpendWake) effect() {}
func (Notify) effect()    {}
func (Alert) effect()     {}
func (Explain) effect()   {}
