package mesh

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"earshot/mesh/internal/mailbox"
	"earshot/mesh/mail"
)

// truth is what has really happened in a simulation, kept apart from anything that earshot believes.
type truth struct {
	// owners has the session that last joined under each name. It may be dead.
	owners map[string]*simulatedCLI
	// leftAt is when a name was last given up for another.
	leftAt map[string]time.Duration
	// failedAt is when a write of a process last failed. What it says of itself may then be a second late.
	failedAt     map[*process]time.Duration
	hasJustWoken bool

	pausedAll bool
	paused    map[string]bool
	// rung has the times of a name's bells since its budget was renewed.
	rung map[string][]time.Time

	// stored has each copy whose send reported success, and handed the process that last handed one over.
	stored map[copyOf]bool
	handed map[copyOf]handing
	// promised has the copies whose senders were told will_wake, until that has come true.
	promised map[copyOf]time.Duration
	// atWorkAt is when a name was last seen in a turn, with no dialog.
	atWorkAt map[string]time.Duration
	noticed  map[string]bool
	sent     int
}

type copyOf struct{ id, name string }

type handing struct {
	by *process
	at time.Duration
}

func newTruth() truth {
	return truth{
		owners: map[string]*simulatedCLI{}, leftAt: map[string]time.Duration{}, failedAt: map[*process]time.Duration{},
		paused: map[string]bool{}, rung: map[string][]time.Time{}, stored: map[copyOf]bool{}, handed: map[copyOf]handing{},
		promised: map[copyOf]time.Duration{}, atWorkAt: map[string]time.Duration{}, noticed: map[string]bool{},
	}
}

// cliOf returns the live session that has a name, or nil.
func (s *simulation) cliOf(name string) *simulatedCLI {
	if c := s.owners[name]; c != nil && !c.isDead {
		return c
	}
	return nil
}

func (s *simulation) noteJoined(c *simulatedCLI, name, former string) {
	if former != "" {
		s.owners[former] = nil
		s.leftAt[former] = s.steady
		s.disturb(former)
	}
	s.owners[name] = c
	delete(s.stoppedAt, name)
	delete(s.startedAt, name)
	s.disturb(name)
}

func (s *simulation) notePause(name string, paused bool) {
	switch {
	case name != "":
		s.paused[name] = paused
	case paused:
		s.pausedAll = true
		for name, byName := range s.paused {
			if !byName {
				delete(s.paused, name)
			}
		}
	default:
		s.pausedAll = false
		clear(s.paused)
		clear(s.rung)
	}
	if !paused {
		delete(s.rung, name)
		s.noteResume(name)
	}
}

func (s *simulation) isPaused(name string) bool {
	byName, hasOwnEntry := s.paused[name]
	return byName || s.pausedAll && !hasOwnEntry
}

func (s *simulation) isMuted(name string) bool {
	lastHour := slices.DeleteFunc(s.rung[name], func(at time.Time) bool { return s.now().Sub(at) > time.Hour })
	s.rung[name] = lastHour
	return s.isPaused(name) || s.wakesPerHour > 0 && len(lastHour) >= s.wakesPerHour
}

// mayBeStale says that a session could not yet have told the folder how it is.
func (s *simulation) mayBeStale(name string) bool {
	c := s.owners[name]
	if c == nil {
		return s.hasJustWoken || s.ownerWriteFailed(name)
	}
	failedAt, hasFailed := s.failedAt[c.process]
	return s.hasJustWoken || hasFailed && s.steady-failedAt < 2*time.Second
}

// ownerWriteFailed is for a name whose last session could not write that it had given it up.
func (s *simulation) ownerWriteFailed(name string) bool {
	return s.folder.profiles.Profile(name).HasOwner()
}

// observe comes each second, just before the processes look.
func (s *simulation) observe() {
	for name, c := range s.owners {
		switch {
		case c == nil:
		case c.isDead && c.endedAt == 0:
			c.endedAt = s.steady
		case !c.isDead && c.activity == Working:
			s.atWorkAt[name] = s.steady
		}
	}
}

// send returns the message's id, or "" if the send did not report success.
func (s *simulation) send(p *process, draft Draft) string {
	s.sent++
	draft.Text = fmt.Sprint("text ", s.sent)
	draft.Create = true
	receipt, err := p.session.Send(draft)
	s.note("%s sends %s, %+v: %+v, %v", p.label(), receipt.ID, draft, receipt.Recipients, err)
	if err != nil || p.isDead {
		return ""
	}
	for _, to := range receipt.Recipients {
		if to.Status != Failed {
			s.stored[copyOf{receipt.ID, to.Name}] = true
			s.checkStatus(receipt.ID, to)
		}
	}
	return receipt.ID
}

