package mesh

import (
	"context"
	"fmt"
	"slices"
	"time"

	"earshot/mesh/mail"
)

// A simulatedCLI is an agent CLI with hooks, a model that is not always diligent, and a person who comes by.
type simulatedCLI struct {
	*process
	sim   *simulation
	route Route

	activity Activity
	since    time.Duration
	// hasDraft keeps a bell from ringing, until draftUntil.
	hasDraft   bool
	draftUntil time.Duration
	// busyUntil is when its command or its dialog ends.
	busyUntil time.Duration
	// queued counts the bells that wait for the turn's end, and stepsLeft the tool calls of this turn.
	queued, stepsLeft int
	mustFetch         bool
	inHand            *Batch
	// owes has the requests that it has been shown, and asked those that it has made.
	owes  []Message
	asked []string
	// remindedAt and endedAt are zero until that has happened.
	remindedAt, endedAt time.Duration
	failed              bool
	limit               simulatedLimit
	// interruptedAt is set from the person's interrupt until the next turn, and setAside has the mail from before it.
	interruptedAt time.Time
	setAside      map[string]bool
}

func (s *simulation) startCLI(name string, force bool) {
	c := &simulatedCLI{process: s.startSession(Identity{}), sim: s, activity: Idle, since: s.steady}
	c.route = Route{Hooks: Hooks{ReportsEveryEnd: true}}
	if !s.oneIn(8) {
		c.route.Name = "simulated"
		c.route.Ring = c.ring
		c.route.Check = func(context.Context) error { return c.obstacle() }
		c.route.Unconfirmed = s.oneIn(3)
		c.route.OnlyWhenIdle = s.oneIn(3)
		c.route.BetweenTurns = !c.route.OnlyWhenIdle && s.oneIn(3)
	}
	c.session.SetRoute(c.route)
	c.session.Observe(Sign{Kind: SessionStarted})
	s.troubleWrites(c.process)
	s.note("a session joins as %s, with %s", name, c.describeRoute())
	s.clis = append(s.clis, c)
	s.activeAt[name] = s.steady
	c.join(Request{Name: name, Force: force})
}

func (c *simulatedCLI) describeRoute() string {
	r := c.route
	return fmt.Sprintf("bell %v, unconfirmed %v, only when idle %v, between turns %v", r.Ring != nil, r.Unconfirmed, r.OnlyWhenIdle, r.BetweenTurns)
}

func (c *simulatedCLI) join(request Request) {
	former := c.name()
	if err := c.session.Join(request); err != nil {
		c.sim.note("it cannot: %v", err)
		if former == "" {
			c.isDead = true
		}
		return
	}
	if former != request.Name {
		c.owes = nil
		c.asked = nil
		c.setAside = nil
		c.interruptedAt = time.Time{}
		c.sim.noteJoined(c, request.Name, former)
	}
}

func (c *simulatedCLI) rename(name string) {
	if c.inHand == nil {
		c.sim.note("%s joins as %s", c.name(), name)
		c.join(Request{Name: name, Force: c.sim.oneIn(3)})
	}
}

// name is the one that it truly has, which it may have lost without knowing yet.
func (c *simulatedCLI) name() string {
	for name, owner := range c.sim.owners {
		if owner == c {
			return name
		}
	}
	return ""
}

func (c *simulatedCLI) obstacle() error {
	switch {
	case c.hasDraft:
		return fmt.Errorf("a draft: %w", ErrNeedsPerson)
	case c.route.OnlyWhenIdle && c.activity == Blocked:
		return fmt.Errorf("a dialog: %w", ErrNeedsPerson)
	case c.route.OnlyWhenIdle && c.activity == Working:
		return ErrBusy
	}
	return nil
}

func (c *simulatedCLI) ring(_ context.Context, bell string) error {
	if err := c.obstacle(); err != nil {
		return err
	}
	c.sim.checkBell(c, bell)
	if isDropped := c.route.Unconfirmed && !c.sim.isCalm && c.sim.oneIn(10); !isDropped {
		c.queued++
	}
	return nil
}

func (c *simulatedCLI) enter(activity Activity, sign SignKind) {
	c.sim.note("%s is %s", c.name(), activity)
	c.activity = activity
	c.since = c.sim.steady
	c.sim.activeAt[c.name()] = c.since
	c.failed = sign == TurnFailed
	c.session.Observe(Sign{Kind: sign, LastWords: "its last words"})
}

