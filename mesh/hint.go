package mesh

import "time"

// Hint returns a bell for the CLI to show its model now, in the middle of a turn,
// or "" if none is due. Call it after each tool call of a CLI whose own bell waits
// for the turn's end. One hint comes until the agent fetches, and it counts as a bell.
func (s *Session) Hint() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	o, isOwner := s.member.(*owner)
	if !isOwner || o.bell.hinted || len(o.waits) > 0 {
		return ""
	}
	inbox, err := s.mesh.mail.Inbox(o.name)
	if err != nil {
		s.mesh.report.Note("looking for mail to hint at", err)
		return ""
	}
	defer inbox.Close()
	hint := ring{mail: o.mailToAnnounce(inbox), began: time.Now(), fetches: o.bell.fetches, turns: s.activity.turns}
	if len(hint.mail) == 0 {
		return ""
	}
	isNews := hint.newest() != o.bell.announced
	if !isNews && !o.bell.outstanding {
		return "" // the agent has looked, and left this unread
	}
	// If a bell for the same mail waits in the CLI's queue, the hint only brings that forward.
	if isNews && !o.mayRing() {
		return ""
	}
	o.bell.hinted = true
	if isNews {
		obstacle := o.bell.obstacle
		o.bell.rang(hint, s.mesh.now())
		o.bell.rungByHint = true
		o.bell.obstacle = obstacle // which a hint does not lift
		o.spendWake()
	}
	return hint.sentence()
}

// BellIsStale reports whether a bell that reaches the CLI now would find nothing
// to do, as when it waited in a queue while a hint led to the fetch.
func (s *Session) BellIsStale() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	o, isOwner := s.member.(*owner)
	if !isOwner {
		return false
	}
	inbox, err := s.mesh.mail.Inbox(o.name)
	if err != nil {
		return false
	}
	defer inbox.Close()
	if len(o.mailToAnnounce(inbox)) > 0 {
		return false
	}
	for _, request := range inbox.Owed() {
		d := o.duties.of(request)
		remindedNow := !d.remindedAt.IsZero() && d.turnsAtReminder == s.activity.turns
		if remindedNow || len(o.duties.inherited) > 0 || o.isNeglected(request, d, inbox) {
			return false
		}
	}
	return true
}
