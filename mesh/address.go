package mesh

import (
	"slices"
	"strings"

	"earshot/mesh/internal/fault"
	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/mailbox"
	"earshot/mesh/internal/presence"
)

// An addressing is what the meaning of an address depends on.
type addressing struct {
	mesh  *Mesh
	draft Draft
	from  string
	// project is the sender's.
	project Project
	// parent is the message that the draft replies to, if there is one.
	parent Message
	// own is the sender's inbox. It may be nil.
	own *mailbox.Inbox
}

// A target is one recipient of an address.
type target struct {
	name string
	// named is false if only a group or * brought it in.
	named bool
	// profile is set if it has just been read, which spares the send a second reading.
	profile *presence.Profile
}

// IsBroadcast reports whether an address, as its sender wrote it, has only groups and * and names nobody.
func IsBroadcast(address string) bool {
	names := func(part string) bool { return !ident.IsBroadcast(strings.TrimSpace(part)) }
	return !slices.ContainsFunc(strings.Split(address, ","), names)
}

// resolve turns the draft's address into its recipients, each once, or refuses all of it.
func (a addressing) resolve() ([]target, error) {
	if len(a.draft.To) > mailbox.MaxAddress {
		return nil, fault.Refuse("the address is over the limit of %d bytes: use a group or *", mailbox.MaxAddress)
	}
	var targets []target
	places := map[string]int{}
	for part := range strings.SplitSeq(a.draft.To, ",") {
		if strings.TrimSpace(part) == "" {
			continue
		}
		found, err := a.resolvePart(part)
		if err != nil {
			return nil, err
		}
		for _, t := range found {
			if at, listed := places[t.name]; listed {
				targets[at].named = targets[at].named || t.named
			} else {
				places[t.name] = len(targets)
				targets = append(targets, t)
			}
		}
	}
	if len(targets) == 0 {
		return nil, fault.Refuse("there is no recipient: give a name, a comma list, group:NAME or * as to, or set reply_to")
	}
	return targets, nil
}

func (a addressing) resolvePart(part string) ([]target, error) {
	plain := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(part)), "@")
	if ident.MeansEveryone(plain) {
		return a.everyone()
	}
	if group, isGroup := strings.CutPrefix(plain, "group:"); isGroup {
		return a.group(group)
	}
	name, err := ParseName(part)
	if err != nil {
		return nil, err
	}
	t, err := a.meantBy(name)
	if err != nil {
		return nil, err
	}
	t.named = true
	if t.profile != nil && t.profile.Claimed() {
		return []target{t}, nil
	}
	return []target{t}, a.mesh.checkRecipient(t.name, a.draft)
}

// meantBy returns the recipient that a name stands for. Whoever is being answered comes before the sender's own project.
func (a addressing) meantBy(name string) (target, error) {
	if name == a.parent.From {
		if !ident.IsAgent(name) || a.owes(name) { // a request stays with the name that made it
			return target{name: name}, nil
		}
		return target{name: a.mesh.profiles.RenamedSince(name, a.parent.Time)}, nil
	}
	usual, err := a.mesh.recipientFrom(a.project, name)
	switch {
	case err == nil && (usual.name == name || usual.name == a.parent.From) || !a.owes(name):
		return usual, err
	case err == nil && a.owes(usual.name):
		return target{}, fault.Refuse("both %q and %q await an answer from you, so nothing was sent: set reply_to (--reply-to) to the request that this is about", name, usual.name)
	}
	return target{name: name}, nil
}

// owes reports whether the sender has read a request of an asker's that is still open.
func (a addressing) owes(asker string) bool {
	if a.own == nil {
		return false
	}
	isRead := func(request mailbox.Request) bool { return request.Peer == asker && !a.own.IsUnread(request.ID) }
	return slices.ContainsFunc(a.own.Owed(), isRead)
}

func (m *Mesh) checkRecipient(name string, draft Draft) error {
	local, machine := ident.Split(name)
	switch {
	case local == Changes:
		return fault.Refuse("%q holds change pings and takes no messages: emit a ping instead", name)
	case name == Human || name == Script || m.profiles.IsUsed(name):
		return nil
	case ident.MeansEveryone(local):
		return fault.Refuse("%q is nobody's name: write * for everyone on all machines, or use a group", name)
	case machine != "" && !m.knowsMachine(machine):
		return fault.Refuse("no linked machine has an agent %q: agents lists the names", name)
	case draft.Create || !ident.IsAgent(name):
		return nil
	}
	if meant := m.typoOf(name); meant != "" {
		return fault.Refuse("nobody is called %q: did you mean %q? Nothing was sent. To start a mailbox for %q, set create (--create)", name, meant, name)
	}
	return nil
}

func (m *Mesh) knowsMachine(machine string) bool {
	_, known := m.replica().Machines()[machine]
	return known
}

func (a addressing) everyone() ([]target, error) {
	targets, err := a.reachable(func(p *presence.Profile) bool {
		// A session that has only been opened is not drawn into another project's talk.
		return !p.OnlyNamed || a.project.Name == "" || p.Project.Is(a.project)
	})
	if err == nil && len(targets) == 0 {
		return nil, fault.Refuse("no other agent was seen in the last 24 hours: send to a name instead, and the mail will wait")
	}
	return targets, err
}

// ownProject is the group that stands for the sender's project.
const ownProject = "here"

func (a addressing) group(written string) ([]target, error) {
	group, err := ParseName(written)
	if err != nil {
		return nil, err
	}
	targets, err := a.reachable(func(p *presence.Profile) bool {
		// The name of the sender's project means that project, even if another is called the same.
		if group == ownProject || slices.Contains(a.project.Groups(), group) {
			return slices.Contains(p.Groups, group) || p.Project.Is(a.project) && (group == ownProject || slices.Contains(p.Project.Groups(), group))
		}
		return slices.Contains(p.AllGroups(), group)
	})
	switch {
	case err != nil || len(targets) > 0:
		return targets, err
	case group == ownProject && a.project.Name == "":
		return nil, fault.Refuse("group:here means your repository, and you are in none: name the project, as in group:shop")
	}
	return nil, fault.Refuse("no other agent seen in the last 24 hours is in the group %q: agents lists everyone's groups", group)
}

// reachable lists the agents that were seen recently and that wanted accepts, without the sender.
func (a addressing) reachable(wanted func(*presence.Profile) bool) ([]target, error) {
	names, err := a.mesh.profiles.Names()
	if err != nil {
		return nil, err
	}
	now := a.mesh.now()
	var reached []target
	for _, name := range names {
		if name == a.from || !ident.IsAgent(name) {
			continue
		}
		p := a.mesh.profiles.Profile(name)
		// A running agent's last heartbeat is old after the machine slept or its clock jumped.
		recent := a.draft.AnyAge || presence.Within(presence.Recently, p.Seen, now) || p.Owned(now)
		gone := p.Forgotten || p.OnlyNamed && !p.Owned(now)
		if recent && !gone && wanted(p) {
			reached = append(reached, target{name: name})
		}
	}
	return reached, nil
}
