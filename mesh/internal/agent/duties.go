package agent

import (
	"slices"
	"time"

	"earshot/mesh/internal/ident"
	"earshot/mesh/mail"
)

const (
	// remindAfter is how long an agent may be idle on a request that it has read.
	// It gets remindPersonAfter if the person is at its terminal.
	remindAfter       = 10 * time.Second
	remindPersonAfter = 5 * time.Minute
	// askAfter is how long it may be idle beside a background task, before it is asked once for its answer or its progress.
	askAfter     = 10 * time.Minute
	maxLastWords = 2000

	// UnreachedAfter is how long an agent is out of reach before its askers hear of it.
	UnreachedAfter = time.Minute
)

// A duty is what an agent remembers of one request that it owes. A new session starts without it.
type duty struct {
	// readTo is how long the log was when the request was read. The agent's own requests beyond that may serve this one.
	readTo int64
	// sentAt stands in for that until this session reads it. Without it, two requests that crossed could excuse each other for ever.
	sentAt time.Time
	// promptsAtRead is how many prompts the person had typed then.
	promptsAtRead int
	// readThisTurn is set until the turn that read it ends, and lastWords are those of that turn.
	readThisTurn bool
	lastWords    string
	// excusedAt is when the agent was last seen to wait for something that will wake it.
	excusedAt Time

	// untold is set for a request that an earlier session read, until this one has been shown it. unrung is cleared by a bell too.
	untold, unrung bool

	remindedAt      Time
	turnsAtReminder int
	// askedAt is when it was asked for progress, and gaveProgress says that it has sent some since.
	askedAt      time.Time
	gaveProgress bool
	// notices has the kinds that its asker was sent.
	notices []string
}

// duties is an agent's side of the requests that it has received.
type duties struct {
	byID map[string]*duty
	// areSetAside says that there were some at the last look, and that none was [named.isLive].
	areSetAside bool
}

// isLive reports whether the agent is to get on with a request that it owes.
func (n *named) isLive(request Request) bool {
	return !n.isOld(request.Time) && !n.isSetAside(request.Start)
}

func (s *duties) of(request Request) *duty {
	if s.byID[request.ID] == nil {
		s.byID = with(s.byID, request.ID, &duty{readTo: request.Start, sentAt: request.Time})
	}
	return s.byID[request.ID]
}

func (s *duties) inherit(owed []Request) {
	for _, request := range owed {
		d := s.of(request)
		d.untold = !request.IsUnread
		d.unrung = d.untold
	}
}

// IsInherited reports whether an earlier session read a request, so that no fetch returns it, and this one has not been shown it.
func (a *Agent) IsInherited(id string) bool {
	return a.duties.byID[id] != nil && a.duties.byID[id].untold
}

// HasInherited reports whether [Agent.IsInherited] holds for any request.
func (a *Agent) HasInherited() bool {
	for _, d := range a.duties.byID {
		if d.untold {
			return true
		}
	}
	return false
}

// SawInherited says that the agent has been shown the requests that it inherited. They then count as read in this turn.
type SawInherited struct{}

func (SawInherited) apply(a *Agent) {
	for _, d := range a.duties.byID {
		if d.untold {
			a.noteRead(d)
		}
	}
}

func (a *Agent) noteRead(d *duty) {
	d.untold = false
	d.unrung = false
	d.readThisTurn = true
	d.promptsAtRead = a.activity.typedPrompts
}

func (s *duties) reminded(r *ring, now Time) {
	for _, request := range r.owed {
		d := s.of(request)
		d.unrung = false
		if r.forProgress {
			d.askedAt = r.began.Wall
		}
		if !r.inherited && !r.afterLimit {
			d.remindedAt = now
			d.turnsAtReminder = r.turns
		}
	}
}

// forgetReminders is for a turn that had no chance to heed them.
func (s *duties) forgetReminders() {
	for _, d := range s.byID {
		d.remindedAt = Time{}
		if !d.gaveProgress {
			d.askedAt = time.Time{}
		}
	}
}

func (s *duties) endTurn(lastWords string) {
	for _, d := range s.byID {
		if d.readThisTurn {
			d.lastWords = tail(lastWords, maxLastWords)
		}
		d.readThisTurn = false
	}
}

// tail returns the end of a text, where a model puts its conclusion.
func tail(text string, bytes int) string {
	if len(text) <= bytes {
		return text
	}
	const cut = "…"
	return cut + ident.Clip(text[len(text)-bytes+len(cut):], bytes)
}

// noteExcuses also forgets the requests that have closed.
func (a *Agent) noteExcuses(box Mailbox) {
	var open map[string]*duty
	for _, request := range box.Owed {
		d := a.duties.of(request)
		open = with(open, request.ID, d)
		if !d.gaveProgress && !d.askedAt.IsZero() && request.ProgressAt.After(d.askedAt) {
			d.gaveProgress = true
			d.remindedAt = Time{} // one is still to come if the task's end brings no answer
		}
		if a.awaitsHelp(d, box) {
			d.excusedAt = a.now
		}
	}
	a.duties.byID = open
	a.duties.areSetAside = len(box.Owed) > 0 && !slices.ContainsFunc(box.Owed, a.isLive)
}

// awaitsHelp reports whether a background task runs, or a request that the agent has made since reading this one has no outcome yet.
func (a *Agent) awaitsHelp(d *duty, box Mailbox) bool {
	mayHelp := func(own Request) bool { return own.Start >= d.readTo && own.Time.After(d.sentAt) && box.isAwaited(own) }
	isTaskTrusted := d.gaveProgress || d.askedAt.IsZero() && !a.hasBeen(Idle, askAfter)
	return a.hasBackground() && isTaskTrusted || slices.ContainsFunc(box.Asked, mayHelp)
}

