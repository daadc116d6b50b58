package mesh

import (
	"slices"
	"strings"
	"time"

	"earshot/mesh/internal/mailbox"
	"earshot/mesh/mail"
)

// calls is what a simulation knows of when the person was called, and of what they did themselves.
type calls struct {
	// ticking is the process that is taking its step, if one is.
	ticking *process
	// stalled has the keeper that raised each stall.
	stalled map[mail.Part]*process
	// stalledAt is when each last stalled, and activeAt when each agent was last started or changed its activity.
	stalledAt map[mail.Part]time.Duration
	activeAt  map[string]time.Duration
	// unalerted has the stalls whose alert is about to come.
	unalerted []mail.Stall
	// startedAt has the agents that were started and never come up, and notUp those that have called for it.
	startedAt map[string]time.Duration
	notUp     map[string]bool
	stoppedAt map[string]time.Time
	// wokeAt is when the machine last came back from a sleep or a reboot.
	wokeAt time.Duration
}

func newCalls() calls {
	return calls{stalled: map[mail.Part]*process{}, stalledAt: map[mail.Part]time.Duration{}, activeAt: map[string]time.Duration{}, startedAt: map[string]time.Duration{}, notUp: map[string]bool{}, stoppedAt: map[string]time.Time{}, wokeAt: -time.Hour}
}

func (s *simulation) someDue() time.Duration {
	return pickOne(s, 0, 0, 0, 30*time.Second, 2*time.Minute)
}

func (s *simulation) isDue(request Message) bool {
	return request.Due > 0 && s.now().Sub(request.Time) >= time.Duration(request.Due)*time.Second
}

func (s *simulation) startNothing(name string) {
	s.note("run %s, whose CLI does not come up", name)
	if _, err := s.folder.Expect(Project{}, name); err == nil && s.folder.NoteStarted(name) == nil {
		s.startedAt[name] = s.steady
		s.activeAt[name] = s.steady
		delete(s.notUp, name)
		delete(s.stoppedAt, name)
	}
}

func (s *simulation) stop(name string, c *simulatedCLI) {
	s.note("the person stops %s", name)
	_ = s.folder.NoteStopped(name)
	s.stoppedAt[name] = s.now()
	c.quit()
}

func (s *simulation) killKeeperOrReboot() {
	if !s.oneIn(3) {
		s.note("the keeper is killed")
		for _, keeper := range s.keepers {
			keeper.kill()
		}
		return
	}
	s.note("the machine reboots")
	s.reboot()
	s.sleep(10 * time.Minute)
}

// An openPart is a request that its asker's log has as open.
type openPart struct {
	asker string
	mailbox.Request
}

func (s *simulation) openParts() (open []openPart) {
	for _, asker := range append(simulatedNames, Human) {
		inbox, err := s.folder.mail.Inbox(asker)
		if err != nil {
			s.Fatal(err)
		}
		inbox.Close()
		for _, request := range inbox.Asked() {
			open = append(open, openPart{asker: asker, Request: request})
		}
	}
	return open
}

func (p openPart) part() mail.Part { return mail.Part{Request: p.ID, Recipient: p.Peer} }

// isHalted reports whether the person has paused an agent, or stopped or interrupted it since a request was made.
func (s *simulation) isHalted(name string, request time.Time) bool {
	c := s.cliOf(name)
	return name != Human && s.isPaused(name) || c != nil && c.interruptedAt.After(request) || s.stoppedAt[name].After(request)
}

// checkLoudness keeps the person's own pause, stop and interrupt from calling them through a notice.
func (s *simulation) checkLoudness(asker string, notice Message) {
	request, _ := s.findReceived(notice.From, notice.ReplyTo)
	if asker != Human || s.ticking == nil || s.ticking.watcher == nil || request.ID == "" || s.mayBeStale(notice.From) {
		return
	}
	c := s.cliOf(notice.From)
	isOwnDoing := s.stoppedAt[notice.From].After(request.Time) || c != nil && s.isPaused(notice.From) && c.activity != Working
	isOwnDoing = isOwnDoing || s.folder.profiles.Profile(notice.From).IsStarting(s.now())
	isOwnDoing = isOwnDoing || c != nil && c.interruptedAt.After(request.Time)
	if notice.Quiet != isOwnDoing && s.now().Sub(request.Time) < 24*time.Hour {
		s.fail("a notice to the person is quiet: %v, and their own doing: %v: %+v", notice.Quiet, isOwnDoing, notice)
	}
}

