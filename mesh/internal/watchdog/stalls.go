package watchdog

import (
	"maps"
	"slices"
	"time"

	"earshot/mesh/internal/agent"
	"earshot/mesh/internal/ident"
	"earshot/mesh/mail"
)

const (
	// stallAfter is how long nobody is at work for a request before the person is called.
	stallAfter = time.Minute
	// stallAgainAfter is longer, for a recipient that still runs: the person may be talking to it.
	stallAgainAfter = 5 * time.Minute
)

// chains says who awaits whom, for one step.
type chains struct {
	awaited map[*Party][]*Request
	below   map[*Party]standing
	owes    map[*Party]bool
	// reached has, for each agent in below, itself and all whom it awaits.
	reached map[*Party]map[*Party]bool
}

// A standing is how some agents stand, taken together.
type standing struct {
	// isGoing says that one is working or about to be woken, isCalling that one has called the person, and isHeld that the person has halted one.
	isGoing, isCalling, isHeld bool
	// movedAt is when one last began or ended a turn, quit, or got mail that wakes it.
	movedAt time.Time
	// stalledAt is the time of the newest stall that lasts among the requests to them.
	stalledAt time.Time
}

func (s standing) with(other standing) standing {
	return standing{
		isGoing:   s.isGoing || other.isGoing,
		isCalling: s.isCalling || other.isCalling,
		isHeld:    s.isHeld || other.isHeld,
		movedAt:   agent.Latest(s.movedAt, other.movedAt),
		stalledAt: agent.Latest(s.stalledAt, other.stalledAt),
	}
}

func (s standing) isStuck() bool { return !s.isGoing && !s.isCalling && !s.isHeld }

// newChains leaves out the person and scripts as askers, since their requests have nothing to do with each other.
func newChains(team Team) *chains {
	c := &chains{awaited: map[*Party][]*Request{}, below: map[*Party]standing{}, owes: map[*Party]bool{}, reached: map[*Party]map[*Party]bool{}}
	for i := range team.Open {
		request := &team.Open[i]
		if request.isForgotten {
			continue
		}
		c.owes[request.To] = true
		if ident.IsAgent(request.From.Name) {
			c.awaited[request.From] = append(c.awaited[request.From], request)
		}
	}
	return c
}

// awaitsOwn reports whether a request's recipient has one of its own that may still be answered.
// Its own work is no help to it, and in a circle only a later request excuses an earlier one.
func (c *chains) awaitsOwn(r *Request) bool {
	if r.To.IsHelpedThere || c.awaitedBy(r.To).isStuck() {
		return r.To.IsHelpedThere
	}
	help, _ := c.follow(r.To, func(other *Request) bool {
		return other.To != r.To && (other.Time.After(r.Time) || !c.leadsBack(other, r.From))
	})
	return !help.isStuck()
}

// leadsBack reports whether a request is made of an asker, or of one who awaits that agent.
func (c *chains) leadsBack(r *Request, asker *Party) bool {
	c.awaitedBy(r.To)
	return r.To == asker || ident.IsAgent(asker.Name) && c.reached[r.To][asker]
}

// awaitedBy returns the standing of all whom an agent awaits, directly or through others.
func (c *chains) awaitedBy(p *Party) standing {
	if _, isKnown := c.below[p]; !isKnown {
		c.below[p], c.reached[p] = c.follow(p, func(*Request) bool { return true })
	}
	return c.below[p]
}

// follow is awaitedBy along only the requests that count.
func (c *chains) follow(p *Party, counts func(*Request) bool) (all standing, visited map[*Party]bool) {
	visited = map[*Party]bool{p: true}
	for queue := []*Party{p}; len(queue) > 0; queue = queue[1:] {
		for _, request := range c.awaited[queue[0]] {
			if !counts(request) {
				continue
			}
			all = all.with(request.standing())
			if !visited[request.To] {
				visited[request.To] = true
				queue = append(queue, request.To)
			}
		}
	}
	return all, visited
}

// standing is that of the request and its recipient alone.
func (r *Request) standing() standing {
	to := r.To
	hasCalled := to.IsOnDialog() || to.AwaitsReset || to.IsStarting
	local, _ := ident.Split(r.Peer)
	return standing{
		isGoing:   r.isBeingWorkedOn() || to.IsHelpedThere,
		isCalling: hasCalled || local == ident.Human || r.hasCallingNotice(),
		isHeld:    to.isHeld(r),
		movedAt:   to.movedAt(),
		stalledAt: r.stalledAt(),
	}
}

