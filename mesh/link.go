package mesh

import "earshot/mesh/replica"

// OpenLink begins the folder's only link. An empty name means the one last used,
// and at first the host's name and "default". Run the link's Hold, and carry
// nothing before its Take has returned.
func (m *Mesh) OpenLink(machine, meshName string) (*replica.Link, error) {
	return m.replica().OpenLink(machine, meshName)
}

// LinkStatus returns nil for a folder that has never had a link.
func (m *Mesh) LinkStatus() *replica.LinkStatus { return m.replica().Status() }

func (m *Mesh) replica() replica.Folder {
	return replica.Folder{Dir: m.dir, Mail: m.mail, Profiles: m.profiles, Changes: m.changes, Now: m.now, Report: m.report, OnMail: m.alertOfMail}
}