func (s *simulation) checkStatus(id string, to Recipient) {
	c := s.cliOf(to.Name)
	var isTrue bool
	switch {
	case to.Name == Human || s.mayBeStale(to.Name):
		return
	case to.Status == NeverJoined:
		_, hasJoined := s.owners[to.Name]
		isTrue = !hasJoined
	case to.Status == Offline:
		isTrue = c == nil
	case c == nil:
	case to.Status == Held:
		isTrue = s.isMuted(to.Name)
	case to.Status == NextCall:
		isTrue = !s.isPaused(to.Name)
	case to.Status == WillWake:
		isTrue = c.route.Ring != nil && !s.isPaused(to.Name) && c.activity != Blocked
		s.promised[copyOf{id, to.Name}] = s.steady
	}
	if !isTrue || c != nil && !c.mayBeShownAs(to.Activity) {
		s.fail("the sender of %s was told %+v", id, to)
	}
}

// disturb releases the promises to a name, since something has happened that no sender could have known.
func (s *simulation) disturb(name string) {
	for promise := range s.promised {
		if promise.name == name {
			delete(s.promised, promise)
		}
	}
}

// checkWakes holds earshot to will_wake: an idle agent is rung within three seconds.
func (s *simulation) checkWakes() {
	for promise, at := range s.promised {
		c := s.cliOf(promise.name)
		switch {
		case c == nil || c.hasDraft || c.activity == Blocked || s.isMuted(promise.name):
			delete(s.promised, promise)
		case (c.activity == Idle || c.activity == Limited) && s.steady-max(at, c.since) > 3*time.Second:
			s.fail("%s was not rung for %s", promise.name, promise.id)
		}
	}
}

func (s *simulation) checkBell(c *simulatedCLI, bell string) {
	name := c.name()
	if !IsBell(bell) || strings.Contains(bell, "text ") && !strings.Contains(bell, "final text") {
		s.fail("%s was rung with %q", name, bell)
	}
	c.checkBellAtLimit(bell)
	c.checkBellAfterInterrupt(bell)
	if strings.Contains(bell, "not answered") {
		c.remindedAt = s.steady
	} else if strings.Contains(bell, "unread") {
		s.disturb(name)
	}
	s.rung[name] = append(s.rung[name], s.now())
}

func (s *simulation) checkRoster() {
	name := pickOne(s, simulatedNames...)
	entry, _ := s.folder.View().Agent(name)
	c := s.cliOf(name)
	if !s.mayBeStale(name) && (entry.Online != (c != nil) || c != nil && !c.mayBeShownAs(entry.Activity)) {
		s.fail("the roster says %+v", entry)
	}
}

// handOver gives a batch to its reader.
func (s *simulation) handOver(p *process, name string, batch *Batch) {
	for _, message := range batch.Messages {
		if p.isDead || batch.peek {
			break
		}
		copied := copyOf{message.ID, name}
		s.note("%s is handed %s", name, message.ID)
		if !slices.Contains(strings.Split(message.To, ","), name) {
			s.fail("%s was handed %+v", name, message)
		}
		if before, isRepeat := s.handed[copied]; isRepeat && !s.couldNotMark(before, name) {
			s.fail("%s was handed %s twice", name, message.ID)
		}
		s.handed[copied] = handing{by: p, at: s.steady}
		delete(s.promised, copied)
	}
	_ = batch.Done(true)
}

// couldNotMark tells a reader that died, lost the name or failed to write, before its read mark.
func (s *simulation) couldNotMark(h handing, name string) bool {
	failedAt, hasFailed := s.failedAt[h.by]
	c := s.owners[name]
	return h.by.isDead || h.by.owner != nil && (c == nil || c.process != h.by) || hasFailed && failedAt >= h.at
}

func (s *simulation) checkNotice(asker string, notice Message) {
	key := notice.ReplyTo + notice.From + notice.Notice
	// After a withdrawal that was cut short, a reply is ordinary mail and closes nothing.
	isAnswered := s.hasAnswer(asker, notice.From, notice.ReplyTo) && !s.isWithdrawn(notice.From, notice.ReplyTo)
	if s.noticed[key] || isAnswered {
		s.fail("%s got a needless notice: %+v", asker, notice)
	}
	s.noticed[key] = true
	s.checkLoudness(asker, notice)
	if !s.mayBeStale(notice.From) && !s.isTrue(notice) {
		s.fail("%s was told what is not so: %+v", asker, notice)
	}
}

