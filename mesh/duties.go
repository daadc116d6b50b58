package mesh

import (
	"slices"
	"time"

	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/mailbox"
)

const (
	// remindAfter is how long an agent may be idle on a request that it has read.
	// It gets remindPersonAfter if the person is at its terminal.
	remindAfter       = 10 * time.Second
	remindPersonAfter = 5 * time.Minute
	// bellLostAfter is when a bell or a reminder that has started no turn counts as dropped.
	bellLostAfter = time.Minute
	blockedAfter  = 30 * time.Second
	maxLastWords  = 2000
)

// A duty is what an owner remembers of one request that it owes. A new session starts without it.
type duty struct {
	// readTo is how long the log was when the request was read. The owner's requests beyond that may serve this one.
	readTo int64
	// promptsAtRead is how many prompts the person had typed then.
	promptsAtRead int
	// readThisTurn is set until the turn that read it ends, and lastWords are those of that turn.
	readThisTurn bool
	lastWords    string
	// excusedAt is when the agent was last seen to wait for something that will wake it.
	excusedAt time.Time

	// inherited is set for a request that an earlier session read, until this one has been rung or told.
	inherited bool

	remindedAt      time.Time
	turnsAtReminder int
	notices         []string
}

// dutyState is an owner's side of the requests that it has received.
type dutyState struct {
	byID map[string]*duty
	// inherited lists the requests that were read and open when the owner joined, until it has been told.
	inherited []string
}

func (s *dutyState) of(request mailbox.Request) *duty {
	if s.byID == nil {
		s.byID = map[string]*duty{}
	}
	if s.byID[request.ID] == nil {
		s.byID[request.ID] = &duty{readTo: request.Start}
	}
	return s.byID[request.ID]
}

// keepOnly forgets the requests that have closed.
func (s *dutyState) keepOnly(owed []mailbox.Request) {
	open := make(map[string]*duty, len(owed))
	for _, request := range owed {
		open[request.ID] = s.of(request)
	}
	s.byID = open
}

func (s *dutyState) rang(r ring) {
	for _, request := range r.owed {
		d := s.of(request)
		d.inherited = false
		if !r.inherited {
			d.remindedAt = time.Now()
			d.turnsAtReminder = r.turns
		}
	}
}

