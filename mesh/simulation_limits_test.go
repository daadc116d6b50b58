package mesh

import (
	"context"
	"errors"
	"strings"
	"time"
)

// A simulatedLimit is a usage limit, on which every turn of a CLI fails until it resets.
type simulatedLimit struct {
	resetsAt time.Time
	// isTold says that the CLI names the reset.
	isTold bool
	// metAt is when a turn last failed on it. The rest says what has happened since then.
	metAt              time.Time
	isResumed, wasRung bool
	// neglectedFor counts the seconds for which a bell has been due and possible.
	neglectedFor int
}

// meetsLimit reports whether a limit, old or new, has ended the turn.
func (c *simulatedCLI) meetsLimit() bool {
	s := c.sim
	l := &c.limit
	if !s.isCalm && !s.now().Before(l.resetsAt) && s.oneIn(40) {
		*l = simulatedLimit{resetsAt: s.now().Add(pickOne(s, 10*time.Second, 90*time.Second)), isTold: !s.oneIn(3)}
	}
	if !s.now().Before(l.resetsAt) {
		return false
	}
	*l = simulatedLimit{resetsAt: l.resetsAt, isTold: l.isTold, metAt: s.now()}
	s.note("%s is limited until %v, told: %v", c.name(), l.resetsAt.Format(time.TimeOnly), l.isTold)
	c.activity = Limited
	c.since = s.steady
	c.failed = false
	failure := Failure{Kind: LimitReached}
	if l.isTold {
		failure.Until = l.resetsAt
	}
	c.session.Observe(Sign{Kind: TurnFailed, Failure: failure})
	s.disturb(c.name())
	return true
}

// tryTimes returns the earliest and the latest time at which the bell after a limit may be due.
func (l simulatedLimit) tryTimes() (earliest, latest time.Time) {
	if l.isTold {
		return l.resetsAt.Add(time.Minute), l.resetsAt.Add(time.Minute)
	}
	return l.metAt.Add(5 * time.Minute), l.metAt.Add(time.Hour)
}

func (s *simulation) noteResume(name string) {
	for _, c := range s.clis {
		c.limit.isResumed = c.limit.isResumed || name == "" || name == c.name()
	}
}

// mayBeShownAs allows for a limit that earshot has been told to forget, or knows to be over.
func (c *simulatedCLI) mayBeShownAs(activity Activity) bool {
	l := c.limit
	mayBeLifted := l.isResumed || l.isTold && c.sim.now().After(l.resetsAt)
	return activity == c.activity || c.activity == Limited && activity == Idle && mayBeLifted
}

// checkBellAtLimit lets only the person ring before the time.
func (c *simulatedCLI) checkBellAtLimit(bell string) {
	s := c.sim
	earliest, _ := c.limit.tryTimes()
	mayBePersons := strings.Contains(bell, Human) || strings.Contains(bell, "others")
	isEarly := c.activity == Limited && s.steady-c.since > time.Second && s.now().Before(earliest)
	if isEarly && !c.limit.isResumed && !mayBePersons {
		s.fail("%s was rung at its limit: %s", c.name(), bell)
	}
	c.limit.wasRung = true
}

// checkGoesOn comes each second. A limited agent that owes an answer is rung with nothing typed.
func (c *simulatedCLI) checkGoesOn() {
	s := c.sim
	l := &c.limit
	_, latest := l.tryTimes()
	isDue := c.activity == Limited && !l.wasRung && (l.isResumed || s.now().After(latest))
	if !isDue || c.route.Ring == nil || c.hasDraft || s.isMuted(c.name()) || !c.owesLiveRequest() {
		l.neglectedFor = 0
		return
	}
	l.neglectedFor++
	if l.neglectedFor > 5 {
		s.fail("%s was not rung after its limit", c.name())
	}
}

func (c *simulatedCLI) owesLiveRequest() bool {
	for _, request := range c.sim.folder.leftOpenFor(c.name()) {
		if !c.setAside[request.ID] {
			return true
		}
	}
	return false
}

// interrupt is `earshot interrupt`, which a dialog refuses.
func (c *simulatedCLI) interrupt() {
	s := c.sim
	name := c.name()
	if c.inHand != nil {
		return
	}
	ctx, cancel := context.WithCancel(s.Context())
	cancel() // no time would pass while it waited for a bell's turn
	_, err := c.session.Interrupt(ctx, func(context.Context) (bool, error) {
		if c.activity == Blocked {
			return true, errors.New("it is on a dialog")
		}
		c.queued = 0
		c.busyUntil = 0
		if c.activity == Working {
			c.enter(Idle, TurnInterrupted)
		}
		return true, nil
	})
	s.note("the person interrupts %s: %v", name, err)
	if err != nil {
		return
	}
	s.disturb(name)
	c.interruptedAt = s.now()
	c.setAside = map[string]bool{}
	for _, r := range s.records(name) {
		c.setAside[r.ID] = true
	}
}

func (c *simulatedCLI) checkBellAfterInterrupt(bell string) {
	for id := range c.setAside {
		if strings.Contains(bell, id) {
			c.sim.fail("%s was rung for what came before its interrupt: %s", c.name(), bell)
		}
	}
}