// act takes the CLI's step of one second.
func (c *simulatedCLI) act() {
	s := c.sim
	if c.hasDraft && (s.steady > c.draftUntil || s.isCalm && s.oneIn(20)) {
		c.hasDraft = false
	}
	switch {
	case c.isDead:
	case c.name() == "":
		c.isDead = true // its name was taken by force
	case c.inHand != nil:
		c.takeResult()
	case s.steady < c.busyUntil:
	case c.activity == Blocked:
		c.enter(Working, Progressed)
	case c.activity == Working:
		c.work()
	case c.queued > 0:
		c.queued--
		c.beginTurn(OtherwisePrompted)
	case s.isCalm:
	case s.oneIn(60):
		c.beginTurn(PersonPrompted)
	case s.oneIn(100):
		s.note("%s has a draft", c.name())
		c.hasDraft = true
		c.draftUntil = s.steady + pickOne(s, 8*time.Second, 90*time.Second)
	}
}

func (c *simulatedCLI) beginTurn(sign SignKind) {
	c.interruptedAt = time.Time{}
	c.enter(Working, sign)
	c.mustFetch = !c.sim.oneIn(8)
	c.stepsLeft = 1 + c.sim.random.IntN(4)
}

func (c *simulatedCLI) work() {
	s := c.sim
	if c.meetsLimit() {
		return
	}
	if c.mustFetch {
		c.mustFetch = false
		c.inHand, _ = c.session.Fetch(s.Context(), Want{Limit: pickOne(s, 0, 0, 2)})
		return
	}
	if c.stepsLeft == 0 {
		c.enter(Idle, pickOne(s, TurnEnded, TurnEnded, TurnEnded, TurnEnded, TurnEnded, TurnFailed, TurnInterrupted))
		return
	}
	c.stepsLeft--
	switch roll := s.random.IntN(20); {
	case roll < 9 && len(c.owes) > 0:
		request := c.owes[0]
		isProgress := !s.isCalm && s.oneIn(5)
		if s.send(c.process, Draft{To: request.From, ReplyTo: request.ID, Quiet: isProgress}) != "" && !isProgress {
			c.owes = c.owes[1:]
		}
	case s.isCalm:
	case roll < 11:
		if id := s.send(c.process, Draft{To: s.address(), ExpectReply: true, Due: s.someDue()}); id != "" {
			c.asked = append(c.asked, id)
		}
	case roll < 13:
		s.send(c.process, Draft{To: s.address(), Quiet: s.oneIn(3)})
	case roll < 14 && len(c.asked) > 0:
		delete(s.stored, copyOf{c.asked[0], c.name()}) // the ack also marks a request to itself as read
		s.note("%s withdraws %s: %v", c.name(), c.asked[0], errorOf(c.session.Ack(c.asked[:1])))
		c.asked = c.asked[1:]
	case roll < 15:
		c.enter(Blocked, DialogOpened)
		c.busyUntil = s.steady + pickOne(s, 3*time.Second, 45*time.Second, 150*time.Second)
		return
	case roll < 16:
		c.busyUntil = s.steady + pickOne(s, 5*time.Second, 80*time.Second, 3*time.Minute)
	}
	if c.route.BetweenTurns || c.route.OnlyWhenIdle {
		c.endToolCall()
	}
}

func (c *simulatedCLI) endToolCall() {
	if hint := c.session.Hint(); hint != "" && !c.isDead {
		c.sim.checkBell(c, hint)
		c.mustFetch = !c.sim.oneIn(4)
	}
}

// takeResult ends a fetch, which the person sometimes cancels.
func (c *simulatedCLI) takeResult() {
	s := c.sim
	batch := c.inHand
	c.inHand = nil
	if !s.isCalm && s.oneIn(10) {
		s.note("%s cancels a fetch", c.name())
		s.disturb(c.name())
		_ = batch.Done(false)
		return
	}
	s.handOver(c.process, c.name(), batch)
	for _, request := range c.session.Inherited() {
		c.owes = append(c.owes, Message{ID: request.ID, From: request.From})
	}
	c.session.SawInherited()
	for _, message := range batch.Messages {
		if message.ExpectReply {
			c.owes = append(c.owes, message)
		}
		if message.Notice == mail.NoticeWithdrawn {
			c.owes = slices.DeleteFunc(c.owes, func(request Message) bool { return request.ID == message.ReplyTo })
		}
	}
}
