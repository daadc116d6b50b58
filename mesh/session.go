package mesh

import (
	"errors"
	"sync"

	"earshot/mesh/internal/agent"
	"earshot/mesh/internal/fault"
)

// A Session speaks for one agent. It is safe for concurrent use.
type Session struct {
	mesh *Mesh

	// callingCLI is read-locked during each call of the route's functions.
	callingCLI sync.RWMutex
	// interrupting lets one interruption happen at a time.
	interrupting sync.Mutex

	// mu also guards the member and all that it holds.
	mu       sync.Mutex
	identity Identity
	route    Route
	agent    agent.Agent
	member   *member // nil while the session has no name
	loss     error   // why it lost its name, until it has been told
}

// NewSession returns a session that has no name until it joins. Close it when done.
func (m *Mesh) NewSession(identity Identity) *Session { return &Session{mesh: m, identity: identity} }

// Guest returns a session that uses a name without owning it, as a command
// does. It can always send and peek, but consumes no mail of a name that a live session owns.
func (m *Mesh) Guest(written string) (*Session, error) {
	name, err := ParseName(written)
	if err == nil && name != Human && name != Script {
		name, err = ParseAgent(written)
	}
	if err != nil {
		return nil, err
	}
	return m.newGuest(name), nil
}

// Person is [Mesh.Guest] for [Human].
func (m *Mesh) Person() *Session { return m.newGuest(Human) }

func (m *Mesh) newGuest(name string) *Session {
	s := &Session{mesh: m}
	s.member = newMember(s, name)
	return s
}

// Name returns the session's name, or "" while it has none.
func (s *Session) Name() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.member == nil {
		return ""
	}
	return s.member.name
}

// Identify replaces the session's identity, for a CLI that reveals it late. A guest's gives its messages their project.
func (s *Session) Identify(identity Identity) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.identity == identity {
		return
	}
	s.identity = identity
	if o := s.owner(); o != nil {
		o.publish()
	}
}

// Check returns an error, once, if the session lost its name to another. It has no name from then on.
func (s *Session) Check() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.member != nil {
		_ = s.member.verify() // which keeps a loss in s.loss
	}
	loss := s.loss
	s.loss = nil
	return loss
}

// Close gives up the name at once, and returns when any ring in progress has ended.
func (s *Session) Close() {
	s.mu.Lock()
	s.leave()
	s.mu.Unlock()
	// Leaving has cancelled a ring or a probe in progress, whose program would outlive this one.
	s.callingCLI.Lock()
	defer s.callingCLI.Unlock()
}

// leave ends the session's membership, if it has one.
func (s *Session) leave() {
	leaving := s.member
	if leaving == nil {
		return
	}
	s.mesh.report.Note("marking the mail of "+leaving.name, leaving.markHandedOver())
	if o := leaving.owner; o != nil && o.ctx.Err() == nil {
		o.leftAt = s.mesh.now()
		o.release()
	}
	leaving.end(fault.Refuse("this session gave up the name %q", leaving.name))
	s.member = nil
	s.loss = nil
}

var errNoName = fault.Refuse("you have no name yet: join first")

// current returns the session's member, which may lose its name at any later time.
func (s *Session) current() (*member, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.member == nil {
		return nil, errors.Join(s.loss, errNoName)
	}
	return s.member, nil
}

// owner returns nil unless the session has joined.
func (s *Session) owner() *owner {
	if s.member == nil {
		return nil
	}
	return s.member.owner
}
