package mesh

import (
	"strings"

	"earshot/mesh/internal/ident"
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
	return m.qualified(name, ident.Project(project)), nil
}

func (m *Mesh) qualified(name string, project ident.Project) string {
	if project.Name == "" {
		return name
	}
	own, given := m.givenTo(project, name)
	if given {
		return own
	}
	home := m.profiles.ProjectOf(name, m.now())
	if home.Name != "" && !home.Is(project) {
		return own
	}
	// Mail to name.project that came before anyone had the name waits for this agent.
	if home.Name == "" && m.profiles.IsUsed(own) && !m.profiles.Profile(own).Claimed() && m.hasMail(own) && !m.profiles.IsUsed(name) {
		return own
	}
	return name
}

func qualify(name string, project ident.Project) string {
	suffix := "." + project.Name
	return ident.Clip(name, ident.MaxName-len(suffix)) + suffix
}

// givenTo returns the qualified form of a name, and whether it stays with the project.
// That form is numbered if other projects are called the same.
func (m *Mesh) givenTo(project ident.Project, name string) (string, bool) {
	own := qualify(name, project)
	// Every send asks this, and the loop's test costs it two system calls.
	for n := 2; m.profiles.IsUsed(own); n++ {
		home := m.profiles.ProjectOf(own, m.now())
		if home.Name == "" || home.Is(project) {
			return own, home.Is(project)
		}
		own = ident.Numbered(qualify(name, project), n)
	}
	return own, false
}

// meantFrom returns whom a sender in a project means by a name.
func (m *Mesh) meantFrom(project ident.Project, name string) string {
	if !ident.IsAgent(name) || ident.IsRemote(name) {
		return name
	}
	if project.Name != "" {
		if own, given := m.givenTo(project, name); given {
			return own
		}
	}
	if !strings.Contains(name, ".") || m.profiles.Profile(name).Claimed() {
		return name
	}
	// reviewer.shop is the plain reviewer, if that stays with shop. Either part may have dots of its own.
	for at, character := range name {
		if character == '.' && m.profiles.ProjectOf(name[:at], m.now()).Name == name[at+1:] && at+1 < len(name) {
			return name[:at]
		}
	}
	return name
}
