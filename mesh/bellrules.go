package mesh

import (
	"errors"
	"slices"
	"time"

	"earshot/logs"
	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/mailbox"
	"earshot/mesh/internal/presence"
)

// The rules for bells are of two kinds. whySilent judges one message, and
// bellState.due decides when the messages that pass it are announced.
// bellState.nextBell predicts due for senders, so change the two together.
//
// Related rules live elsewhere: pauses and the hourly budget in presence.Profile.WhyMuted,
// mail that is too old for a new session in owner.isOld, bells in the middle
// of a turn in hint.go, and reminders of requests in duties.go.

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
)

// whySilent says why a message deserves no bell, or is "" if it deserves one.
// The message lies in the log at start. isAnswer says that it closes a request.
func whySilent(log *mailbox.Log, start int64, message mailbox.Message, isAnswer bool) string {
	switch {
	case message.Quiet:
		return "Quiet mail rings no bell."
	case message.ExpectReply || message.Notice != "" || isAnswer:
		return "" // these ring even if their text repeats, as a second "Done." does
	case !mailbox.LooksRedacted(message.Text) && isEcho(log, start, message):
		return "The same words were sent within the last minute, so they ring no bell."
	}
	return ""
}

// isEcho tells a repeat of what the sender said just before, which is how two agents get into a loop.
func isEcho(log *mailbox.Log, start int64, message mailbox.Message) bool {
	// Only lines that hold the start of the text, as JSON spells it, are parsed.
	quoted := logs.Encode(ident.Clip(message.Text, 256))
	sameStart := logs.Containing(string(quoted[len(`"`) : len(quoted)-len("\"\n")]))
	// A minute's mail is taken to fit into this much of the log.
	lookBack := 32<<10 + 2*int64(len(message.Text))
	for r := range mailbox.Parsed(log.Backward(max(0, start-lookBack), start, sameStart), mailbox.ParseReceived) {
		if r.From == message.From && r.Text == message.Text && !r.Quiet {
			return presence.Within(echoWindow, r.Time, message.Time)
		}
	}
	return false
}

// A fetchKind says whether a fetch marked its mail as read.
type fetchKind int

const (
	consuming fetchKind = iota
	peeking
)

// bellState is what the rules remember. It times its steps on the monotonic clock.
type bellState struct {
	running bool
	// deserving caches, for each unread message, whether it deserves a bell.
	deserving map[string]bool

	// outstanding is set from a bell until the agent fetches.
	outstanding     bool
	announced       string // the id of the newest message that the last bell was for
	rungAt          time.Time
	rungAtForOthers time.Time // the same on the wall clock, which other processes can compare
	repeats         int
	// turnEnded says that the turn which had the outstanding bell has ended.
	turnEnded bool
	// turnsAtRing is activityState.turns when it rang. A higher count means that a turn has begun since.
	turnsAtRing int
	// hinted is set from a hint until the next fetch or the turn's end. rungByHint says that only the hint has announced the mail.
	hinted     bool
	rungByHint bool

	fetches   int
	fetchedAt time.Time
	lastFetch fetchKind
	resumes   int // how often `earshot resume` had been run when the profile was last read

	// obstacle is why the last try did not ring.
	obstacle error
	retryAt  time.Time
}

// A ring is one try at ringing the bell.
type ring struct {
	mail []mailbox.Envelope
	// repeat is 0 for a new bell, and counts the repeats of one that may have been dropped.
	repeat int
	// owed is set instead of mail for a bell about requests that are read and open. inherited says that an earlier session read them.
	owed      []mailbox.Request
	inherited bool

	began   time.Time
	fetches int // bellState.fetches when it began
	turns   int // activityState.turns when it began
}

func (r ring) newest() string { return r.mail[len(r.mail)-1].ID }

