package mesh

import (
	"cmp"
	"context"
	"errors"
	"time"

	"earshot/mesh/internal/mailbox"
	"earshot/mesh/internal/presence"
)

// A bell is one fixed sentence that an owner passes to its own CLI to start a
// turn. This file rings it. bellrules.go decides when, and belltext.go words it.

const (
	// bellPoll is how often the log is looked at when no file event comes.
	bellPoll = time.Second
	// noBell is the route's name on the roster for an agent that has none.
	noBell = "none"
)

// Errors that a route's Ring can wrap. Any other error is a failure, after which
// senders are told that the agent will not wake, until a ring succeeds.
var (
	// ErrBusy says that the CLI is at work, and can be rung afterwards with no help.
	ErrBusy = errors.New("the CLI is at work")
	// ErrNeedsPerson says that something of the person's is in the way, such as a
	// draft or a dialog. Senders are told so for as long as mail waits behind it.
	ErrNeedsPerson = errors.New("the CLI waits for the person")
)

// A Route is the way to wake one agent's CLI.
type Route struct {
	// Name is what the roster shows under wake.
	Name string
	// Why says how mail arrives or, without Ring, why there is no bell and what to do.
	Why string
	// Ring passes the sentence to the CLI. After any error the bell counts as not
	// rung, and is tried again: see [ErrBusy]. It must end with ctx. Nil means no bell.
	Ring func(ctx context.Context, bell string) error
	// Hidden, if set, says why nobody would see a turn that began now, or returns nil. It is
	// called every second. While it gives a reason no bell rings, and senders are told that.
	Hidden func(ctx context.Context) error
	// Unconfirmed says that the CLI can drop a bell without a sign.
	Unconfirmed bool
	// OnlyWhenIdle says that Ring refuses during a turn. A second bell can then
	// never pile up behind the first, so newer mail need not wait for a fetch.
	OnlyWhenIdle bool
	// StallsAfterInterrupt says that after [TurnInterrupted] the CLI holds bells back until the person's next prompt.
	// Such a CLI reports each interruption, so a turn whose end only Probe finds has failed.
	StallsAfterInterrupt bool
	// ReportsEveryEnd says that no turn and no dialog ends without a [Sign], so the activity needs no Probe and never lapses.
	ReportsEveryEnd bool
	// Probe, if set, asks a second source what the CLI is doing, and returns "" if that does not know. It is
	// called every second while the CLI counts as working or blocked, to catch the ends that no [Sign] reports.
	Probe func(ctx context.Context) Activity
	// ProbeAfterTurn has Probe also called for a moment after a turn has ended. It is for a
	// CLI that sends no [Progressed], and in which the user's own hooks can make a turn go on.
	ProbeAfterTurn bool
}

// SetRoute gives the session its bell, which rings for as long as the session owns a name.
func (s *Session) SetRoute(route Route) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.route = route
	if o, isOwner := s.member.(*owner); isOwner {
		o.bell.obstacle = nil // it was the old route's
		o.publish()
		o.startBell()
	}
}

// Wake returns the name of the session's route, "none" without a bell, and how mail arrives and why.
func (s *Session) Wake() (route, why string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.route.Ring == nil {
		return noBell, cmp.Or(s.route.Why, "Nothing can wake this client: mail rides on the next tool result, or ends a messages wait.")
	}
	o, isOwner := s.member.(*owner)
	if !isOwner {
		return s.route.Name, s.route.Why
	}
	reason := o.whyMuted()
	if obstacle := cmp.Or(s.whyHidden(), o.bell.obstacle); reason == "" && obstacle != nil {
		reason = obstacle.Error()
	}
	if reason == "" {
		return s.route.Name, s.route.Why
	}
	return s.route.Name, "The bell is held, and the mail is kept: " + reason
}

// HasBell reports whether the session can be woken.
func (s *Session) HasBell() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.route.Ring != nil
}

func (o *owner) startBell() {
	if o.bell.running || o.session.route.Ring == nil {
		return
	}
	o.bell.running = true
	go func() {
		changes := o.mesh.changes.Watch(o.mesh.LogPath(o.name), bellPoll)
		defer changes.Close()
		o.ringIfDue()
		for changes.Wait(o.ctx) {
			o.ringIfDue()
		}
	}()
}

// ringIfDue does not hold the session's mutex while the CLI is rung, which can take seconds.
func (o *owner) ringIfDue() {
	s := o.session
	o.lookAtScreen()
	s.mu.Lock()
	route := s.route
	ring, due := o.dueRing(route)
	ring.turns = s.activity.turns
	o.publishChanges()
	s.mu.Unlock()
	if !due {
		return
	}

	s.callingCLI.RLock()
	err := route.Ring(o.ctx, ring.sentence())
	s.callingCLI.RUnlock()

	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil {
		o.bell.failed(ring, err)
		o.publishChanges()
		return
	}
	if len(ring.mail) > 0 {
		o.bell.rang(ring, o.mesh.now())
	} else {
		o.bell.obstacle = nil
		o.duties.rang(ring)
	}
	o.spendWake()
}

