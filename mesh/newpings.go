package mesh

import (
	"earshot/mesh/internal/mailbox"
	"earshot/mesh/internal/presence"
)

// A pingCount says how many pings that a member has not looked at lie before an offset.
type pingCount struct {
	offset int64
	unseen int
	// seenTo is where the log ended when the name last looked, or 0 if it never has.
	seenTo int64
}

// NewPings counts the pings that others sent in the session's project since it
// last looked. For a name that never looked, it counts those of the last day.
func (s *Session) NewPings() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.member == nil {
		return 0
	}
	log, err := s.mesh.mail.Open(Changes)
	if err != nil {
		s.mesh.report.Note("counting new pings", err)
		return 0
	}
	defer log.Close()
	if s.member.pings.offset != log.Size() {
		s.member.countPings(log, s.identity.Project)
	}
	return s.member.pings.unseen
}

func (m *member) countPings(log *mailbox.Log, project Project) {
	count := &m.pings
	from, end := max(count.offset, count.seenTo), log.End()
	if from > end { // the log was edited
		*count = pingCount{}
		from = 0
	}
	now := m.mesh.now()
	for r := range mailbox.Parsed(log.Backward(from, end, nil), mailbox.ParsePing) {
		tooOld := from == 0 && !presence.Within(presence.Recently, r.Time, now)
		if count.unseen >= MaxCount || tooOld {
			break
		}
		if r.From != m.name && r.IsFor(project) {
			count.unseen++
		}
	}
	count.offset = end
}

// SawPings notes that the agent has looked at the pings that NewPings last counted.
func (s *Session) SawPings() {
	s.mu.Lock()
	defer s.mu.Unlock()
	o := s.owner()
	if o == nil || o.pings.seenTo == o.pings.offset {
		return
	}
	o.pings.unseen = 0
	o.pings.seenTo = o.pings.offset
	o.publishWith(func(p *presence.Profile) { p.PingsSeen = o.pings.seenTo })
}
