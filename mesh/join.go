package mesh

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"unicode/utf8"

	"earshot/mesh/internal/fault"
	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/presence"
)

// A Request asks for a name. An empty About or nil Groups keeps what the name had.
type Request struct {
	Name   string
	About  string
	Groups []string
	// Force takes the name from a live session.
	Force bool
	// OrNumbered settles for name-2, name-3 and so on if the name is owned.
	OrNumbered bool
}

// parse returns the request with its names in their one spelling.
func (r Request) parse() (Request, error) {
	name, err := ParseAgent(r.Name)
	if err != nil {
		return Request{}, err
	}
	r.Name = name
	r.About = strings.TrimSpace(r.About)
	if utf8.RuneCountInString(r.About) > presence.MaxAbout {
		return Request{}, fault.Refuse("about is over the limit of %d characters: one line is enough", presence.MaxAbout)
	}
	r.Groups, err = parseGroups(r.Groups)
	return r, err
}

func parseGroups(written []string) ([]string, error) {
	if written == nil {
		return nil, nil
	}
	if len(written) > presence.MaxGroups {
		return nil, fault.Refuse("an agent can be in at most %d groups: name fewer", presence.MaxGroups)
	}
	groups := []string{}
	for _, text := range written {
		group, err := ParseName(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(text)), "group:"))
		if err != nil {
			return nil, err
		}
		groups = append(groups, group)
	}
	return groups, nil
}

func (r Request) applyTo(p *presence.Profile) {
	if r.About != "" {
		p.About = r.About
	}
	if r.Groups != nil {
		p.Groups = r.Groups
	}
}

// Join makes the session the owner of a name, and releases the one it had.
func (s *Session) Join(request Request) error {
	request, err := request.parse()
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	wanted := request.Name
	for n := 2; ; n++ {
		err := s.claim(request)
		if !request.OrNumbered || !errors.Is(err, ErrHeld) {
			return err
		}
		request.Name = ident.Numbered(wanted, n)
	}
}

// Rejoin takes back the name that this CLI session had before it was resumed,
// if there was one and it is free.
func (s *Session) Rejoin() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.identity.Resume == "" || s.member != nil {
		return false
	}
	names, err := s.mesh.profiles.Names()
	s.mesh.report.Note("looking for the session's earlier name", err)
	for _, name := range names {
		if s.mesh.profiles.Profile(name).Resume != s.identity.Resume {
			continue
		}
		if err := s.claim(Request{Name: name}); err == nil {
			return true
		}
	}
	return false
}

// claim takes exactly the name in the request.
func (s *Session) claim(request Request) error {
	if o, isOwner := s.member.(*owner); isOwner && o.name == request.Name {
		err := o.update(request.applyTo)
		if !errors.Is(err, ErrHeld) {
			return err
		}
		// It had lost the name, and now asks for it like anyone else.
	}
	joined, err := s.newOwner(request)
	if err != nil {
		return err
	}
	if former, isOwner := s.member.(*owner); isOwner {
		former.renamed = true
	}
	s.leave()
	s.member = joined
	s.loss = nil
	go keepBeating(joined.ctx, joined)
	joined.startBell()
	return nil
}

func (s *Session) newOwner(request Request) (*owner, error) {
	m, name := s.mesh, request.Name
	if err := m.mail.Create(name); err != nil {
		return nil, err
	}
	// A guest that is handing out this name's mail finishes first.
	unlock, err := m.lockFetch(context.Background(), name)
	if err != nil {
		return nil, err
	}
	defer unlock()

	o := &owner{membership: newMembership(s, name), token: rand.Text()}
	var rival string
	err = m.profiles.Update(name, func(p *presence.Profile) error {
		if p.Owned(m.now()) && !request.Force {
			rival = p.DescribeOwner()
			return ErrHeld
		}
		if p.Owner != nil {
			o.displaced = p.Owner.Token
		}
		o.pings.seenTo = p.PingsSeen
		request.applyTo(p)
		o.sign(p)
		o.last = *p
		return nil
	})
	if errors.Is(err, ErrHeld) && !request.OrNumbered {
		return nil, fault.RefuseOwned("the name %q is held by %s: join as %q, or set force to take it", name, rival, m.freeName(name))
	}
	return o, err
}

// freeName returns the first of name-2, name-3 and so on that has no owner.
func (m *Mesh) freeName(name string) string {
	for n := 2; ; n++ {
		numbered := ident.Numbered(name, n)
		if !m.profiles.Profile(numbered).Owned(m.now()) {
			return numbered
		}
	}
}

// Vacant returns the spelling of a name that an agent could join as now, and refuses any other.
func (m *Mesh) Vacant(written string) (string, error) {
	name, err := ParseAgent(written)
	if err != nil {
		return "", err
	}
	if p := m.profiles.Profile(name); p.Owned(m.now()) {
		return "", fault.RefuseOwned("the name %q is held by %s: end that session, or choose another, such as %q", name, p.DescribeOwner(), m.freeName(name))
	}
	return name, nil
}
