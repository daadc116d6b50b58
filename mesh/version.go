package mesh

import (
	"slices"

	"earshot/mesh/internal/ident"
)

// OnOtherVersions lists this machine's live sessions that have another [Options.Version], or none.
func (m *Mesh) OnOtherVersions() []string {
	return slices.DeleteFunc(m.View().Online(), func(name string) bool {
		p := m.profiles.Profile(name)
		return ident.IsRemote(name) || !p.Beating(m.now()) || p.Owner.Version == m.version
	})
}