func (r *Request) stalledAt() time.Time {
	if r.stall == nil || r.stall.IsOver {
		return time.Time{}
	}
	return r.stall.Time
}

// hasCallingNotice is false once the recipient has worked and stopped again, which that notice has not told.
func (r *Request) hasCallingNotice() bool {
	stoppedAt := agent.Latest(r.To.Report.Since, r.To.QuitAt)
	return !r.CalledAt.IsZero() && (r.To.isWorking() || stoppedAt.Sub(r.CalledAt) < StepEvery)
}

func (r *Request) isBeingWorkedOn() bool {
	to := r.To
	switch {
	case r.isOverdue || r.IsMissing || !to.IsOnline || to.IsWaiting:
		return false
	case to.Report.Activity == "":
		return !r.IsUnread || to.Obstacle != agent.Muted && to.Obstacle != agent.Stalled
	case to.Report.Activity == agent.Idle:
		// Its session will remind it, or say that it has given up.
		willBeReminded := to.canBeWoken() && !r.IsUnread && !r.hasHad(mail.NoticeIdle)
		return willBeReminded || to.Report.HasTasks
	}
	return to.isWorking()
}

func (p *Party) movedAt() time.Time {
	if p.canBeWoken() {
		return agent.Latest(p.Report.Since, p.MailAt)
	}
	return agent.Latest(p.Report.Since, p.QuitAt)
}

// standingOf is that of a request's whole chain.
func (c *chains) standingOf(r *Request) standing {
	from := r.From
	// The person's halt of one worker is no reason to leave another lying.
	others := c.awaitedBy(from)
	others.isHeld = false
	asker := standing{
		isGoing:   from.isWorking() || r.expectsNotice && (from.canBeWoken() || from.Name == ident.Human),
		isCalling: from.IsOnDialog() || from.IsStarting || from.AwaitsReset && c.owes[from],
		isHeld:    from.isHeld(r),
		movedAt:   from.movedAt(),
	}
	return asker.with(others).with(r.standing()).with(c.awaitedBy(r.To))
}