// checkAlert holds the keeper to the list of what calls nobody.
func (s *simulation) checkAlert(alert Alert) {
	s.note("the person is called: %s: %s", alert.Kind, alert.Text)
	keeper := s.ticking
	if keeper == nil || keeper.watcher == nil {
		return
	}
	// A keeper that began after the wake goes by the times in the folder, unless another had left work for it.
	if keeper.startedAt < s.wokeAt && s.steady-s.wokeAt < time.Minute {
		s.fail("the person was called within a minute of a wake: %+v", alert)
	}
	for name, startedAt := range s.startedAt {
		if strings.Contains(alert.Text, name+" was started") {
			s.notUp[name] = true
			if s.steady-startedAt < 30*time.Second && s.wokeAt < startedAt {
				s.fail("%s was given no time to come up", name)
			}
		}
	}
	if alert.Kind == AlertBlocked && !s.notUp[alert.From] {
		s.fail("%s has come up, or was never started", alert.From)
	}
	if alert.Kind == AlertStalled {
		s.checkNewStalls(keeper)
	}
}

// noteStall takes in a keeper's diagnostic, since an alert's text names only a few of its requests.
func (s *simulation) noteStall(asker, diagnostic string) {
	rest, isStall := strings.CutPrefix(diagnostic, "stall of ")
	if isStall && !s.ticking.isDead {
		id, rest, _ := strings.Cut(rest, ": ")
		recipient, why, _ := strings.Cut(rest, " ")
		s.unalerted = append(s.unalerted, mail.Stall{Part: mail.Part{Request: id, Recipient: recipient}, Asker: asker, Why: why})
	}
}

func (s *simulation) checkNewStalls(keeper *process) {
	open := s.openParts()
	for _, stall := range s.unalerted {
		before, isRepeat := s.stalled[stall.Part]
		if _, hasFailed := s.failedAt[before]; isRepeat && (before == keeper || !hasFailed) && !s.mayBeTakenUp(stall) {
			s.fail("a request stalled twice: %+v", stall)
		}
		s.stalled[stall.Part] = keeper
		s.stalledAt[stall.Part] = s.steady
		if stall.Why == "has answered" {
			isGone := s.cliOf(stall.Asker) == nil || s.mayBeStale(stall.Asker)
			if !s.isMuted(stall.Asker) && !isGone || s.isPaused(stall.Asker) {
				s.fail("%s runs with a budget left, or is paused: %+v", stall.Asker, stall)
			}
			continue
		}
		at := slices.IndexFunc(open, func(p openPart) bool { return p.part() == stall.Part })
		if at < 0 {
			s.fail("a closed request stalled: %+v", stall)
		}
		if why := s.whyNoStall(open[at], open); why != "" {
			s.fail("a request stalled although %s: %+v", why, stall)
		}
		isSaidToBeGone := slices.Contains([]string{"has quit or died", "is offline", "has never joined"}, stall.Why)
		isGone := s.cliOf(stall.Recipient) == nil
		if !s.mayBeStale(stall.Recipient) && stall.Why != "does not have the request" && isSaidToBeGone != isGone {
			s.fail("a stall says what is not so: %+v", stall)
		}
	}
	s.unalerted = nil
}

// mayBeTakenUp reports whether a stall's recipient, or an agent that this may await, has been active since the last one.
func (s *simulation) mayBeTakenUp(stall mail.Stall) bool {
	names := []string{stall.Recipient}
	if stall.Why == "has answered" {
		names = []string{stall.Asker}
	} else if slices.ContainsFunc(s.openParts(), func(p openPart) bool { return p.asker == stall.Recipient }) {
		names = simulatedNames
	}
	return slices.ContainsFunc(names, func(name string) bool { return s.activeAt[name] >= s.stalledAt[stall.Part] })
}

