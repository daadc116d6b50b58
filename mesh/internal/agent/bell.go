package agent

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"earshot/mesh/internal/ident"
)

// A bell is one fixed sentence that starts a turn of the agent's CLI. Its rules are of two kinds:
// [Mail.WhySilent] judges one message, and [Agent.dueRing] decides when those that pass are announced.

const (
	// echoWindow is how long the same words from the same sender stay silent.
	echoWindow = time.Minute
	// renewAfter is when newer mail rings although the last bell was never followed by a fetch.
	renewAfter = 10 * time.Minute
	// turnStart is how long a CLI may still look idle after it was rung.
	turnStart = 2 * time.Second
	// A bell that the CLI may have dropped is repeated after repeatAfter, at most maxRepeats times.
	repeatAfter = 2 * time.Minute
	maxRepeats  = 2
	// leftoverGrace lets an agent go on to the rest of its mail before that rings again.
	leftoverGrace = 10 * time.Second
	// bellLostAfter is when a bell or a reminder that has started no turn counts as dropped.
	bellLostAfter = time.Minute
)

// WhySilent says why a message deserves no bell, or is "" if it deserves one. Its sender is told the same.
func (m Mail) WhySilent() string {
	switch {
	case m.IsQuiet:
		return "Quiet mail rings no bell."
	case m.MayBeEcho() && !m.SaidBefore.IsZero() && m.Time.Sub(m.SaidBefore).Abs() < echoWindow:
		return "The same words were sent within the last minute, so they ring no bell."
	}
	return ""
}

// MayBeEcho is false for mail that rings even if its text repeats, as a second "Done." or the person's second "go on" must.
// Any other repeat is how two agents get into a loop.
func (m Mail) MayBeEcho() bool {
	return !m.IsQuiet && !m.IsRequest && !m.IsNotice && !m.IsAnswer && !isPerson(m.From)
}

func isPerson(name string) bool {
	local, _ := ident.Split(name)
	return local == ident.Human
}

// bell is what the rules remember.
type bell struct {
	// trying is the ring that is under way, if one is.
	trying *ring
	// obstacle is why the last try did not ring.
	obstacle   error
	failedAt   Time
	retryAfter time.Duration
	// succeededAt is when a try last rang, for mail or not, and turnsAtTry is activity.turns when that began.
	succeededAt Time
	turnsAtTry  int

	// outstanding is set from a bell until the agent fetches.
	outstanding bool
	// announced is the newest message that the last bell was for.
	announced Mail
	rungAt    Time
	repeats   int
	// turnEnded says that the turn which had the outstanding bell has ended.
	turnEnded bool
	// turnsAtRing is activity.turns when it rang. A higher count means that a turn has begun since.
	turnsAtRing int
	// hinted is set from a hint until the next fetch or the turn's end. rungByHint says that only the hint has announced the mail.
	hinted, rungByHint bool
	// metLimit says that a limit has stopped a turn since the outstanding bell.
	metLimit bool

	fetches   int
	fetchedAt Time
	peeked    bool
	resumes   int

	// explained is the last diagnostic, which is not repeated.
	explained string
}

// A ring is one try at ringing the bell.
type ring struct {
	mail []Mail
	// repeat is 0 for a new bell, and counts the repeats of one that may have been dropped.
	repeat int
	// owed is set instead of mail for a bell about requests that are read and open. inherited says that an earlier session read them.
	owed      []Request
	inherited bool
	// forProgress says that it asks about them while a background task runs.
	forProgress bool
	// afterLimit says that it takes up what a limit has stopped, both mail and owed. isTimed says that the person did not bring it forward.
	afterLimit, isTimed bool

	// These are as they were when it began.
	began          Time
	fetches, turns int
}

func (a *Agent) newRing(mail []Mail) *ring {
	return &ring{mail: mail, began: a.now, fetches: a.bell.fetches, turns: a.activity.turns}
}

func (r *ring) newest() Mail { return r.mail[len(r.mail)-1] }

// catchUp takes in what has happened to the mailbox by other hands.
func (a *Agent) catchUp(box Mailbox) {
	b := &a.bell
	if box.Resumes != b.resumes { // all unread mail is to ring at once
		a.liftLimit()
		b.resumes = box.Resumes
		b.outstanding = false
		b.announced = Mail{}
		b.retryAfter = 0
	}
	if b.outstanding && !box.isUnread(b.announced) {
		b.outstanding = false // it was answered or acknowledged, which is as good as a fetch
	}
}