func (w *Watch) findStalls(team Team, chains *chains) {
	for i := range team.Open {
		if request := &team.Open[i]; ident.IsAgent(request.Peer) {
			w.watchChain(request, chains)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(team.Parties)) {
		party := team.Parties[name]
		w.watchAnswer(party, chains)
		if chains.isHelped(party) {
			w.outcome.Findings.Helped = append(w.outcome.Findings.Helped, name)
		}
	}
}

// isHelped passes on what a third machine says only until a notice comes, or two machines could excuse each other for ever.
func (c *chains) isHelped(p *Party) bool {
	isHearsay := func(own *Request) bool { return own.To.IsHelpedThere && len(own.Notices) > 0 }
	return !c.awaitedBy(p).isStuck() && slices.ContainsFunc(c.awaited[p], func(own *Request) bool { return !isHearsay(own) })
}

func (w *Watch) watchChain(request *Request, chains *chains) {
	chain := chains.standingOf(request)
	request.isGoing = chain.isGoing
	if request.isForgotten && request.stall == nil {
		return
	}
	// The asker may stop with nobody else there to see it. Any turn ends an interrupt, and nothing tells the watch of that.
	mayStop := !chain.isStuck() && !chain.isHeld || request.From.Report.Interrupted.After(request.Time)
	if request.From.IsOnline && mayStop && !request.To.wasStopped(request) {
		w.stepWithin(StepEvery)
	}
	if request.stall != nil && chains.isTakenUp(request) {
		request.stall = nil
		request.hasStalled = true
	}
	// A stall further down that came while this request already lay has told the cause of both.
	below := chains.awaitedBy(request.To).stalledAt
	if request.stall == nil && below.After(agent.Latest(request.Time, chain.movedAt)) && below.Before(w.now.Wall) {
		chain.isCalling = true
	}
	patience := stallAfter
	if request.hasStalled && request.To.IsOnline {
		patience = stallAgainAfter
	}
	w.watchStall(request.memory, chain, patience, func() mail.Stall {
		return mail.Stall{Part: request.part(), Asker: request.From.Name, Why: request.whyNoAnswer(), AskerWhy: request.whyAskerWaits()}
	})
}

// isTakenUp reports whether work on a request has gone on since its stall. A turn of its asker is none.
func (c *chains) isTakenUp(r *Request) bool {
	return r.standing().with(c.awaitedBy(r.To)).isGoing || agent.Latest(r.To.Report.Since, r.To.StartedAt).After(r.stall.Time)
}

// watchAnswer finds the team that stops with no request open: the last answer has come, and its asker is gone or over its wake budget.
func (w *Watch) watchAnswer(p *Party, chains *chains) {
	if p.Answer.ID == "" || p.IsPaused {
		return
	}
	askerWhy := "has quit or died"
	switch {
	case p.Obstacle == agent.Muted:
		askerWhy = "is " + p.Muted
		w.stepWithin(StepEvery)
	case !p.hasLeftAnswer(w.now.Wall), chains.owes[p], len(chains.awaited[p]) > 0: // an open request calls by itself
		return
	}
	part := mail.Part{Request: p.Answer.ID, Recipient: p.Answer.From}
	m := w.memoryOf(part)
	m.steppedAt = w.now
	chain := standing{isGoing: p.isWorking(), isCalling: p.IsOnDialog() || p.IsStarting, movedAt: p.Report.Since}
	w.watchStall(m, chain, stallAfter, func() mail.Stall {
		return mail.Stall{Part: part, Asker: p.Name, IsAnswer: true, Why: "has answered", AskerWhy: askerWhy}
	})
}

// hasLeftAnswer reports whether the session that asked has ended by itself, and left an agent's recent answer unread.
func (p *Party) hasLeftAnswer(now time.Time) bool {
	askedAt := ident.TimeOf(p.Answer.ReplyTo)
	isRecent := now.Sub(p.Answer.Time) < forgottenAfter
	return isRecent && ident.IsAgent(p.Answer.From) && p.QuitAt.After(askedAt) && !p.StoppedAt.After(askedAt)
}

func (w *Watch) watchStall(m *memory, chain standing, patience time.Duration, describe func() mail.Stall) {
	hasMoved := !chain.isStuck() || !m.stuckAt.IsZero() && chain.movedAt.After(m.stuckAt.Wall)
	if hasMoved || m.stuckAt.IsZero() {
		m.stuckAt = w.now
	}
	wasStalled := m.stall != nil && !m.stall.IsOver && !hasMoved
	isStalled := wasStalled || chain.isStuck() && w.hasPassed(w.now.Since(m.stuckAt), patience) && !w.isSettling
	if !chain.isStuck() {
		m.stuckAt = agent.Time{}
	}
	switch {
	case isStalled && m.stall == nil:
		m.stall = new(describe())
		m.stall.Time = w.now.Wall
		w.outcome.Stalled = append(w.outcome.Stalled, *m.stall)
	case isStalled && !w.isSettling:
		now := describe()
		m.stall.Why = now.Why
		m.stall.AskerWhy = now.AskerWhy
	case m.stall == nil:
		return
	}
	m.stall.IsOver = !isStalled
	w.outcome.Findings.Stalls = append(w.outcome.Findings.Stalls, *m.stall)
}

// whyAskerWaits follows the asker's name. It is "" if there is nothing to say of it.
func (r *Request) whyAskerWaits() string {
	from := r.From
	switch {
	case !ident.IsAgent(from.Name):
		return ""
	case !from.IsOnline:
		return "is offline"
	case from.Obstacle == agent.Muted:
		return "is " + from.Muted
	case from.Report.Activity == agent.Limited:
		return "has reached a usage or rate limit"
	case len(r.Notices) > 0 && from.MailAt.IsZero():
		return "was told, and has left it at that"
	case !from.canBeWoken():
		return "cannot be woken"
	}
	return ""
}

// whyNoAnswer follows the recipient's name.
func (r *Request) whyNoAnswer() string {
	to := r.To
	switch {
	case r.IsMissing:
		return "does not have the request"
	case r.hasLeft():
		return "has quit or died"
	case to.Obstacle == agent.NeverJoined:
		return "has never joined"
	case !to.IsOnline:
		return "is offline"
	case r.isOverdue && to.isWorking():
		return "is overdue and still in its turn"
	case to.Obstacle == agent.Muted:
		return "is " + to.Muted
	case to.Report.Activity == agent.Limited:
		return "has reached a usage or rate limit, and could not be rung to go on"
	case to.IsDismissed:
		return "has given no sign since its dialog, and is not rung until it does"
	case to.Report.Error != "":
		return "stopped on an error: " + string(to.Report.Error)
	case r.isOverdue:
		return "is overdue"
	case to.IsWaiting:
		return "is itself waiting for mail"
	case r.IsUnread:
		return "has not fetched the request"
	}
	return "is idle and has not answered"
}
