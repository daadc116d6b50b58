package mesh

import (
	"slices"
	"strings"

	"earshot/mesh/internal/fault"
	"earshot/mesh/internal/ident"
)

// Known returns the spelling of a name that has been used, and refuses any other.
// It takes the name as someone in a project means it, if one is given: reviewer may be reviewer.blog.
func (m *Mesh) Known(project Project, written string) (string, error) {
	name, err := ParseName(written)
	if err != nil {
		return "", err
	}
	if project.Name != "" || !m.profiles.IsUsed(name) {
		name = m.meantFrom(project, name)
	}
	// Unlike a sender, someone who looks at a name finds a local mailbox even if nobody has claimed it.
	if ident.IsRemote(name) || !m.hasMailbox(name) {
		name, err = m.whois(name)
	}
	if err != nil || name == Human || name == Changes || m.profiles.IsUsed(name) {
		return name, err
	}
	if meant := m.typoOf(name); meant != "" {
		return "", fault.Refuse("nobody is called %q: did you mean %q?", name, meant)
	}
	return "", fault.Refuse("nobody is called %q: agents lists the names", name)
}

// Names lists every name that has been used, also those that are off the roster.
func (m *Mesh) Names() ([]string, error) { return m.profiles.Names() }

// whois returns who is meant by a name in a folder that may be linked to others.
// name@this-machine is local. A bare name means the first of these that exists:
// the local agent, a remote agent, a local mailbox that nobody has claimed, a remote one.
func (m *Mesh) whois(name string) (string, error) {
	if !m.replica().EverLinked() {
		return name, nil
	}
	local, machine := ident.Split(name)
	if machine != "" && machine == m.replica().MachineName() {
		return local, nil
	}
	if machine != "" || !ident.IsAgent(name) || m.profiles.Profile(name).Claimed() {
		return name, nil
	}

	names, err := m.profiles.Names()
	if err != nil {
		return "", err
	}
	var agents, mailboxes []string
	for _, known := range names {
		if !strings.HasPrefix(known, name+"@") {
			continue
		}
		if p := m.profiles.Profile(known); p.Claimed() {
			agents = append(agents, known)
		} else if !p.Forgotten {
			mailboxes = append(mailboxes, known)
		}
	}
	switch {
	case len(agents) > 0:
		return theOnly(name, agents)
	case len(mailboxes) > 0 && !m.hasMailbox(name):
		return theOnly(name, mailboxes)
	}
	return name, nil
}

func theOnly(name string, remote []string) (string, error) {
	if len(remote) > 1 {
		return "", fault.Refuse("several machines have an agent %q: write one of %s", name, strings.Join(remote, ", "))
	}
	return remote[0], nil
}

func (m *Mesh) hasMailbox(name string) bool {
	return m.profiles.IsUsed(name) && !m.profiles.Profile(name).Forgotten
}

// typoOf returns the address that name is probably a mistyping of, or "".
func (m *Mesh) typoOf(name string) string {
	if name == "user" {
		return Human
	}
	names, _ := m.profiles.Names() // the caller's own use of the folder will fail in the same way

	// Inner spaces became dashes, so "ann bob" may be a list without its comma.
	parts := strings.Split(name, "-")
	unknown := func(part string) bool { return !slices.Contains(names, part) }
	if len(parts) > 1 && !slices.ContainsFunc(parts, unknown) {
		return strings.Join(parts, ",")
	}
	for _, known := range append(names, Human, "everyone") {
		bare, _ := ident.Split(known)
		similar := ident.OneTypoApart(name, known) || ident.OneTypoApart(name, bare)
		if similar && !m.profiles.Profile(known).Forgotten {
			return known
		}
	}
	return ""
}
