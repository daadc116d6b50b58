package mesh

import (
	"slices"
	"time"

	"earshot/mesh/internal/agent"
	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/mailbox"
	"earshot/mesh/internal/presence"
	"earshot/mesh/internal/watchdog"
	"earshot/mesh/mail"
)

// A survey reads from the folder what package watchdog goes by, again and again.
type survey struct {
	mesh   *Mesh
	askers map[string]*surveyedLog
	// hasFailed says that the last one could not read an asker's log.
	hasFailed bool
	// open is used again, so that a watch of many requests makes no garbage.
	open []watchdog.Request
}

// A surveyedLog is what an asker's log held when it was last read.
type surveyedLog struct {
	end int64
	// lastWords has the id of each sender's last message, of those that came during the watch.
	lastWords map[string]string
	// newest is its newest unread mail that is not quiet, and answer its oldest unread answer.
	newest, answer agent.Mail
	// calling has the time of the person's newest unread notice about each request.
	calling map[mail.Part]time.Time
}

// team describes the named askers, their open requests and those requests' recipients. It is valid until the next call.
func (s *survey) team(names []string) watchdog.Team {
	m := s.mesh
	team := watchdog.Team{Open: s.open[:0], Parties: map[string]*watchdog.Party{}}
	pauses := m.profiles.Pauses()
	party := func(name string) *watchdog.Party {
		if team.Parties[name] == nil {
			team.Parties[name] = m.party(name, pauses)
		}
		return team.Parties[name]
	}
	l := m.mail.LogSet()
	defer l.Close()
	s.hasFailed = false
	for _, name := range names {
		asker := party(name)
		asked, log := s.read(name)
		asker.MailAt = log.newest.Time
		asker.Answer = log.answer
		for _, request := range asked {
			described := watchdog.Request{Request: requestForRules(request), From: asker, To: party(request.Peer), Due: request.Due, Heard: request.Heard, Notices: request.Notices}
			_, isOwed := l.Owed(request.Peer, request.ID)
			described.IsMissing = !isOwed && l.CanRead(request.Peer)
			described.IsUnread = isOwed && l.IsUnread(request.Peer, request.ID)
			described.LastWord = log.lastWords[request.Peer]
			described.CalledAt = log.calling[mail.Part{Request: request.ID, Recipient: request.Peer}]
			team.Open = append(team.Open, described)
		}
	}
	s.open = team.Open
	return team
}

func (m *Mesh) party(name string, pauses presence.Pauses) *watchdog.Party {
	p := m.profiles.Profile(name)
	now := m.now()
	reach := p.Reach(name, pauses, now)
	return &watchdog.Party{
		Reach:         reach,
		IsRunning:     reach.IsOnline || p.Owned(now),
		StartedAt:     p.StartedAt,
		StoppedAt:     p.StoppedAt,
		IsStarting:    p.IsStarting(now),
		HasCalled:     p.StartHasCalled,
		IsPaused:      p.PausedThere || reach.IsPausedHere(),
		AwaitsReset:   reach.Report.AwaitsReset(now),
		IsHelpedThere: p.HelpedThere && reach.IsOnline,
	}
}

// read returns a name's open requests, and what else its log says.
func (s *survey) read(name string) ([]mailbox.Request, *surveyedLog) {
	inbox, err := s.mesh.mail.Inbox(name)
	if err != nil {
		s.hasFailed = true // a fetch reports it
		return nil, new(surveyedLog)
	}
	defer inbox.Close()
	log := s.askers[name]
	if log == nil {
		log = &surveyedLog{end: inbox.End(), lastWords: map[string]string{}}
		log.readUnread(name, inbox)
		if s.askers == nil {
			s.askers = map[string]*surveyedLog{}
		}
		s.askers[name] = log
	}
	if log.end != inbox.End() {
		log.readLastWords(inbox)
		log.readUnread(name, inbox)
		log.end = inbox.End()
	}
	return inbox.Asked(), log
}

func (log *surveyedLog) readLastWords(inbox *mailbox.Inbox) {
	silent := map[string]bool{}
	for _, request := range inbox.Asked() {
		silent[request.Peer] = true
	}
	for r := range mailbox.Parsed(inbox.Log.Backward(min(log.end, inbox.End()), inbox.End(), mailbox.ReceivedLines), mailbox.ParseReceived) {
		if silent[r.From] && r.Notice != mail.NoticeOverdue && !r.OneShot {
			log.lastWords[r.From] = r.ID
			delete(silent, r.From)
		}
		if len(silent) == 0 {
			return
		}
	}
}

func (log *surveyedLog) readUnread(name string, inbox *mailbox.Inbox) {
	log.newest = agent.Mail{}
	log.answer = agent.Mail{}
	log.calling = map[mail.Part]time.Time{}
	for _, e := range slices.Backward(inbox.OldestAndNewest()) {
		if inbox.IsAnswer(e.ID) && !e.Quiet {
			answer, _ := inbox.Record(e)
			log.answer = agent.Mail{ID: e.ID, From: e.From, ReplyTo: answer.ReplyTo, Time: answer.Time}
		}
		if e.Quiet || log.newest.ID != "" && name != Human {
			continue
		}
		r, _ := inbox.Record(e) // a line that has changed is read again at the next change
		if log.newest.ID == "" {
			log.newest = agent.Mail{ID: r.ID, Time: r.Time}
		}
		if name == Human && r.Notice != "" {
			part := mail.Part{Request: r.ReplyTo, Recipient: r.From}
			log.calling[part] = agent.Latest(log.calling[part], r.Time)
		}
	}
}

// findAskers reads every log's index, and keeps none of them in memory.
func (m *Mesh) findAskers() (askers []string, err error) {
	names, err := m.mail.Names()
	for _, name := range slices.DeleteFunc(names, ident.IsRemote) {
		inbox, err := mailbox.NewStore(m.dir, m.logs, m.now, m.report).Inbox(name)
		if err != nil {
			continue // check names it
		}
		inbox.Close()
		if len(inbox.Asked()) > 0 {
			askers = append(askers, name)
		}
	}
	return askers, err
}