func (s *simulation) whyNoStall(stalled openPart, open []openPart) string {
	if s.isHalted(stalled.asker, stalled.Time) || s.isHalted(stalled.Peer, stalled.Time) && !s.isAtWork(stalled.Peer) {
		return "the person has halted it"
	}
	if s.isAtWork(stalled.asker) {
		return "its asker is at work"
	}
	chain := []openPart{stalled}
	for i := 0; i < len(chain); i++ {
		request := chain[i]
		received, isReceived := s.findReceived(request.Peer, request.ID)
		if isReceived && !s.isWithdrawn(request.Peer, request.ID) && !s.isDue(received.Message) && s.isAtWork(request.Peer) {
			return request.Peer + " is at work"
		}
		if c := s.cliOf(request.Peer); c != nil && c.activity == Blocked && !s.mayBeStale(request.Peer) {
			return request.Peer + " is on a dialog"
		}
		if c := s.cliOf(request.Peer); c != nil && c.activity == Limited && !c.mayBeShownAs(Idle) && !s.mayBeStale(request.Peer) && s.awaitsReset(request.Peer) {
			return request.Peer + " is at a limit"
		}
		for _, other := range open {
			isAwaited := other.asker != Human && (other.asker == request.Peer || other.asker == stalled.asker) && s.now().Sub(other.Time) < 24*time.Hour
			if isAwaited && !slices.ContainsFunc(chain, func(p openPart) bool { return p.part() == other.part() }) {
				chain = append(chain, other)
			}
		}
	}
	return ""
}

func (s *simulation) awaitsReset(name string) bool {
	return s.folder.reach(name).Report.AwaitsReset(s.now())
}

// isAtWork reports whether a session is in a turn, and has been able to say so.
func (s *simulation) isAtWork(name string) bool {
	c := s.cliOf(name)
	return c != nil && !s.mayBeStale(name) && c.activity == Working
}

// checkEveryStopCalls leaves the team to itself, or kills it, and then waits for the stalls and for the keeper's end.
func (s *simulation) checkEveryStopCalls() {
	s.setPaused("", false)
	for name := range s.startedAt {
		s.playUntil(2*time.Minute, func() bool { return s.notUp[name] || !s.folder.profiles.Profile(name).IsStarting(s.now()) })
		_ = s.folder.Dismiss(name)
	}
	if s.oneIn(2) {
		s.playUntil(calmFor, func() bool { return len(s.uncalled()) == 0 })
	}
	s.note("the whole team is killed")
	for _, c := range s.clis {
		c.kill()
	}
	s.playUntil(5*time.Minute, func() bool { return len(s.keepers) == 0 && len(s.uncalled()) == 0 })
}

// playUntil looks every ten seconds.
func (s *simulation) playUntil(patience time.Duration, isDone func() bool) {
	s.Helper()
	for end := s.steady + patience; !isDone(); {
		if s.steady > end {
			s.checkAllHaveCalled()
			s.fail("a keeper is left, or an agent that has not come up has not called")
		}
		for range 10 {
			s.playSecond()
		}
	}
}

func (s *simulation) checkAllHaveCalled() {
	s.Helper()
	if uncalled := s.uncalled(); len(uncalled) > 0 {
		s.fail("the team has stopped, and nobody was called about %+v", uncalled[0])
	}
}

// uncalled lists the open requests that have not stalled, and have no excuse for that.
func (s *simulation) uncalled() []openPart {
	open := s.openParts()
	return slices.DeleteFunc(slices.Clone(open), func(p openPart) bool {
		isForgotten := s.now().Sub(p.Time) > 24*time.Hour
		hasAskerCalled := s.awaitsReset(p.asker) && slices.ContainsFunc(open, func(owed openPart) bool { return owed.Peer == p.asker })
		return s.stalled[p.part()] != nil || isForgotten || hasAskerCalled || s.isHalted(p.asker, p.Time) || s.waitsForPerson(p, open, map[string]bool{})
	})
}

// waitsForPerson reports whether a request's recipient is halted or limited, or awaits one that is, or a request that has stalled.
func (s *simulation) waitsForPerson(p openPart, open []openPart, visited map[string]bool) bool {
	if c := s.cliOf(p.Peer); s.isHalted(p.Peer, p.Time) || c != nil && c.activity == Limited {
		return true
	}
	if visited[p.Peer] {
		return false
	}
	visited[p.Peer] = true
	return slices.ContainsFunc(open, func(own openPart) bool {
		return own.asker == p.Peer && (s.stalled[own.part()] != nil || s.waitsForPerson(own, open, visited))
	})
}
