package mesh

import (
	"errors"
	"iter"
	"path/filepath"
	"slices"
	"time"

	"earshot/mesh/internal/fault"
	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/presence"
)

// restartPatience is how long a restarted server waits for the one before it to give up the name.
const restartPatience = 2 * time.Second

// JoinAutomatically gives a session the first of these names that is free:
//
//  1. the one that it had before it was resumed or its server restarted;
//  2. the one that its CLI last had in its working folder;
//  3. its CLI's name, then that with the folder's name, then with a number.
//
// Call it again when the identity's Resume becomes known: a name of the last two kinds that the
// session has not used yet then gives way to one of the first. Any other name stays.
func (s *Session) JoinAutomatically() error {
	s.awaitFormerServer()
	s.mu.Lock()
	defer s.mu.Unlock()
	o := s.owner()
	if s.member != nil && (o == nil || !o.provisional) {
		return nil
	}
	for _, name := range s.mesh.namesOf(s.identity, isSameSession) {
		if o != nil && name == o.name {
			continue
		}
		if err := s.claim(Request{Name: name, Remember: true, automatic: true}); !errors.Is(err, ErrHeld) {
			return err
		}
	}
	if o != nil {
		return nil
	}
	for name := range s.mesh.namesToOffer(s.identity) {
		if err := s.claim(Request{Name: name, Remember: true, automatic: true, provisional: true}); !errors.Is(err, ErrHeld) {
			return err
		}
	}
	return fault.Refuse("a session needs a CLI's name to be named after: join instead")
}

// TakeOver gives a session without a name the one that its identity's Host has, even from a live
// session. It is for a CLI that keeps the old session's server running after it has been cleared.
func (s *Session) TakeOver() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	names := s.mesh.namesOf(s.identity, hasSameHost)
	if s.member != nil || len(names) != 1 {
		return nil
	}
	return s.claim(Request{Name: names[0], Force: true, Remember: true, automatic: true})
}

func isSameSession(a, b Identity) bool {
	return hasSameResume(a, b) || hasSameHost(a, b)
}

func hasSameResume(a, b Identity) bool { return a.Resume != "" && a.Resume == b.Resume }

func hasSameHost(a, b Identity) bool { return a.Host != "" && a.Host == b.Host && a.Cwd == b.Cwd }

// awaitFormerServer gives the CLI's last server a moment to exit, since some CLIs start the new one first.
func (s *Session) awaitFormerServer() {
	s.mu.Lock()
	identity := s.identity
	hasName := s.member != nil
	s.mu.Unlock()
	if hasName || identity.Host == "" {
		return
	}
	deadline := time.Now().Add(restartPatience)
	for _, name := range s.mesh.namesOf(identity, hasSameHost) {
		for s.mesh.profiles.Profile(name).Owned(s.mesh.now()) && time.Now().Before(deadline) {
			time.Sleep(20 * time.Millisecond)
		}
	}
}

// namesToOffer yields, best first and without end, the names that a new session could take.
func (m *Mesh) namesToOffer(identity Identity) iter.Seq[string] {
	project := identity.Project
	return func(yield func(string) bool) {
		offer := func(name string) bool { return !m.suits(name, identity) || yield(name) }
		cli, err := ParseAgent(identity.CLI)
		if err != nil {
			return
		}
		for _, name := range m.profiles.NamesUsedIn(identity.CLI, identity.Cwd) {
			if m.hadName(identity, name) && !offer(name) {
				return
			}
		}
		// The second try is for when another project's session has taken the plain name just now.
		for range 2 {
			if !offer(m.qualified(cli, project)) {
				return
			}
		}
		longer := cli
		if folder := NameLike(filepath.Base(identity.Cwd)); folder != "" && !ident.IsRemote(folder) {
			longer = ident.Clip(cli+"-"+folder, ident.MaxName)
			if !offer(m.qualified(longer, project)) {
				return
			}
		}
		for n := 2; offer(m.qualified(ident.Numbered(longer, n), project)); n++ {
		}
	}
}

// suits is false for a name that would bring a session another project's or another folder's work.
func (m *Mesh) suits(name string, identity Identity) bool {
	if _, err := ParseAgent(name); err != nil || m.profiles.Profile(name).Owned(m.now()) {
		return false
	}
	return !m.staysElsewhere(name, identity.Project) && !m.awaitsInOtherFolder(name, identity.Cwd)
}

// remember notes in the log of namings that the session has taken a name.
func (s *Session) remember(name, former string) {
	s.recordName(name)
	naming := presence.Naming{Name: name, Time: s.mesh.now(), CLI: s.identity.CLI, Cwd: s.identity.Cwd, Project: s.identity.Project, Former: former}
	s.mesh.report.Note("remembering the name "+name, s.mesh.mail.AppendLines(presence.NamingsLog, naming.Encode()))
}

// AdoptNames believes which names the folder says that CLIs have had, and returns those that were not known.
// It is for the upgrade from a version without private state. Show them to the person.
func (m *Mesh) AdoptNames() (names []string, err error) {
	isGone := map[string]bool{}
	for n := range m.profiles.Namings() {
		identity := Identity{CLI: n.CLI, Cwd: n.Cwd, Project: n.Project}
		isGone[n.Name] = isGone[n.Name] || n.Forgotten
		if isGone[n.Name] || !m.profiles.IsUsed(n.Name) || !isOnThisMachine(identity) || m.hadName(identity, n.Name) {
			continue
		}
		if err := m.private.Write(nameRecords, nameRecord(identity, n.Name), n.Name); err != nil {
			return nil, err
		}
		names = append(names, n.Name)
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

func (m *Mesh) forgetNaming(name string) error {
	if last, found := m.profiles.LastNaming(name); !found || last.Forgotten {
		return nil
	}
	return m.mail.AppendLines(presence.NamingsLog, presence.Naming{Name: name, Time: m.now(), Forgotten: true}.Encode())
}
