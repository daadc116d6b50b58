// Package watchdog holds the rules that need no live session: the notices left, unreached and overdue,
// stalls, and an agent that does not come up. The other notices come from package agent.
//
// It does no I/O, reads no clock and starts no goroutine, so any process can keep the watch.
//
//	watchdog.go  a step: what goes in and comes out, and which time counts
//	team.go      what the rules are told of requests and agents
//	notices.go   the notices
//	stalls.go    who is at work for whom, and the words of a stall
//
// Each rule has a scenario in mesh/testdata/scenarios.
package watchdog

import (
	"slices"
	"time"

	"earshot/mesh/internal/agent"
	"earshot/mesh/mail"
)

const (
	// StepEvery is how often a watch takes a step, unless something falls due sooner.
	StepEvery = 5 * time.Second
	// LongestGap is the most time between two steps that the watch counts as having seen.
	LongestGap = 20 * time.Second
	// settleAfter lets the sessions show themselves after a gap, before anything is said of them.
	settleAfter = time.Minute
	// forgottenAfter is the silence from which a request that nobody was watching calls nobody.
	forgottenAfter = 24 * time.Hour
	// takenOverWithin is how soon after another's last step a watch must begin, for no request to count as unwatched.
	takenOverWithin = 5 * time.Minute
)

// A Watch remembers what it has seen. The zero value has seen nothing, and goes by the times in the folder.
type Watch struct {
	steppedAt agent.Time
	// wokeAt is when the watch last went on after a gap, as when the machine has slept. isSettling lasts for a minute from then.
	wokeAt     agent.Time
	isSettling bool
	parts      map[mail.Part]*memory
	// isAlone says that the watch is that of one asker, in its own process.
	isAlone bool
	// isTakingOver says, until its first step is over, that another has watched up to now.
	isTakingOver bool

	// These belong to the step that is being taken. seen is the time since the last one, unless that was a gap.
	now     agent.Time
	seen    time.Duration
	outcome Outcome
}

// A memory is what a watch keeps of one recipient's part in a request.
type memory struct {
	steppedAt agent.Time
	// outOfReachAt and stuckAt are since when it has been seen to be so.
	outOfReachAt, stuckAt agent.Time
	// silence is how long the recipient has been seen to say nothing since its message lastWord.
	silence  time.Duration
	lastWord string

	isOverdue, isForgotten bool
	// isGoing says that somebody was at work for it at the last step.
	isGoing bool
	// stall is that of its present stop, and hasStalled says that an earlier stop had one.
	stall      *mail.Stall
	hasStalled bool
}

// An Outcome is what a step has found.
type Outcome struct {
	Notices []Notice
	// Stalled has the new stalls, and NotUp the agents that have not come up in time. Each calls the person.
	Stalled []mail.Stall
	NotUp   []string
	// IsSettling says that nothing is due yet, since the watch has just gone on after a gap.
	IsSettling bool
	// IsAfterGap says that all this fell due while nobody watched, and is worth one alert at most.
	IsAfterGap bool

	Findings mail.Findings
	// Next is when to take the next step. It is zero if nothing can fall due until somebody uses earshot.
	Next time.Duration
}

// Resume returns a watch that goes on from another's findings. lastStep is zero unless that one ended with something still to fall due.
func Resume(found mail.Findings, lastStep time.Time, now agent.Time) *Watch {
	w := &Watch{parts: map[mail.Part]*memory{}}
	if !lastStep.IsZero() {
		w.steppedAt = agent.Time{Wall: lastStep, Steady: now.Steady}
		w.isTakingOver = now.Wall.Sub(lastStep).Abs() < takenOverWithin
	}
	for _, stall := range found.Stalls {
		w.memoryOf(stall.Part).stall = &stall
	}
	for _, part := range found.Forgotten {
		w.memoryOf(part).isForgotten = true
	}
	for _, part := range found.Overdue {
		w.memoryOf(part).silence = overdueAfter
	}
	return w
}

