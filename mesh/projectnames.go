package mesh

import (
	"slices"
	"strings"

	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/mailbox"
)

// A name that is taken with Request.Remember stays with its project. Another
// project's agent then gets the qualified name, such as reviewer.blog.

// NameIn returns the name that an agent in a project gets if it asks for the written one:
// that name, or name.project if the name stays with another project.
func (m *Mesh) NameIn(project Project, written string) (string, error) {
	name, err := ParseAgent(written)
	if err != nil {
		return "", err
	}
	return m.nameFor(Request{Name: name, Qualify: true}, project), nil
}

// SpeakerIn returns the name that a session which was started under the written one has in a project.
// The commands in its shell inherit the written one.
func (m *Mesh) SpeakerIn(project Project, written string) string {
	name, err := ParseAgent(written)
	if err != nil {
		return written
	}
	return m.meantFrom(project, name)
}

// homeOf returns the project of the agent that has a name, is about to, or had it within the week.
func (m *Mesh) homeOf(name string) Project {
	now := m.now()
	p := m.profiles.Profile(name)
	if p.Project.Name != "" && (p.Owned(now) || p.IsExpected(now)) {
		return p.Project
	}
	return m.profiles.ProjectOf(name, now)
}

// staysElsewhere reports whether a name is another project's, or would bring that project's work.
func (m *Mesh) staysElsewhere(name string, project Project) bool {
	if home := m.homeOf(name); home.Name != "" {
		return !home.Is(project)
	}
	for at := range m.placesAwaiting(name) {
		if at.isOtherThan(project, name) {
			return true
		}
	}
	return false
}

func (m *Mesh) qualified(name string, project Project) string {
	if project.Name == "" {
		return name
	}
	if own, given := m.givenTo(project, name); given || m.staysElsewhere(name, project) {
		return own
	}
	return name
}

// nameFor returns the name that a request comes to in a project.
func (m *Mesh) nameFor(request Request, project Project) string {
	name := request.Name
	if project.Name == "" && (request.Qualify || request.Remember && request.OrNumbered) {
		// Outside a project there is no name.project, so a number keeps the work apart.
		for n := 2; m.hasWorkLeftInAProject(name); n++ {
			name = ident.Numbered(request.Name, n)
		}
	}
	if request.Qualify {
		return m.qualified(name, project)
	}
	if !request.OrNumbered || project.Name == "" {
		return name
	}
	// A name that the session was started with is taken literally, unless that would mix two projects' mail.
	p := m.profiles.Profile(name)
	if p.IsExpected(m.now()) {
		return name
	}
	own, given := m.givenTo(project, name)
	_, remembered := m.profiles.LastNaming(name)
	inUse := (remembered || request.Remember) && p.Owned(m.now()) || remembered && m.hasMail(name)
	if given && m.hasMail(own) || inUse && m.staysElsewhere(name, project) {
		return own
	}
	return name
}

func qualify(name, project string) string {
	suffix := "." + project
	return ident.Clip(name, ident.MaxName-len(suffix)) + suffix
}

// givenTo returns the qualified form of a name, and whether it stays with the project.
// That form is numbered if other projects are called the same.
func (m *Mesh) givenTo(project Project, name string) (string, bool) {
	own := qualify(name, project.Name)
	// Every send asks this, and the loop's test costs it two system calls.
	for n := 2; m.profiles.IsUsed(own); n++ {
		if m.homeOf(own).Is(project) {
			return own, true
		}
		if !m.staysElsewhere(own, project) {
			// Mail to name.project that came before anyone had the name waits for this project's agent.
			return own, m.hasMail(own) && !m.homeOf(name).Is(project)
		}
		own = ident.Numbered(qualify(name, project.Name), n)
	}
	// A repository is called after its folder until it gets a remote.
	former := qualify(name, project.Folder)
	if project.Folder != project.Name && m.profiles.IsUsed(former) && m.homeOf(former).Is(project) {
		return former, true
	}
	return own, false
}

// meantFrom returns whom a sender in a project means by a name.
func (m *Mesh) meantFrom(project Project, name string) string {
	if !ident.IsAgent(name) || ident.IsRemote(name) {
		return name
	}
	if project.Name != "" {
		if own, given := m.givenTo(project, name); given {
			if m.runsIn(project, name) && !m.runsIn(project, own) {
				return name
			}
			return own
		}
	}
	if !strings.Contains(name, ".") || m.profiles.Profile(name).Claimed() {
		return name
	}
	// reviewer.shop is the plain reviewer, if that stays with shop.
	return withoutProject(name, func(plain string) string {
		if home := m.homeOf(plain); home.Name != "" {
			return home.Name
		}
		at, _ := mailbox.FirstOf(m.placesAwaiting(plain))
		return at.project.Name
	})
}

func (m *Mesh) runsIn(project Project, name string) bool {
	p := m.profiles.Profile(name)
	return p.Project.Is(project) && p.Owned(m.now())
}

// withoutProject cuts from a name the project that projectOf gives for the rest. Either part may have dots of its own.
func withoutProject(name string, projectOf func(plain string) string) string {
	for at, character := range name {
		if character == '.' && at+1 < len(name) && projectOf(name[:at]) == name[at+1:] {
			return name[:at]
		}
	}
	return name
}

// recipientFrom returns to whom, here or on another machine, a sender in a project writes by a name.
func (m *Mesh) recipientFrom(project Project, written string) (target, error) {
	name, err := m.whois(m.meantFrom(project, written))
	switch {
	case err != nil || !ident.IsAgent(name):
		return target{name: name}, err
	case ident.IsRemote(name):
		return target{name: m.meantThere(project, name)}, nil
	case name != written:
		return target{name: name}, nil
	}
	if remote := m.remoteSpelledOut(name); remote != "" {
		return target{name: remote}, nil
	}
	// Two projects' mail must not wait in one mailbox, since one agent would get it all.
	p := m.profiles.Profile(name)
	if project.Name != "" && m.isVacant(name, p) && m.homeOf(name).Name == "" {
		return target{name: m.qualified(name, project)}, nil
	}
	return target{name: name, profile: p}, nil
}

// meantThere is meantFrom for name@machine, of whose projects only the names are known.
func (m *Mesh) meantThere(project Project, name string) string {
	local, machine := ident.Split(name)
	projectOf := func(local string) string { return m.profiles.Profile(local + "@" + machine).Project.Name }
	if own := qualify(local, project.Name); project.Name != "" && projectOf(own) == project.Name {
		return own + "@" + machine
	}
	if !strings.Contains(local, ".") || m.profiles.Profile(name).Claimed() {
		return name
	}
	return withoutProject(local, projectOf) + "@" + machine
}

// remoteSpelledOut returns the only other machine's agent that a new name.project stands for, or "".
func (m *Mesh) remoteSpelledOut(name string) string {
	if !strings.Contains(name, ".") || m.profiles.IsUsed(name) || !m.replica().EverLinked() {
		return ""
	}
	var found []string
	for machine := range m.replica().Machines() {
		found = append(found, m.meantThere(Project{}, name+"@"+machine))
	}
	found = slices.DeleteFunc(found, func(remote string) bool { return !m.profiles.Profile(remote).Claimed() })
	if len(found) != 1 {
		return ""
	}
	return found[0]
}