func (s *dutyState) endTurn(lastWords string) {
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

// noteRequestsRead follows a fetch.
func (o *owner) noteRequestsRead(messages []Message) {
	for _, message := range messages {
		if !message.ExpectReply {
			continue
		}
		d := o.duties.of(mailbox.Request{ID: message.ID})
		d.readTo, _ = o.mesh.logSize(o.name) // 0 at worst delays a reminder
		d.readThisTurn = true
		d.promptsAtRead = o.session.activity.typedPrompts
		o.startTending()
	}
}

// inheritRequests notes the open requests that earlier sessions under the name have read.
func (o *owner) inheritRequests() {
	inbox, err := o.mesh.mail.Inbox(o.name)
	if err != nil {
		return // the first fetch reports it
	}
	defer inbox.Close()
	for _, request := range o.mesh.owedIn(o.name, inbox) {
		if !inbox.IsUnread(request.ID) {
			o.duties.of(request).inherited = true
			o.duties.inherited = append(o.duties.inherited, request.ID)
		}
	}
}

// Inherited lists the open requests that an earlier session under this name has
// read, and that no fetch will therefore return. Once the agent has been shown
// them, call [Session.SawInherited].
func (s *Session) Inherited() (requests []OpenRequest) {
	s.mu.Lock()
	defer s.mu.Unlock()
	o, isOwner := s.member.(*owner)
	if !isOwner || len(o.duties.inherited) == 0 {
		return nil
	}
	inbox, err := s.mesh.mail.Inbox(o.name)
	if err != nil {
		s.mesh.report.Note("listing what "+o.name+" owes", err)
		return nil
	}
	defer inbox.Close()
	for _, request := range s.mesh.owedIn(o.name, inbox) {
		if slices.Contains(o.duties.inherited, request.ID) {
			requests = append(requests, describeRequest(o.name, request, inbox))
		}
	}
	return requests
}

// SawInherited empties the list of [Session.Inherited]. From then on those requests count as read in this turn.
func (s *Session) SawInherited() {
	s.mu.Lock()
	defer s.mu.Unlock()
	o, isOwner := s.member.(*owner)
	if !isOwner {
		return
	}
	for _, id := range o.duties.inherited {
		if d := o.duties.byID[id]; d != nil {
			d.inherited = false
			d.readThisTurn = true
			d.promptsAtRead = s.activity.typedPrompts
		}
	}
	o.duties.inherited = nil
}

// dueReminder returns the bell to ring now for requests that are read and open, if there is one.
func (o *owner) dueReminder(inbox *mailbox.Inbox) (ring, bool) {
	var inherited, neglected []mailbox.Request
	for _, request := range inbox.Owed() {
		d := o.duties.of(request)
		switch {
		case o.isOld(request.Time):
		case d.inherited:
			inherited = append(inherited, request)
		case d.remindedAt.IsZero() && o.isNeglected(request, d, inbox):
			neglected = append(neglected, request)
		}
	}
	next := ring{began: time.Now(), inherited: len(inherited) > 0}
	if next.inherited {
		next.owed = o.mesh.stillOpen(o.name, inherited)
	} else {
		next.owed = o.mesh.stillOpen(o.name, neglected)
	}
	return next, len(next.owed) > 0
}

// isNeglected reports whether the agent has been idle on a request for too long.
func (o *owner) isNeglected(request mailbox.Request, d *duty, inbox *mailbox.Inbox) bool {
	activity := &o.session.activity
	patience := remindAfter
	if activity.personInTurn || activity.interrupted {
		patience = remindPersonAfter
	}
	return activity.state == Idle && time.Since(activity.changedAt) >= patience &&
		!slices.Contains(d.notices, NoticeIdle) && !o.isExcused(d, inbox) && !inbox.IsUnread(request.ID)
}

// isExcused reports whether something will wake an idle agent to go on with a request, or is just doing so.
func (o *owner) isExcused(d *duty, inbox *mailbox.Inbox) bool {
	isWaking := d.excusedAt.After(o.session.activity.changedAt) && time.Since(d.excusedAt) < remindAfter
	return isWaking || o.awaitsHelp(d, inbox)
}

// awaitsHelp reports whether a background task runs, or a request that the agent has made since reading this one has no outcome yet.
func (o *owner) awaitsHelp(d *duty, inbox *mailbox.Inbox) bool {
	return o.session.activity.hasBackground() || slices.ContainsFunc(inbox.Asked(), func(own mailbox.Request) bool {
		return own.Start >= d.readTo && len(own.Notices) == 0
	})
}

// A dueNotice is one that an owner is to send about a request that it owes.
type dueNotice struct {
	request        mailbox.Request
	kind, sentence string
}

// dueNotices lists the notices that the owner's own state calls for, and reports whether it owes anything.
func (o *owner) dueNotices() (due []dueNotice, owesAny bool) {
	inbox, err := o.mesh.mail.Inbox(o.name)
	if err != nil {
		return nil, true // a fetch reports it
	}
	defer inbox.Close()
	owed := inbox.Owed()
	o.duties.keepOnly(owed)
	activity := &o.session.activity
	for _, request := range owed {
		d := o.duties.of(request)
		if o.awaitsHelp(d, inbox) {
			d.excusedAt = time.Now()
		}
		notice := dueNotice{request: request}
		switch {
		case activity.state == Blocked && time.Since(activity.changedAt) >= blockedAfter:
			notice.kind = NoticeBlocked
			notice.sentence = o.name + " " + describeBlocked(o.session.describeActivity().Unsure) + " that only the person can answer." + stillOpen
		case o.isOld(request.Time):
			if o.mesh.now().Sub(o.oldBefore) >= oldMail+unreachedAfter { // a minute since it joined
				notice.kind = NoticeUnreached
				notice.sentence = o.name + " is a new session, which starts no old job until the person has typed to it." + stillOpen
			}
		case activity.state == Idle:
			notice.kind = NoticeIdle
			notice.sentence = o.idleSentence(request, d, inbox)
		}
		if notice.sentence != "" && !slices.Contains(d.notices, notice.kind) {
			due = append(due, notice)
		}
	}
	return due, len(owed) > 0
}

// idleSentence words the notice that an idle agent has earned, or is "" if there is still hope of an answer.
func (o *owner) idleSentence(request mailbox.Request, d *duty, inbox *mailbox.Inbox) string {
	activity := &o.session.activity
	if slices.Contains(d.notices, NoticeIdle) || o.isExcused(d, inbox) {
		return ""
	}
	unread := inbox.IsUnread(request.ID)
	// A request that came after the turn has had no chance yet, unless the turn's own bell announced it.
	announced := o.bell.outstanding && o.wasAnnounced(request, inbox) && activity.turns > o.bell.turnsAtRing
	reminded := !d.remindedAt.IsZero()
	var what string
	switch {
	case activity.failed && (!unread || announced):
		what = "stopped on an error without answering."
	case unread && announced && !activity.interrupted && !activity.personInTurn:
		what = "was rung, and ended its turn without fetching the request."
	case reminded && activity.turns > d.turnsAtReminder:
		what = "was reminded, and ended its turn without answering."
	case reminded && time.Since(d.remindedAt) >= bellLostAfter && !activity.interrupted:
		what = "is idle, and a reminder started no turn."
	default:
		return ""
	}
	sentence := o.name + " " + what + stillOpen
	// Once the person has typed, what the agent said may be meant for them alone.
	if d.lastWords != "" && d.promptsAtRead == activity.typedPrompts {
		sentence += mailbox.LastWordsHeading + d.lastWords
	}
	return sentence
}

// wasAnnounced reports whether an unread request lies at or before the newest message of the last bell.
func (o *owner) wasAnnounced(request mailbox.Request, inbox *mailbox.Inbox) bool {
	newest, found := inbox.Received(o.bell.announced)
	return found && request.Start <= newest.Start
}

// sendNotices writes the notices that are due, and reports whether the owner owes anything. Call it without the session's mutex.
func (o *owner) sendNotices() (owesAny bool) {
	s := o.session
	s.mu.Lock()
	due, owesAny := o.dueNotices()
	if len(due) > 0 && o.verify() != nil {
		due = nil
	}
	project := s.identity.Project.Name
	s.mu.Unlock()

	for _, next := range due {
		asker := next.request.Peer
		notice := o.mesh.newNotice(next.kind, o.name, asker, next.request, next.sentence)
		notice.Project = project
		if err := o.mesh.storeNotice(asker, next.request, notice); err != nil {
			o.mesh.report.Note("writing a notice for "+asker, err)
			continue
		}
		s.mu.Lock()
		d := o.duties.of(next.request)
		d.notices = append(d.notices, next.kind)
		s.mu.Unlock()
	}
	return owesAny
}