func (w *Watch) memoryOf(part mail.Part) *memory {
	if w.parts[part] == nil {
		w.parts[part] = new(memory)
	}
	return w.parts[part]
}

// Step takes in the whole folder.
func (w *Watch) Step(now agent.Time, team Team) Outcome {
	w.begin(now, team)
	chains := newChains(team)
	w.findNotices(team, chains)
	w.findStalls(team, chains)
	w.findNotUp(team)
	return w.end()
}

// StepAlone is for a process that knows only one asker's requests. It cannot tell a silent recipient from one that waits for others.
func (w *Watch) StepAlone(now agent.Time, team Team) []Notice {
	w.isAlone = true
	w.begin(now, team)
	w.seen = 0
	w.findNotices(team, newChains(team))
	return w.end().Notices
}

func (w *Watch) begin(now agent.Time, team Team) {
	w.now = now
	w.seen = 0
	w.outcome = Outcome{}
	isGap := !w.steppedAt.IsZero() && now.Wall.Sub(w.steppedAt.Wall).Abs() > LongestGap
	switch {
	case isGap:
		w.wokeAt = now
		w.isSettling = !w.isAlone // which has a gap whenever its asker does not look
	case w.steppedAt.IsZero():
	default:
		w.seen = now.Since(w.steppedAt)
	}
	w.steppedAt = now
	if w.isSettling && w.hasPassed(now.Since(w.wokeAt), settleAfter) {
		w.isSettling = false
		w.outcome.IsAfterGap = true
	}
	if w.parts == nil {
		w.parts = map[mail.Part]*memory{}
	}
	for i := range team.Open {
		w.recall(&team.Open[i], isGap)
	}
}

func (w *Watch) recall(request *Request, isGap bool) {
	m := w.memoryOf(request.part())
	request.memory = m
	wasUnwatched := !w.isTakingOver && (m.steppedAt.IsZero() || isGap && !m.isGoing)
	isOld := w.now.Wall.Sub(agent.Latest(request.Time, request.Heard, request.Due, request.To.StartedAt)) > forgottenAfter
	m.isForgotten = isOld && (m.isForgotten || wasUnwatched)
	if m.isForgotten {
		w.outcome.Findings.Forgotten = append(w.outcome.Findings.Forgotten, request.part())
	}
	if m.steppedAt.IsZero() {
		m.lastWord = request.LastWord
	}
	m.steppedAt = w.now
	if isGap {
		m.outOfReachAt = agent.Time{}
		m.stuckAt = agent.Time{}
	}
}

// end forgets the requests that have closed.
func (w *Watch) end() Outcome {
	for part, m := range w.parts {
		if m.steppedAt != w.now {
			delete(w.parts, part)
		}
	}
	w.isTakingOver = false
	w.outcome.IsSettling = w.isSettling
	slices.Sort(w.outcome.NotUp)
	slices.Sort(w.outcome.Findings.Helped)
	return w.outcome
}

// hasPassed reports whether a span is over. If not, it sees to a step at its end.
func (w *Watch) hasPassed(elapsed, span time.Duration) bool {
	if elapsed < span {
		w.stepWithin(span - elapsed)
	}
	return elapsed >= span
}

// stepWithin says that something can still fall due.
func (w *Watch) stepWithin(span time.Duration) {
	if w.outcome.Next == 0 {
		w.outcome.Next = StepEvery
	}
	w.outcome.Next = min(w.outcome.Next, span)
}

func (w *Watch) findNotUp(team Team) {
	for name, party := range team.Parties {
		isAwaited := party.IsStarting && !party.HasCalled
		if isAwaited && w.hasPassed(w.now.Wall.Sub(party.StartedAt), agent.BlockedAfter) && !w.isSettling {
			w.outcome.NotUp = append(w.outcome.NotUp, name)
		}
	}
}