// toAnnounce lists the unread mail that deserves a bell and that no call is handing over. It also says why the last of the rest does not.
func (a *Agent) toAnnounce(box Mailbox) (mail []Mail, whyNot string) {
	withdrawn, unread := map[string]bool{}, map[string]bool{}
	for _, m := range box.Unread {
		unread[m.ID] = !a.calls.HandingOver[m.ID]
		withdrawn[m.Withdraws] = true
	}
	for _, m := range box.Unread {
		switch {
		case a.calls.HandingOver[m.ID]:
		case a.isSetAside(m.Start):
			whyNot = "The person has interrupted the agent since this mail came."
		case a.isOld(m.Time):
			whyNot = "Mail that is over an hour old waits for the session's first prompt."
		case withdrawn[m.ID] && m.Start > a.bell.announced.Start: // or the mail before it would seem new
		case m.Withdraws != "" && a.isAtWork() && !unread[m.Withdraws]:
			mail = append(mail, m)
		case m.WhySilent() != "":
			whyNot = m.WhySilent()
		default:
			mail = append(mail, m)
		}
	}
	return mail, whyNot
}

// isAtWork reports whether the model is in a turn. Only then is it told that a request which it has read is withdrawn.
func (a *Agent) isAtWork() bool { return a.activity.state == Working && !a.activity.onlyProbed }

// isWorthATurn is false for withdrawals alone, which may join a turn and never start one.
func isWorthATurn(mail []Mail) bool {
	return slices.ContainsFunc(mail, func(m Mail) bool { return !m.IsQuiet })
}

func (a *Agent) ringIfDue(box Mailbox) {
	b := &a.bell
	if b.trying != nil {
		return
	}
	var next *ring
	mail, why := a.toAnnounce(box)
	if (a.route.OnlyWhenIdle || a.route.BetweenTurns) && !isWorthATurn(mail) {
		mail = nil // this bell would come after the turn
	}
	switch {
	case a.isHeldByLimit():
		next, why = a.dueAtLimit(mail, box)
	case len(mail) > 0:
		next, why = a.dueRing(mail)
	}
	if next == nil && !a.awaitsFetch() && !a.isHeldByLimit() {
		next = a.dueReminder(box)
	}
	if next == nil && len(mail) == 0 && isPassing(b.obstacle) {
		b.obstacle = nil // no later try would show that it has passed
	}
	if next == nil {
		a.explainSilence(why, box)
		return
	}
	if held := a.whyHeldBack(box); held != "" {
		a.explainSilence(held, box)
		return
	}
	if a.now.Since(b.failedAt) >= b.retryAfter {
		b.trying = next
		a.emit(Ring{Sentence: next.sentence()})
	}
}

// dueRing returns the bell to ring now for some mail, or else says why there is none.
func (a *Agent) dueRing(mail []Mail) (next *ring, whyNot string) {
	b := &a.bell
	next = a.newRing(mail)
	hasNewer := next.newest().ID != b.announced.ID
	sinceBell := a.now.Since(b.rungAt)
	if hasNewer { // its sender went by the wall clock, which goes on while the machine sleeps
		sinceBell = max(sinceBell, a.now.Wall.Sub(b.rungAt.Wall))
	}

	switch {
	case hasNewer && (a.silenceAfterBell() == 0 || b.personWroteSince(mail)):
	case !b.outstanding && b.peeked:
		return nil, "The agent has seen this mail, and left it unread."
	case !b.outstanding && a.now.Since(b.fetchedAt) < leftoverGrace:
		return nil, "The agent has just fetched, and may go on to the rest."
	case !b.outstanding:
	case b.turnEnded && b.rungByHint, b.metLimit && a.activity.state == Idle: // the mail has not had a turn of its own
	case a.willRepeat() && sinceBell >= repeatAfter:
		next.repeat = b.repeats + 1
	case !hasNewer:
		return nil, ""
	case sinceBell < a.silenceAfterBell():
		return nil, "It was rung for earlier mail, and has not fetched that yet."
	}
	return next, ""
}

// silenceAfterBell is how long after the last bell another agent's newer mail rings none.
// An agent that has not fetched since may be busy, and should then hear only that one.
func (a *Agent) silenceAfterBell() time.Duration {
	b := &a.bell
	switch {
	case !b.outstanding || b.turnEnded:
		return 0
	case a.route.OnlyWhenIdle:
		return turnStart
	case a.willRepeat():
		return repeatAfter
	}
	return renewAfter
}

// nextBell is the time before which another agent's mail rings no bell, or the zero time if that is not worth telling a sender.
func (a *Agent) nextBell() time.Time {
	silence := a.silenceAfterBell()
	switch {
	case a.activity.state == Limited:
		return a.limit.nextTry()
	case silence <= turnStart || a.calls.HandingOver[a.bell.announced.ID]:
		return time.Time{}
	}
	return a.bell.rungAt.Wall.Add(silence)
}