// isToBeAsked reports whether the next reminder is the one that asks for progress.
func (a *Agent) isToBeAsked(d *duty) bool { return a.hasBackground() && d.askedAt.IsZero() }

// isExcused reports whether something will wake an idle agent to go on with a request, or is just doing so.
func (a *Agent) isExcused(d *duty, box Mailbox) bool {
	isWaking := a.now.Since(d.excusedAt) < min(remindAfter, a.now.Since(a.activity.changedAt))
	return isWaking || a.awaitsHelp(d, box)
}

// dueReminder returns the bell to ring now for requests that are read and open, if there is one.
func (a *Agent) dueReminder(box Mailbox) *ring {
	var inherited, neglected []Request
	for _, request := range box.Owed {
		d := a.duties.of(request)
		switch {
		case !a.isLive(request):
		case d.unrung:
			inherited = append(inherited, request)
		case (d.remindedAt.IsZero() || a.isToBeAsked(d)) && a.isNeglected(request, box):
			neglected = append(neglected, request)
		}
	}
	next := a.newRing(nil)
	switch {
	case len(inherited) > 0:
		next.owed = inherited
		next.inherited = true
	case len(neglected) > 0:
		next.owed = neglected
		next.forProgress = a.hasBackground()
	default:
		return nil
	}
	return next
}

// isNeglected reports whether the agent has been idle on a request for too long.
func (a *Agent) isNeglected(request Request, box Mailbox) bool {
	d := a.duties.of(request)
	patience := remindAfter
	if a.activity.personInTurn || a.activity.interrupted {
		patience = remindPersonAfter
	}
	return a.hasBeen(Idle, patience) && !request.IsUnread && !slices.Contains(d.notices, mail.NoticeIdle) && !a.isExcused(d, box)
}

// A Notice tells the asker of a request that no answer can be expected. Each kind comes once for a request.
type Notice struct {
	Request Request
	// Kind is one of the Notice constants of package mail.
	Kind string
	// Sentence says what has become of the recipient.
	Sentence string
	// LastWords, if any, are what the recipient said in its own terminal after it read the request.
	LastWords string
	// IsQuiet says that it is to wake nobody.
	IsQuiet bool
}

// NoticeFailed says that a notice could not be written, so that it is tried again.
type NoticeFailed struct{ Notice Notice }

func (in NoticeFailed) apply(a *Agent) {
	d := a.duties.of(in.Notice.Request)
	d.notices = slices.DeleteFunc(d.notices, func(kind string) bool { return kind == in.Notice.Kind })
}

func (a *Agent) notifyAskers(box Mailbox) {
	var due []Notice
	for _, request := range box.Owed {
		d := a.duties.of(request)
		notice := a.dueNotice(request, box)
		if notice.Sentence != "" && !slices.Contains(d.notices, notice.Kind) {
			d.notices = append(d.notices, notice.Kind)
			notice.Request = request
			notice.Sentence = a.name + " " + notice.Sentence
			due = append(due, notice)
		}
	}
	if len(due) > 0 {
		a.emit(Notify{Notices: due})
	}
}

// dueNotice returns what the session's own state gives an asker to hear. It has no sentence while there is hope of an answer.
// The notices that need no live session are in package watchdog.
func (a *Agent) dueNotice(request Request, box Mailbox) Notice {
	d := a.duties.of(request)
	switch {
	case a.isSetAside(request.Start) && a.interruption.isUnderWay:
		return Notice{}
	case a.isSetAside(request.Start):
		return Notice{Kind: mail.NoticeIdle, IsQuiet: true, Sentence: "was interrupted by the person, and goes on with this only if it is told to."}
	case a.isStoppedByLimit():
		return Notice{Kind: mail.NoticeLimited, Sentence: a.report.DescribeLimit(a.now.Wall)}
	case a.hasBeen(Blocked, BlockedAfter):
		return Notice{Kind: mail.NoticeBlocked, Sentence: a.doing().dialog() + " that only the person can answer."}
	case a.isOld(request.Time) && a.now.Since(a.joinedAt) >= UnreachedAfter:
		return Notice{Kind: mail.NoticeUnreached, Sentence: "is a new session, which starts no old job until the person has typed to it."}
	case a.isOld(request.Time) || a.activity.state != Idle || a.isExcused(d, box):
		return Notice{}
	}
	notice := Notice{Kind: mail.NoticeIdle, Sentence: a.whyGivenUp(request, d)}
	// Once the person has typed, what the agent said may be meant for them alone.
	if d.promptsAtRead == a.activity.typedPrompts {
		notice.LastWords = d.lastWords
	}
	return notice
}

// whyGivenUp says why an idle agent will not answer a request, or is "" if it may yet.
func (a *Agent) whyGivenUp(request Request, d *duty) string {
	c := &a.activity
	// A request that came after the turn has had no chance yet, unless the turn's own bell announced it.
	announced := a.bell.outstanding && request.Start <= a.bell.announced.Start && c.turns > a.bell.turnsAtRing
	reminded := !d.remindedAt.IsZero() && !a.isToBeAsked(d)
	switch {
	case c.failed && (!request.IsUnread || announced):
		return "stopped on an error without answering" + c.failure.ending()
	case request.IsUnread && announced && !c.interrupted && !c.personInTurn && !a.bell.metLimit:
		return "was rung, and ended its turn without fetching the request."
	case reminded && c.turns > d.turnsAtReminder:
		return "was reminded, and ended its turn without answering."
	case reminded && a.now.Since(d.remindedAt) >= bellLostAfter && !c.interrupted:
		return "is idle, and a reminder started no turn."
	}
	return ""
}
