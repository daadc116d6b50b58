package agent

import (
	"slices"
	"time"
)

const (
	// LongestLimit is how far ahead a reset can be believed to lie.
	LongestLimit = 32 * 24 * time.Hour
	// afterReset allows for a clock that is a little ahead, and for a reset that is given to the minute.
	afterReset = time.Minute
	// longDelay is how far away a CLI's own next try must be for it to count as limited.
	longDelay = time.Minute
)

// limit is what is known of a usage or rate limit. It lasts through the turns that fail on it, until one succeeds.
type limit struct {
	// since is when it first stopped a turn, and metAt when it last did.
	since, metAt Time
	until        time.Time
	// retries says that the turn goes on, since the CLI itself waits for the reset.
	retries bool
	// alerted says that the person has been called.
	alerted bool
	// tries counts the bells that time has brought, and triedAt is when the last of them began. rungAt is also set by the person's mail.
	tries           int
	triedAt, rungAt Time
}

// nextTry goes by the wall clock, since a limit also passes while the machine sleeps.
func (l *limit) nextTry() time.Time {
	last := Latest(l.metAt.Wall, l.triedAt.Wall)
	switch {
	case l.since.IsZero() || l.retries:
		return time.Time{}
	case l.until.Add(afterReset).After(last):
		return l.until.Add(afterReset)
	case l.tries == 0:
		return last.Add(5 * time.Minute)
	case l.tries == 1:
		return last.Add(15 * time.Minute)
	}
	return last.Add(time.Hour)
}

func (a *Agent) meetLimit(until time.Time, retries bool) {
	l := &a.limit
	if l.since.IsZero() {
		*l = limit{since: a.now}
	}
	l.metAt = a.now
	l.retries = retries
	l.until = time.Time{}
	if ahead := until.Sub(a.now.Wall); ahead > -afterReset && ahead < LongestLimit {
		l.until = until
	}
	if a.named != nil {
		a.bell.metLimit = true
		a.duties.forgetReminders()
	}
}

// delayTurn takes in that the CLI will try a request again by itself.
func (a *Agent) delayTurn(until time.Time) {
	if ahead := until.Sub(a.now.Wall); ahead <= longDelay || ahead >= LongestLimit {
		a.goOn()
		return
	}
	a.activity.stoppedByLimit = false
	a.meetLimit(until, true)
	a.enter(Limited)
}

func (a *Agent) isRetrying() bool { return a.activity.state == Limited && a.limit.retries }

// liftLimit forgets a limit, although no turn has shown that it is over.
func (a *Agent) liftLimit() {
	switch {
	case a.isRetrying():
		a.activity.confirmedAt = a.now
		a.enter(Working)
	case a.activity.state == Limited:
		a.enter(Idle)
	}
	a.limit = limit{}
}

// outliveLimit ends the state once its known reset has passed, unless a bell is to try whether it is over.
func (a *Agent) outliveLimit(box Mailbox) {
	l := &a.limit
	if a.activity.state != Limited || l.until.IsZero() || a.now.Wall.Before(l.until.Add(afterReset)) {
		return
	}
	if l.retries || !a.IsToGoOn(box) {
		a.liftLimit()
	}
}

// isHeldByLimit reports whether dueAtLimit is the rule for the bell. It still is for the first bell after `earshot resume`.
func (a *Agent) isHeldByLimit() bool {
	c := &a.activity
	return c.state == Limited || c.state == Idle && c.stoppedByLimit && a.limit.rungAt.IsZero()
}

// dueAtLimit returns the one bell for all that a limit has stopped, or else says why there is none.
func (a *Agent) dueAtLimit(mail []Mail, box Mailbox) (next *ring, whyNot string) {
	next = a.newRing(mail)
	next.owed = a.cutShort(box)
	next.afterLimit = true
	next.isTimed = !a.now.Wall.Before(a.limit.nextTry())
	switch {
	case len(next.mail)+len(next.owed) == 0:
		return nil, ""
	case a.limit.retries:
		return nil, "The CLI is at a limit, and tries again by itself."
	case !next.isTimed && !a.bell.personWroteSince(mail):
		return nil, "The CLI is at a limit."
	}
	return next, ""
}

// cutShort lists the requests that the agent has read, and is to go on with.
func (a *Agent) cutShort(box Mailbox) []Request {
	return slices.DeleteFunc(slices.Clone(box.Owed), func(request Request) bool {
		return request.IsUnread || !a.isLive(request)
	})
}

func (l *limit) rang(r *ring) {
	l.rungAt = r.began
	if r.isTimed {
		l.tries++
		l.triedAt = r.began
	}
}

// isStoppedByLimit is false while a bell is trying whether the limit is over, or is about to.
func (a *Agent) isStoppedByLimit() bool {
	l := &a.limit
	isTrying := a.bell.trying != nil || a.now.Since(l.rungAt) < min(bellLostAfter, a.now.Since(l.metAt))
	return a.activity.state == Limited && !isTrying && (l.retries || a.now.Wall.Before(l.nextTry()))
}

// alertIfLimited alerts once for each limit that keeps an answer back, however often it is tried.
func (a *Agent) alertIfLimited(box Mailbox) {
	if !a.limit.alerted && a.isStoppedByLimit() && slices.ContainsFunc(box.Owed, a.isLive) {
		a.limit.alerted = true
		a.emit(Alert{Cause: Limited, Text: a.name + " " + a.report.DescribeLimit(a.now.Wall)})
	}
}

// DescribeLimit follows the name of an agent that is [Limited]. It says when that is expected to go on.
func (r Report) DescribeLimit(now time.Time) string {
	text := "has reached a usage or rate limit"
	if r.Retries {
		return text + ". Its CLI tries again by itself at " + Clock(r.LimitedUntil, now) + "."
	}
	if r.LimitedUntil.After(now) {
		text += ", which resets at " + Clock(r.LimitedUntil, now)
	}
	if r.Wake == "" || !r.NextBell.After(now) {
		return text + "."
	}
	return text + ". It is rung at " + Clock(r.NextBell, now) + " to go on."
}

// AwaitsReset is false for a [Limited] agent that should have gone on by now, and whose bell has not rung.
func (r Report) AwaitsReset(now time.Time) bool {
	wasToGoOn := !r.NextBell.IsZero() && (r.Wake != "" || !r.LimitedUntil.IsZero())
	return r.Activity == Limited && (!wasToGoOn || now.Before(r.NextBell))
}

// Clock spells a time of day, with its date unless that is today's.
func Clock(t, now time.Time) string {
	if t.Local().Format(time.DateOnly) == now.Local().Format(time.DateOnly) {
		return t.Local().Format("15:04")
	}
	return t.Local().Format("15:04 on Jan 2")
}