// isTrue allows a notice the second that it may take to be written.
func (s *simulation) isTrue(notice Message) bool {
	name := notice.From
	c := s.cliOf(name)
	says := func(words string) bool { return strings.Contains(notice.Text, words) }
	hasJustChanged := c != nil && s.steady-c.since < time.Second
	request, isReceived := s.findReceived(name, notice.ReplyTo)
	_, isRead := s.handed[copyOf{notice.ReplyTo, name}]
	switch {
	case notice.Notice == mail.NoticeOverdue:
		return !isReceived || s.isDue(request.Message)
	case says("does not have this request"):
		return !isReceived || s.isWithdrawn(name, notice.ReplyTo)
	case !isReceived:
		return false
	case notice.Notice == mail.NoticeLeft:
		endedAt := s.leftAt[name]
		if last := s.owners[name]; last != nil {
			endedAt = last.endedAt
		}
		// A death is dated by the heartbeat that did not come.
		wasThere := !dawn.Add(endedAt + s.slept + 5*time.Second).Before(request.Time)
		return c == nil && wasThere && (s.slept > 0 || s.steady-endedAt >= 14*time.Second)
	case notice.Notice == mail.NoticeBlocked:
		return hasJustChanged || c == nil || c.activity == Blocked && s.steady-c.since >= 30*time.Second
	case notice.Notice == mail.NoticeLimited:
		return hasJustChanged || c == nil || c.activity == Limited
	case says("interrupted by the person"):
		return notice.Quiet && (c == nil || c.setAside[notice.ReplyTo])
	case notice.Notice == mail.NoticeIdle:
		isIdle := c != nil && c.mayBeShownAs(Idle)
		return hasJustChanged || c == nil || isIdle && (!says("an error") || c.failed) && (!says("remind") || c.remindedAt > 0)
	case s.now().Sub(request.Time) < time.Minute:
		return false
	case s.wasAtWorkOn(copyOf{notice.ReplyTo, name}):
		return false
	case says("no agent has"), says("is offline"):
		return c == nil
	case c == nil:
		return false
	case says("paused"):
		return s.isMuted(name)
	case says("no bell"):
		return c.route.Ring == nil
	case says("the person's help"):
		return s.steady < c.draftUntil+6*time.Second || hasJustChanged || s.isCalm
	case says("has not fetched"):
		return !isRead || s.folder.isUnreadFor(name, notice.ReplyTo)
	}
	return false
}

// wasAtWorkOn reports whether an agent was seen in a turn within the last minute, with a request read.
func (s *simulation) wasAtWorkOn(request copyOf) bool {
	atWorkAt := s.atWorkAt[request.name]
	handed, isHanded := s.handed[request]
	isRead := isHanded && handed.at < atWorkAt && !s.couldNotMark(handed, request.name)
	return isRead && s.slept == 0 && s.steady-atWorkAt < 59*time.Second
}

func (m *Mesh) isUnreadFor(name, id string) bool {
	l := m.mail.LogSet()
	defer l.Close()
	return l.IsUnread(name, id)
}

func (s *simulation) findReceived(name, id string) (mailbox.Record, bool) {
	records := s.records(name)
	at := slices.IndexFunc(records, func(r mailbox.Record) bool { return r.ID == id && r.Kind == mailbox.KindReceived })
	if at < 0 {
		return mailbox.Record{}, false
	}
	return records[at], true
}

func (s *simulation) isWithdrawn(recipient, id string) bool {
	return slices.ContainsFunc(s.records(recipient), func(r mailbox.Record) bool {
		return r.Kind == mailbox.KindReceived && r.Notice == mail.NoticeWithdrawn && r.ReplyTo == id
	})
}

func (s *simulation) hasAnswer(asker, recipient, id string) bool {
	return slices.ContainsFunc(s.records(asker), func(r mailbox.Record) bool {
		return r.Kind == mailbox.KindReceived && r.From == recipient && r.ReplyTo == id && !r.Quiet && !r.ExpectReply && r.Notice == ""
	})
}

// unendedRequest goes by the recipients' logs, and so also finds a request whose send never returned.
func (s *simulation) unendedRequest() string {
	logs := map[string][]mailbox.Record{Human: s.records(Human)}
	for _, name := range simulatedNames {
		logs[name] = s.records(name)
	}
	for _, name := range simulatedNames {
		for _, r := range logs[name] {
			if r.Kind != mailbox.KindReceived || !r.ExpectReply {
				continue
			}
			request := r.AsRequest(r.From)
			ends := func(reply mailbox.Record) bool {
				isNotice := reply.Notice != "" && reply.ReplyTo == r.ID
				return reply.Kind == mailbox.KindReceived && reply.From == name && (isNotice || request.IsAnsweredBy(reply.Message))
			}
			if !slices.ContainsFunc(logs[r.From], ends) && !s.isWithdrawn(name, r.ID) {
				return fmt.Sprintf("the request %s from %s to %s", r.ID, r.From, name)
			}
		}
	}
	return ""
}

// checkNothingIsLost has a new session under each name fetch what is left.
func (s *simulation) checkNothingIsLost() {
	for _, c := range s.clis {
		c.kill()
	}
	for _, name := range append(simulatedNames, Human) {
		p := s.startCommand(name)
		batch, err := p.session.Fetch(s.Context(), Want{})
		if err != nil {
			s.fail("%s cannot fetch: %v", name, err)
		}
		s.handOver(p, name, batch)
	}
	for copied := range s.stored {
		if _, isHanded := s.handed[copied]; !isHanded && !s.hasReplied(copied) {
			s.fail("%s never got %s", copied.name, copied.id)
		}
	}
}

// hasReplied finds a reply or a withdrawal, which marks a message as read although nobody handed it over.
func (s *simulation) hasReplied(copied copyOf) bool {
	return slices.ContainsFunc(s.records(copied.name), func(r mailbox.Record) bool {
		return r.From == copied.name && r.ReplyTo == copied.id && (r.Notice == "" || r.Notice == mail.NoticeWithdrawn)
	})
}
