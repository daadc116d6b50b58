package mesh

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"earshot/mesh/internal/agent"
	"earshot/mesh/internal/fault"
	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/presence"
)

// A Request asks for a name. An empty About or nil Groups keeps what the name had.
type Request struct {
	Name   string
	About  string
	Groups []string
	// FormerAbout is taken away even if About is empty. One that the agent has given itself since stays.
	FormerAbout string
	// Force takes the name from a live session, and gives up one under which requests are open.
	Force bool
	// OrNumbered settles for name-2, name-3 and so on if the name is owned, and
	// for name.project if another project remembers the name and is using it.
	OrNumbered bool
	// Remember has the name stay with the session's project, and come back to its CLI in its working folder.
	Remember bool
	// Qualify asks for name.project instead if the name stays with another project: see [Mesh.NameIn].
	Qualify bool

	// automatic is set if earshot chose the name, and provisional if the session has not had it before.
	automatic, provisional bool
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
		if strings.TrimSpace(text) == "" {
			continue // as after a list's last comma
		}
		group, err := ParseName(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(text)), "group:"))
		if err != nil {
			return nil, err
		}
		groups = append(groups, group)
	}
	return groups, nil
}

func (r Request) applyTo(p *presence.Profile) {
	if !r.automatic {
		p.OnlyNamed = false
	}
	if r.About != "" || p.About == strings.TrimSpace(r.FormerAbout) {
		p.About = r.About
	}
	if r.Groups != nil {
		p.Groups = r.Groups
	}
}

// Join makes the session the owner of a name, and releases the one it had.
// Requests stay with a name, so it refuses to leave behind one that the session has made or read.
func (s *Session) Join(request Request) error {
	request, err := request.parse()
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	asked := request
	project := s.identity.Project
	request.Name = s.mesh.nameFor(asked, project)
	if o := s.owner(); o != nil && o.name != request.Name && !request.Force && !request.OrNumbered {
		if err := o.checkNoRequestIsOpen(); err != nil {
			return err
		}
	}
	wanted := request.Name
	for n := 2; ; n++ {
		err := s.claim(request)
		if !errors.Is(err, ErrHeld) {
			return err
		}
		// Another project's agent may have taken the name just now.
		if again := s.mesh.nameFor(asked, project); again != wanted {
			wanted = again
			request.Name = again
			n = 1
			continue
		}
		if !request.OrNumbered {
			return err
		}
		stem := wanted
		if project.Name == "" {
			stem = asked.Name // wanted may have a number already
		}
		for s.mesh.hasMail(ident.Numbered(stem, n)) && s.mesh.staysElsewhere(ident.Numbered(stem, n), project) {
			n++
		}
		request.Name = ident.Numbered(stem, n)
	}
}

// IsOwned reports whether a session has the name now.
func (m *Mesh) IsOwned(written string) bool {
	name, err := ParseName(written)
	return err == nil && m.profiles.Profile(name).Owned(m.now())
}

// Rejoin takes back the name that this CLI session had before it was resumed,
// if there was one and it is free.
func (s *Session) Rejoin() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.identity.Resume == "" || s.member != nil {
		return false
	}
	for _, name := range s.mesh.namesOf(s.identity, hasSameResume) {
		if err := s.claim(Request{Name: name}); err == nil {
			return true
		}
	}
	return false
}

// namesOf lists the local names whose last session matches an identity.
func (m *Mesh) namesOf(identity Identity, matches func(a, b Identity) bool) []string {
	names, err := m.profiles.Names()
	m.report.Note("looking for the session's earlier name", err)
	return slices.DeleteFunc(names, func(name string) bool { return ident.IsRemote(name) || !matches(identity, m.LastSession(name)) })
}

// claim takes exactly the name in the request.
func (s *Session) claim(request Request) error {
	if o := s.owner(); o != nil && o.name == request.Name {
		o.provisional = false
		err := o.update(request.applyTo)
		if err == nil && request.Remember {
			s.remember(o.name, "")
		}
		if !errors.Is(err, ErrHeld) {
			return err
		}
		// It had lost the name, and now asks for it like anyone else.
	}
	joined, err := s.newOwner(request)
	if err != nil {
		return err
	}
	formerName := ""
	if former := s.owner(); former != nil {
		former.renamed = true
		formerName = former.name
	}
	if request.Remember {
		s.remember(joined.name, formerName)
	}
	s.leave()
	s.member = joined.member
	s.loss = nil
	joined.asked.anyOpen.Store(true) // until the first look
	joined.look()
	if joined.newestRequest != "" {
		s.mesh.stirWatch()
	}
	s.mesh.keepTicking(joined)
	return nil
}

func (s *Session) newOwner(request Request) (*owner, error) {
	m := s.mesh
	name := request.Name
	if err := m.mail.Create(name); err != nil {
		return nil, err
	}
	hasMail := m.hasMail(name)
	unlock, err := s.awaitGuests(name)
	if err != nil {
		return nil, err
	}
	defer unlock()

	o := &owner{member: newMember(s, name), token: rand.Text()}
	_, o.gitDir, _ = ident.FindCheckout(s.identity.Cwd)
	o.owner = o
	o.joinedAt, _ = m.mail.Size(name) // 0 at worst counts an earlier session's requests as its own
	o.provisional = request.provisional
	former := s.agent
	s.agent.Step(m.clock(), agent.Joined{Name: name, Provisional: request.provisional, Owed: m.leftOpenFor(name), Resumes: m.profiles.Profile(name).Resumes})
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
		p.Expected = false
		p.StoppedAt = time.Time{}
		p.OnlyNamed = !hasMail && (p.OnlyNamed || !p.Claimed())
		request.applyTo(p)
		o.sign(p)
		o.record()
		o.last = *p
		return nil
	})
	if err != nil {
		s.agent = former
	}
	if errors.Is(err, ErrHeld) && !request.OrNumbered {
		return nil, fault.RefuseOwned("the name %q is held by %s: join as %q, or set force to take it", name, rival, m.freeName(name))
	}
	return o, err
}

// awaitGuests lets a guest that is handing out a name's mail finish, and keeps out others until unlock is called.
func (s *Session) awaitGuests(name string) (unlock func(), err error) {
	if s.member == nil || s.member.owner != nil || s.member.name != name {
		return s.mesh.lockFetch(context.Background(), name)
	}
	// The guest may be this very session, whose batch cannot end while Join holds its mutex.
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	unlock, err = s.mesh.lockFetch(ctx, name)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fault.Refuse("a batch of the mail of %q is still out: call its Done, then join", name)
	}
	return unlock, err
}

// hasMail reports whether a name has unread mail, or owes or awaits an answer. One whose log cannot be read may.
func (m *Mesh) hasMail(name string) bool {
	inbox, err := m.mail.Inbox(name)
	if err != nil {
		return true
	}
	defer inbox.Close()
	return inbox.Count() > 0 || len(inbox.Asked()) > 0 || len(inbox.StillOwed()) > 0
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
