package mesh

import (
	"slices"
	"strings"

	"earshot/mesh/internal/fault"
	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/mailbox"
	"earshot/mesh/internal/presence"
)

// resolve turns an address into its recipients, each once, or refuses all of it.
func (m *Mesh) resolve(from string, draft Draft) ([]string, error) {
	if len(draft.To) > mailbox.MaxAddress {
		return nil, fault.Refuse("the address is over the limit of %d bytes: use a group or *", mailbox.MaxAddress)
	}
	var recipients []string
	listed := map[string]bool{}
	for part := range strings.SplitSeq(draft.To, ",") {
		if strings.TrimSpace(part) == "" {
			continue
		}
		names, err := m.resolvePart(from, part, draft)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			if !listed[name] {
				listed[name] = true
				recipients = append(recipients, name)
			}
		}
	}
	if len(recipients) == 0 {
		return nil, fault.Refuse("there is no recipient: give a name, a comma list, group:NAME or *")
	}
	return recipients, nil
}

func (m *Mesh) resolvePart(from, part string, draft Draft) ([]string, error) {
	plain := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(part)), "@")
	if ident.MeansEveryone(plain) {
		return m.everyone(from, draft)
	}
	if group, isGroup := strings.CutPrefix(plain, "group:"); isGroup {
		return m.group(group, from, draft)
	}
	name, err := ParseName(part)
	if err != nil {
		return nil, err
	}
	name, err = m.whois(name)
	if err != nil {
		return nil, err
	}
	return []string{name}, m.checkRecipient(name, draft)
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

func (m *Mesh) everyone(from string, draft Draft) ([]string, error) {
	names, err := m.reachable(from, draft, func(*presence.Profile) bool { return true })
	if err == nil && len(names) == 0 {
		return nil, fault.Refuse("no other agent was seen in the last 24 hours: send to a name instead, and the mail will wait")
	}
	return names, err
}

func (m *Mesh) group(written, from string, draft Draft) ([]string, error) {
	group, err := ParseName(written)
	if err != nil {
		return nil, err
	}
	names, err := m.reachable(from, draft, func(p *presence.Profile) bool { return slices.Contains(p.AllGroups(), group) })
	if err == nil && len(names) == 0 {
		return nil, fault.Refuse("no other agent seen in the last 24 hours is in the group %q: agents lists everyone's groups", group)
	}
	return names, err
}

// reachable lists the agents that were seen recently and that wanted accepts, without the sender.
func (m *Mesh) reachable(from string, draft Draft, wanted func(*presence.Profile) bool) ([]string, error) {
	names, err := m.profiles.Names()
	if err != nil {
		return nil, err
	}
	now := m.now()
	var reached []string
	for _, name := range names {
		if name == from || !ident.IsAgent(name) {
			continue
		}
		p := m.profiles.Profile(name)
		// A running agent's last heartbeat is old after the machine slept or its clock jumped.
		recent := draft.AnyAge || presence.Within(presence.Recently, p.Seen, now) || p.Owned(now)
		if recent && !p.Forgotten && wanted(p) {
			reached = append(reached, name)
		}
	}
	return reached, nil
}
