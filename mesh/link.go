package mesh

import "earshot/mesh/internal/replica"

// The types with which a carrier, such as `earshot link`, moves mail between
// machines. `go doc earshot/mesh/internal/replica` shows their fields and methods.
type (
	// A Link is the folder's end of a connection to other machines. It decides
	// what is owed and what is let in, and knows no network.
	Link = replica.Link
	// A Lane leads from one log here to one log on another machine.
	Lane = replica.Lane
	// An Outbox packs what one lane owes.
	Outbox = replica.Outbox
	// A Parcel is a run of consecutive lines of one lane.
	Parcel = replica.Parcel
	// A Note tells a sender how its lane stands.
	Note = replica.Note
	// A Presence is what other machines learn of an agent.
	Presence = replica.Presence
	// LinkStatus describes a folder's link.
	LinkStatus = replica.LinkStatus
	// A Machine is another folder in the mesh.
	Machine = replica.Machine
)

// OpenLink begins the folder's only link. An empty name means the one last used,
// and at first the host's name and "default". Run the link's Hold, and carry
// nothing before its Take has returned.
func (m *Mesh) OpenLink(machine, meshName string) (*Link, error) {
	return m.replica().OpenLink(machine, meshName)
}

// LinkStatus returns nil for a folder that has never had a link.
func (m *Mesh) LinkStatus() *LinkStatus { return m.replica().Status() }

func (m *Mesh) replica() replica.Folder {
	return replica.Folder{Dir: m.dir, Mail: m.mail, Profiles: m.profiles, Changes: m.changes, Now: m.now, Report: m.report, OnMail: m.alertOfMail}
}