// lookAtScreen asks the route whether a turn would be seen.
func (o *owner) lookAtScreen() {
	s := o.session
	s.mu.Lock()
	hidden := s.route.Hidden
	s.mu.Unlock()
	if hidden == nil {
		return
	}
	reason := hidden(o.ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.screen = screenState{wasSeen: true, hidden: reason}
}

// screenState is what [Route.Hidden] last said.
type screenState struct {
	wasSeen bool
	hidden  error
}

// whyHidden is the reason why nobody would see a turn, or nil.
func (s *Session) whyHidden() error {
	if s.route.Hidden != nil && !s.screen.wasSeen {
		return errors.New("its CLI is starting")
	}
	return s.screen.hidden
}

func (o *owner) spendWake() {
	o.publishWith(func(p *presence.Profile) { p.SpendWake(o.mesh.wakesPerHour(), o.mesh.now()) })
}

// dueRing returns the bell to ring now, if there is one.
func (o *owner) dueRing(route Route) (ring, bool) {
	// A wait hands over new mail by itself.
	if route.Ring == nil || o.session.whyHidden() != nil || len(o.waits) > 0 || time.Now().Before(o.bell.retryAt) {
		return ring{}, false
	}
	inbox, err := o.mesh.mail.Inbox(o.name)
	if err != nil {
		o.mesh.report.Note("looking for mail to ring for", err)
		return ring{}, false
	}
	defer inbox.Close()

	var next ring
	due := false
	mail := o.mailToAnnounce(inbox)
	if len(mail) > 0 {
		o.bell.noteResumes(o.mesh.profiles.Profile(o.name).Resumes)
		next, due = o.bell.due(mail, route)
	}
	if !due && !o.bell.awaitsFetch() {
		next, due = o.dueReminder(inbox)
	}
	if !due && len(mail) == 0 {
		o.bell.nothingToAnnounce()
	}
	return next, due && o.mayRing()
}

func (o *owner) mayRing() bool { return o.verify() == nil && o.whyMuted() == "" }

// mailToAnnounce lists the unread mail that deserves a bell and that no call is handing over.
func (o *owner) mailToAnnounce(inbox *mailbox.Inbox) []mailbox.Envelope {
	if o.bell.outstanding && !inbox.IsUnread(o.bell.announced) {
		o.bell.outstanding = false // it was answered or acknowledged, which is as good as a fetch
	}

	var mail []mailbox.Envelope
	judgedBefore := o.bell.deserving
	o.bell.deserving = map[string]bool{}
	for _, e := range inbox.OldestAndNewest() {
		deserves, judged := judgedBefore[e.ID]
		if !judged {
			r, ok := inbox.Record(e)
			deserves = ok && !o.isOld(r.Time) && whySilent(inbox.Log, r.Start, r.Message, inbox.IsAnswer(r.ID)) == ""
		}
		o.bell.deserving[e.ID] = deserves
		if deserves && !o.inFlight[e.ID] {
			mail = append(mail, e)
		}
	}
	return mail
}

func (o *owner) whyMuted() string {
	profiles := o.mesh.profiles
	return profiles.Profile(o.name).WhyMuted(o.name, profiles.Pauses(), o.mesh.now())
}

func (o *owner) fetched(kind fetchKind, messages []Message) {
	o.bell.fetched(kind)
	if kind == consuming {
		o.noteRequestsRead(messages)
	}
}

// inFlightChanged publishes before the mail goes out, so that no sender is told of an unanswered bell after that.
func (o *owner) inFlightChanged() { o.publishChanges() }

// publishChanges writes the profile if what it says of the bell or the activity is out of date.
func (o *owner) publishChanges() {
	if o.describeBell() != o.last.Owner.Bell || o.session.describeActivity() != o.last.Owner.Activity {
		o.publish()
	}
}

// describeBell returns what senders and the roster should know of the bell.
func (o *owner) describeBell() presence.Bell {
	route := o.session.route
	if route.Ring == nil {
		return presence.Bell{WakeNote: route.Why}
	}
	described := presence.Bell{Wake: route.Name}
	if obstacle := cmp.Or(o.session.whyHidden(), o.bell.obstacle); obstacle != nil {
		described.WakeNote = "The bell is held: " + obstacle.Error()
		if !errors.Is(obstacle, ErrBusy) {
			described.Stalled = obstacle.Error()
		}
	}
	if route.StallsAfterInterrupt && o.session.activity.interrupted {
		described.Stalled = "its turn was interrupted, and its CLI holds bells back until the person's next prompt"
	}
	if !o.inFlight[o.bell.announced] {
		described.NextBell = o.bell.nextBell(route)
	}
	return described
}
