package mesh

import (
	"context"
	"slices"
	"time"

	"earshot/mesh/internal/agent"
	"earshot/mesh/internal/presence"
	"earshot/mesh/mail"
	"earshot/watch"
)

// tickEvery is how often an owner's rules are given the time and its mailbox, when no file event comes.
const tickEvery = time.Second

// run ticks for as long as the owner has its name.
func (o *owner) run() {
	changes := o.watchLog(false)
	defer func() { changes.Close() }()
	for hasEvents := false; changes.Wait(o.ctx); {
		o.tick()
		if hasBell := o.session.HasBell(); hasBell != hasEvents {
			hasEvents = hasBell
			changes.Close()
			changes = o.watchLog(hasEvents)
		}
	}
	// The wait comes first, or the try would race with the Close of the Mesh that usually follows.
	for changes.Wait(o.mesh.open) && o.retryRelease() {
	}
}

// retryRelease reports whether the name is still not free.
func (o *owner) retryRelease() bool {
	o.session.mu.Lock()
	defer o.session.mu.Unlock()
	if o.isUnreleased && o.mesh.open.Err() == nil {
		o.release()
	}
	return o.isUnreleased
}

// watchLog only polls for an agent without a bell, since each file event costs a sender time.
func (o *owner) watchLog(withEvents bool) *watch.Waiter {
	var notifier *watch.Notifier
	if withEvents {
		notifier = o.mesh.changes
	}
	return notifier.Watch(o.mesh.LogPath(o.name), tickEvery)
}

// tick does all that an owner does unasked. Call it without the session's mutex.
func (o *owner) tick() {
	s := o.session
	s.mu.Lock()
	if o.newestRequest != "" && !presence.Within(presence.OfflineAfter, o.last.Seen, o.mesh.now()) {
		defer o.mesh.stirWatch() // which may have given this session up
	}
	// By the wall clock, so that a heartbeat follows at once when the machine has slept.
	if o.isUnpublished || !presence.Within(presence.Heartbeat-tickEvery/2, o.last.Seen, o.mesh.now()) {
		o.publish()
	}
	o.mesh.report.Note("marking the mail of "+o.name, o.markHandedOver())
	if o.ctx.Err() == nil && s.agent.NeedsTicks() {
		o.step(agent.Tick{})
		o.look()
	}
	// While no heartbeat can be written, as on a full disk, the recipients only seem to be offline.
	isBeating := !o.isUnpublished
	s.mu.Unlock()
	if o.ctx.Err() == nil && isBeating && o.mesh.options.Watch == nil && o.asked.anyOpen.Load() {
		o.watchAsked()
	}
}

func (o *owner) look() {
	if box, ok := o.readMailbox(); ok {
		o.step(agent.Look{Mailbox: box})
	}
}

// step gives the rules an input, and carries out the effects. It does nothing once the name is gone.
func (o *owner) step(input agent.Input) []agent.Effect {
	if o.ctx.Err() != nil {
		return nil
	}
	effects := o.session.agent.Step(o.mesh.clock(), input)
	for _, effect := range effects {
		o.carryOut(effect)
	}
	if o.session.agent.Report() != o.last.Owner.Report || o.longestWait() != o.last.Wait {
		o.publish()
	}
	return effects
}

func (o *owner) carryOut(effect agent.Effect) {
	m := o.mesh
	route := o.session.route
	switch effect := effect.(type) {
	case agent.Ring:
		o.callCLI(func(ctx context.Context) agent.Input { return ring(ctx, route, effect.Sentence) })
	case agent.Probe:
		o.callCLI(func(ctx context.Context) agent.Input { return probe(ctx, route) })
	case agent.Check:
		o.callCLI(func(ctx context.Context) agent.Input { return agent.Checked{Err: route.Check(ctx)} })
	case agent.SpendWake:
		o.publishWith(func(p *presence.Profile) { p.Spend(m.options.WakesPerHour(), m.now()) })
	case agent.Notify:
		project := o.session.identity.Project.Name
		m.meanwhile(func() { o.notify(effect.Notices, project) })
	case agent.Alert:
		m.options.OnAlert(Alert{Kind: string(effect.Cause), From: o.name, Text: effect.Text})
	case agent.Explain:
		m.options.OnDebug(o.name, effect.Text)
	}
}

func ring(ctx context.Context, route Route, sentence string) agent.Rang {
	if route.Check != nil {
		if err := route.Check(ctx); err != nil {
			return agent.Rang{CheckErr: err}
		}
	}
	return agent.Rang{Err: route.Ring(ctx, sentence)}
}

func probe(ctx context.Context, route Route) agent.Probed {
	probed := agent.Probed{Found: route.Probe(ctx)}
	if probed.Found == Idle && route.LastFailure != nil {
		probed.Failure = route.LastFailure(ctx)
	}
	return probed
}

// callCLI makes a call that can take seconds, without the session's mutex. Its outcome is the next input.
func (o *owner) callCLI(call func(context.Context) agent.Input) {
	s := o.session
	o.mesh.meanwhile(func() {
		var outcome agent.Input
		s.callingCLI.RLock()
		if o.ctx.Err() == nil {
			outcome = call(o.ctx)
		}
		s.callingCLI.RUnlock()
		o.comeBack(outcome)
	})
}

func (o *owner) comeBack(outcome agent.Input) {
	o.session.mu.Lock()
	defer o.session.mu.Unlock()
	o.step(outcome)
	// Mail that came during a ring has had its file event.
	if rang, isRang := outcome.(agent.Rang); isRang && rang.CheckErr == nil && rang.Err == nil {
		o.look()
	}
}

func (o *owner) notify(notices []agent.Notice, project string) {
	for _, notice := range notices {
		part := mail.Part{Request: notice.Request.ID, Recipient: o.name}
		if notice.Request.Peer == Human && slices.Contains(o.mesh.profiles.Findings().Forgotten, part) {
			notice.IsQuiet = true
		}
		if !o.mesh.storeNotice(o.name, notice.Request.Peer, notice, project, o.mesh.options.OnAlert) {
			o.comeBack(agent.NoticeFailed{Notice: notice})
		}
	}
}

func (o *owner) fetched(messages []Message, peek bool) {
	fetched := agent.Fetched{Peek: peek}
	for _, message := range messages {
		if message.ExpectReply {
			fetched.Requests = append(fetched.Requests, message.ID)
		}
	}
	if len(fetched.Requests) > 0 {
		fetched.LogSize, _ = o.mesh.mail.Size(o.name) // 0 at worst delays a reminder
	}
	o.step(fetched)
}

// callsChanged tells an owner's rules of its mail in flight and its waits.
// It comes before the mail goes out, so that no sender is told of an unanswered bell after that.
func (m *member) callsChanged() {
	if m.owner != nil {
		m.owner.step(agent.Calls{HandingOver: m.inFlight, Waiting: len(m.waits) > 0})
	}
}
