package mesh

import (
	"slices"

	"earshot/mesh/internal/ident"
)

// A Stranger is a name or a project that no agent has had, and so may be a slip of the hand.
type Stranger struct {
	Name string `json:"name"`
	// Meant is the known one that it resembles, if there is one.
	Meant string `json:"meant,omitempty"`
}

// StrangersIn lists the names in an address of the person's that nobody has joined as, or that were forgotten.
// It refuses what [Session.Send] would refuse even with [Draft.Create].
func (m *Mesh) StrangersIn(address string) ([]Stranger, error) {
	targets, err := addressing{mesh: m, draft: Draft{To: address, Create: true}, from: Human}.resolve()
	strangers := []Stranger{}
	for _, t := range targets {
		if ident.IsAgent(t.name) && m.profiles.Profile(t.name).Seen.IsZero() {
			strangers = append(strangers, Stranger{Name: t.name, Meant: m.typoOf(t.name)})
		}
	}
	return strangers, err
}

// StrangeProject lists the project if no agent on the roster works in it, so that none would see its pings.
func (m *Mesh) StrangeProject(project Project) ([]Stranger, error) {
	if project.Name == "" {
		return []Stranger{}, nil
	}
	names, err := m.profiles.Names()
	stranger := Stranger{Name: project.Name}
	for _, name := range names {
		known := m.profiles.Profile(name).Project
		if known.Is(project) {
			return []Stranger{}, nil
		}
		if slices.ContainsFunc(known.Groups(), func(group string) bool { return ident.OneTypoApart(project.Name, group) }) {
			stranger.Meant = known.Name
		}
	}
	return []Stranger{stranger}, err
}
