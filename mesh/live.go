package mesh

import (
	"cmp"
	"slices"

	"earshot/mesh/internal/agent"
	"earshot/mesh/internal/presence"
	"earshot/mesh/view"
)

// This file passes on to package agent what a session's CLI reports and asks. effects.go carries out the answers.

// SetRoute gives the session its bell, which rings for as long as the session owns a name.
func (s *Session) SetRoute(route Route) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.route = route
	s.step(route)
	if o := s.owner(); o != nil {
		o.look()
	}
}

// Observe takes in a sign from the session's CLI.
func (s *Session) Observe(sign Sign) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.step(sign)
}

// step gives the rules an input that needs no name.
func (s *Session) step(input agent.Input) {
	if o := s.owner(); o != nil {
		o.step(input)
	} else {
		s.agent.Step(s.mesh.clock(), input)
	}
}

// Activity returns what the session's CLI is known to be doing.
func (s *Session) Activity() Activity {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.agent.Activity()
}

// HasBell reports whether the session can be woken.
func (s *Session) HasBell() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.route.Ring != nil
}

// Wake returns the name of the session's route, "none" without a bell, and how mail arrives and why.
func (s *Session) Wake() (route, why string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.route.Ring == nil {
		return view.NoBell, cmp.Or(s.route.Why, "Nothing can wake this client: mail rides on the next tool result, or ends a messages wait.")
	}
	if o := s.owner(); o != nil {
		if reach := s.mesh.reach(o.name); reach.Obstacle == agent.Muted || reach.Obstacle == agent.Stalled {
			return s.route.Name, "The bell is held, and the mail is kept. " + reach.Why
		}
	}
	return s.route.Name, s.route.Why
}

// Hint returns a bell for the CLI to show its model now, in the middle of a turn, or "" if none
// is due. Call it after each tool call of a CLI whose own bell waits for the turn's end.
func (s *Session) Hint() string {
	hint, _ := ask[agent.Hint](s, func(box agent.Mailbox) agent.Input { return agent.ToolEnded{Mailbox: box} })
	return hint.Sentence
}

// BellIsStale reports whether a bell that reaches the CLI now would find nothing
// to do, as when it waited in a queue while a hint led to the fetch.
func (s *Session) BellIsStale() bool {
	_, isStale := ask[agent.DropBell](s, func(box agent.Mailbox) agent.Input { return agent.BellArrived{Mailbox: box} })
	return isStale
}

// ask puts a question about the mailbox to the rules, and returns the effect that answers it, if one does.
func ask[Answer agent.Effect](s *Session, question func(agent.Mailbox) agent.Input) (answer Answer, found bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	o := s.owner()
	if o == nil {
		return answer, false
	}
	box, ok := o.readMailbox()
	if !ok {
		return answer, false
	}
	for _, effect := range o.step(question(box)) {
		if answer, found := effect.(Answer); found {
			return answer, true
		}
	}
	return answer, false
}

// NoteCall says that the agent has called a tool. From then on a name that it was
// given is its own: it stays on the roster, and its old mail rings. NoteCall reports
// whether the agent had only been named until now, and so has no pane yet.
func (s *Session) NoteCall() (wasOnlyNamed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	o := s.owner()
	if o == nil {
		return false
	}
	o.provisional = false
	o.step(agent.Called{})
	if !o.last.OnlyNamed {
		return false
	}
	o.publishWith(func(p *presence.Profile) { p.OnlyNamed = false })
	return true
}

// Inherited lists the open requests that an earlier session under this name has
// read, and that no fetch will therefore return. Once the agent has been shown
// them, call [Session.SawInherited].
func (s *Session) Inherited() []view.OpenRequest {
	s.mu.Lock()
	defer s.mu.Unlock()
	o := s.owner()
	if o == nil || !s.agent.HasInherited() {
		return nil
	}
	owed, err := s.mesh.View().Owed(o.name)
	s.mesh.report.Note("listing what "+o.name+" owes", err)
	return slices.DeleteFunc(owed, func(request view.OpenRequest) bool { return !s.agent.IsInherited(request.ID) })
}

// SawInherited empties the list of [Session.Inherited]. From then on those requests count as read in this turn.
func (s *Session) SawInherited() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if o := s.owner(); o != nil {
		o.step(agent.SawInherited{})
	}
}