// whyHeldBack says why no bell may be tried now, whatever it is for.
func (a *Agent) whyHeldBack(box Mailbox) string {
	switch {
	case a.route.Ring == nil:
		return "The session has none so far."
	case a.interruption.isUnderWay:
		return "The person is interrupting the agent."
	case a.calls.Waiting:
		return "A call is waiting for mail, and hands it over."
	case box.Muted != "":
		return "The agent is " + box.Muted + "."
	case a.route.IgnoresDialogs && a.activity.state == Blocked:
		return "The CLI is on a dialog."
	// A turn that has long been silent holds nothing back, since its hooks may be lost.
	case a.route.BetweenTurns && a.activity.inTurn() && a.now.Since(a.activity.signAt) < workingLapses:
		return "The CLI is in a turn, so the bell comes after its next tool call or at the turn's end."
	}
	return ""
}

func (a *Agent) explainSilence(why string, box Mailbox) {
	switch {
	case why == "":
		a.bell.explained = ""
	case len(box.Unread) == 0:
		a.explain("no reminder: " + why)
	default:
		a.explain("no bell for " + box.Unread[len(box.Unread)-1].ID + ": " + why)
	}
}

func (a *Agent) explain(text string) {
	if text != a.bell.explained {
		a.bell.explained = text
		a.emit(Explain{Text: text})
	}
}

// personWroteSince reports whether any of the mail that came after the last bell is from the person.
func (b *bell) personWroteSince(mail []Mail) bool {
	for _, m := range slices.Backward(mail) {
		if m.ID == b.announced.ID {
			return false
		}
		if isPerson(m.From) {
			return true
		}
	}
	return false
}

// awaitsFetch reports whether a recent bell may yet lead to a fetch, so that another would cost a needless turn.
func (a *Agent) awaitsFetch() bool {
	return a.bell.outstanding && !a.bell.turnEnded && a.now.Since(a.bell.rungAt) < bellLostAfter
}

func (a *Agent) willRepeat() bool { return a.route.Unconfirmed && a.bell.repeats < maxRepeats }

// Rang is the outcome of a [Ring].
type Rang struct {
	// CheckErr is from the route's Check. Without one, Err is from its Ring.
	CheckErr, Err error
}

func (in Rang) apply(a *Agent) {
	b := &a.bell
	r := b.trying
	b.trying = nil
	b.obstacle = in.Err
	a.check.found = in.CheckErr
	if err := cmp.Or(in.CheckErr, in.Err); err != nil {
		// The next try comes at the next tick, or after ten times as long as this one took.
		b.failedAt = r.began
		b.retryAfter = min(max(time.Second/2, 10*a.now.Since(r.began)), 30*time.Second)
		a.explain("no bell: It was tried, but " + err.Error())
		return
	}
	b.succeededAt = a.now
	b.turnsAtTry = r.turns
	if len(r.mail) > 0 {
		a.noteAnnounced(r)
	}
	if r.afterLimit {
		a.limit.rang(r)
	}
	a.duties.reminded(r, a.now)
	a.explain("rang: " + r.news())
	a.emit(SpendWake{})
}

// noteAnnounced allows for a quick agent, which may have fetched or even ended its turn while the ring was under way.
func (a *Agent) noteAnnounced(r *ring) {
	b := &a.bell
	b.outstanding = b.fetches == r.fetches
	b.turnEnded = a.activity.turns > r.turns && a.activity.isAtRest()
	b.metLimit = a.limit.metAt.Since(r.began) > 0 && !a.limit.metAt.IsZero()
	b.rungByHint = false
	b.turnsAtRing = r.turns
	b.announced = r.newest()
	b.rungAt = a.now
	b.repeats = r.repeat
}

func (b *bell) fetched(now Time, peeked bool) {
	b.outstanding = false
	b.hinted = false
	b.fetches++
	b.fetchedAt = now
	b.peeked = peeked
}

// endTurn takes the count of prompts so far. A bell that no prompt has followed still waits in the CLI's queue.
func (b *bell) endTurn(turns int) {
	b.turnEnded = b.rungByHint || turns > b.turnsAtRing
	b.hinted = false
}

// isPassing tells an obstacle from a failure, which stays until a ring succeeds.
func isPassing(obstacle error) bool {
	return errors.Is(obstacle, ErrBusy) || errors.Is(obstacle, ErrNeedsPerson)
}
