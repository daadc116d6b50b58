package mesh

import (
	"context"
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

	// mu also guards the member and all that it holds.
	mu       sync.Mutex
	identity Identity
	route    Route
	agent    agent.Agent
	member   member // nil while the session has no name
	loss     error  // why it lost its name, until it has been told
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
	s.member = &guest{membership: newMembership(s, name)}
	return s
}

// Name returns the session's name, or "" while it has none.
func (s *Session) Name() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.member == nil {
		return ""
	}
	return s.member.commonState().name
}

// Identify replaces the session's identity, for a CLI that reveals it late. A guest's gives its messages their project.
func (s *Session) Identify(identity Identity) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.identity == identity {
		return
	}
	s.identity = identity
	if o, isOwner := s.member.(*owner); isOwner {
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
	if s.member == nil {
		return
	}
	leaving := s.member
	state := leaving.commonState()
	s.mesh.report.Note("marking the mail of "+state.name, markHandedOver(leaving))
	leaving.leave()
	state.end(fault.Refuse("this session gave up the name %q", state.name))
	s.member = nil
	s.loss = nil
}

var errNoName = fault.Refuse("you have no name yet: join first")

// current returns the session's member, which may lose its name at any later time.
func (s *Session) current() (member, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.member == nil {
		return nil, errors.Join(s.loss, errNoName)
	}
	return s.member, nil
}

// A member is a session under one name: an [owner], which has joined, or a
// [guest], which has not. Call its methods with the session's mutex held, except for lockMailbox.
type member interface {
	commonState() *membership
	// verify fails if the member has lost or given up its name.
	verify() error
	// mayConsume fails unless the name's mail is this member's to mark as read.
	mayConsume() error
	// lockMailbox keeps other processes from handing out the same mail, until unlock is called.
	lockMailbox(ctx context.Context) (unlock func(), err error)
	// publish tells the other processes that the member is here, and whether it waits.
	publish()
	// sent and fetched follow each send and each fetch that was handed over.
	sent(message Message)
	fetched(kind fetchKind, messages []Message)
	// inFlightChanged and waitsChanged follow each change to those fields of the membership.
	inFlightChanged()
	waitsChanged()
	leave()
}

// A membership is the state that owners and guests both have.
type membership struct {
	session *Session
	mesh    *Mesh
	name    string
	// ctx ends, with the reason as its cause, when the name is lost or given up.
	ctx context.Context
	end context.CancelCauseFunc

	// inFlight holds the ids of mail that was fetched and is not yet marked as read or put back.
	inFlight map[string]bool
	// unmarked lists the part of inFlight that was handed over, but whose mark could not be written yet.
	unmarked []string
	waits    map[*wait]bool
	pings    pingCount
	asked    askerWatch
}

func newMembership(s *Session, name string) membership {
	ctx, end := context.WithCancelCause(context.Background())
	return membership{session: s, mesh: s.mesh, name: name, ctx: ctx, end: end, inFlight: map[string]bool{}, waits: map[*wait]bool{}}
}

func (m *membership) commonState() *membership { return m }