// due decides whether to ring now for the given mail, which is not empty.
func (b *bellState) due(mail []mailbox.Envelope, route Route) (ring, bool) {
	next := ring{mail: mail, began: time.Now(), fetches: b.fetches}
	hasNewer := next.newest() != b.announced
	sinceBell := time.Since(b.rungAt)

	if !b.outstanding {
		// What a peek left unread was left on purpose.
		leftOver := b.lastFetch == consuming && time.Since(b.fetchedAt) >= leftoverGrace
		return next, hasNewer || leftOver
	}
	// The agent has not fetched since the last bell. It may be busy, and should then hear only that one.
	switch {
	case b.personWroteSince(mail):
		return next, true
	case b.turnEnded && (hasNewer || b.rungByHint):
		return next, true // the agent is not busy after all: it ended a turn without fetching
	case hasNewer && route.OnlyWhenIdle:
		return next, sinceBell >= turnStart
	case b.willRepeat(route) && sinceBell >= repeatAfter:
		next.repeat = b.repeats + 1
		return next, true
	}
	return next, hasNewer && sinceBell >= renewAfter
}

// personWroteSince reports whether any of the mail that came after the last bell is from the person.
func (b *bellState) personWroteSince(mail []mailbox.Envelope) bool {
	for _, e := range slices.Backward(mail) {
		if e.ID == b.announced {
			return false
		}
		if sender, _ := ident.Split(e.From); sender == Human {
			return true
		}
	}
	return false
}

// awaitsFetch reports whether a recent bell may yet lead to a fetch, so that another would cost a needless turn.
func (b *bellState) awaitsFetch() bool {
	return b.outstanding && !b.turnEnded && time.Since(b.rungAt) < bellLostAfter
}

func (b *bellState) willRepeat(route Route) bool {
	return route.Unconfirmed && b.repeats < maxRepeats
}

// nextBell tells senders what due will decide: the time before which another
// agent's mail rings no bell, or the zero time if it rings at once.
func (b *bellState) nextBell(route Route) time.Time {
	switch {
	case !b.outstanding || b.turnEnded || route.OnlyWhenIdle:
		return time.Time{}
	case b.willRepeat(route):
		return b.rungAtForOthers.Add(repeatAfter)
	}
	return b.rungAtForOthers.Add(renewAfter)
}

func (b *bellState) rang(r ring, wallTime time.Time) {
	b.turnEnded = false
	b.rungByHint = false
	b.turnsAtRing = r.turns
	b.outstanding = b.fetches == r.fetches // a quick agent has fetched already
	b.announced = r.newest()
	b.rungAt = time.Now()
	b.rungAtForOthers = wallTime
	b.repeats = r.repeat
	b.obstacle = nil
}

// failed sets the next try: at the next poll, or after ten times as long as this one took, up to 30 s.
func (b *bellState) failed(r ring, err error) {
	b.obstacle = err
	pause := max(bellPoll/2, 10*time.Since(r.began))
	b.retryAt = r.began.Add(min(pause, 30*time.Second))
}

func (b *bellState) fetched(kind fetchKind) {
	b.outstanding = false
	b.hinted = false
	b.fetches++
	b.fetchedAt = time.Now()
	b.lastFetch = kind
}

// endTurn takes the count of prompts so far. A bell that no prompt has followed still waits in the CLI's queue.
func (b *bellState) endTurn(turns int) {
	b.turnEnded = b.rungByHint || turns > b.turnsAtRing
	b.hinted = false
}

// nothingToAnnounce forgets an obstacle that passes, since no later try will show that it has. A failure stays.
func (b *bellState) nothingToAnnounce() {
	if errors.Is(b.obstacle, ErrBusy) || errors.Is(b.obstacle, ErrNeedsPerson) {
		b.obstacle = nil
	}
}

// noteResumes starts afresh if the person has run `earshot resume`, so that all unread mail rings at once.
func (b *bellState) noteResumes(count int) {
	if count != b.resumes {
		b.resumes = count
		b.outstanding = false
		b.announced = ""
	}
}
