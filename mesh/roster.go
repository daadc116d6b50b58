package mesh

import (
	"cmp"
	"slices"
	"time"

	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/presence"
)

// An Agent is one entry of the roster.
type Agent struct {
	Name string `json:"name"`
	// About says what the agent is good at.
	About    string    `json:"about"`
	Online   bool      `json:"online"`
	LastSeen time.Time `json:"last_seen,omitzero"`
	// Unread stops counting at 1,000.
	Unread int `json:"unread"`
	// Wake is the route of its bell, or "none".
	Wake   string   `json:"wake"`
	CLI    string   `json:"cli"`
	Cwd    string   `json:"cwd"`
	Groups []string `json:"groups"`
	// WakeNote says why a CLI that could have a bell has none, or what keeps it from ringing.
	WakeNote string `json:"wake_note,omitempty"`
	// Held says why its bell is paused or over its budget, and how to lift that.
	Held string `json:"held,omitempty"`
	// Waiting is set while it blocks for mail.
	Waiting bool `json:"waiting,omitempty"`
	// Project is the name of the repository that it works in, and Branch what is checked out in Cwd.
	Project string `json:"project,omitempty"`
	Branch  string `json:"branch,omitempty"`
	// Activity is empty if it is not known. ActivityUnsure says that its CLI would give no sign if that had ended.
	Activity       Activity  `json:"activity,omitempty"`
	ActivitySince  time.Time `json:"activity_since,omitzero"`
	ActivityUnsure bool      `json:"activity_unsure,omitempty"`
	// Owes counts the open requests that it has received.
	Owes int `json:"owes,omitempty"`
	// OnlyNamed is set for a session that got its name automatically, and has had no mail and made no call.
	OnlyNamed bool `json:"-"`
}

// Agent describes one name, which need not be on the roster.
func (m *Mesh) Agent(written string) (Agent, error) {
	name, err := ParseName(written)
	if err != nil {
		return Agent{}, err
	}
	return m.describe(name, m.profiles.Profile(name), m.profiles.Pauses())
}

// describe fills in all but the counts even if it fails.
func (m *Mesh) describe(name string, p *presence.Profile, pauses presence.Pauses) (Agent, error) {
	now := m.now()
	agent := Agent{
		Name:     name,
		About:    p.About,
		Online:   p.Online(now),
		LastSeen: p.Seen.Truncate(time.Second),
		Wake:     noBell,
		CLI:      p.CLI,
		Cwd:      p.Cwd,
		Groups:   append([]string{}, p.AllGroups()...),
		Held:     p.WhyMuted(name, pauses, now),
		Waiting:  p.Waiting(now),
		Project:  p.Project.Name,
		Branch:   p.Branch,
	}
	activity := p.CurrentActivity(now)
	agent.Activity = Activity(activity.State)
	agent.ActivitySince = activity.Since.Truncate(time.Second)
	agent.ActivityUnsure = activity.Unsure
	if agent.Online && p.HasOwner() {
		agent.Wake = cmp.Or(p.Owner.Wake, noBell)
		agent.WakeNote = p.Owner.WakeNote
	}
	inbox, err := m.mail.Inbox(name)
	if err != nil {
		return agent, err
	}
	defer inbox.Close()
	agent.Unread = inbox.Count()
	agent.Owes = len(m.owedIn(name, inbox))
	agent.OnlyNamed = p.OnlyNamed && agent.Unread == 0
	return agent, nil
}

// Agents returns the roster: those online by name, then the others, last seen first.
func (m *Mesh) Agents() ([]Agent, error) {
	names, err := m.profiles.Names()
	if err != nil {
		return nil, err
	}
	pauses := m.profiles.Pauses()
	agents := []Agent{}
	for _, name := range names {
		if agent, listed := m.rosterEntry(name, pauses); listed {
			agents = append(agents, agent)
		}
	}
	slices.SortStableFunc(agents, onlineThenLastSeen)
	return agents, nil
}

// rosterEntry describes a name that has a log or a profile, and says whether the roster lists it.
func (m *Mesh) rosterEntry(name string, pauses presence.Pauses) (agent Agent, listed bool) {
	p := m.profiles.Profile(name)
	agent, _ = m.describe(name, p, pauses) // one unreadable log must not hide the others, and Check names it
	local, _ := ident.Split(name)
	gone := p.Forgotten || p.OnlyNamed && !agent.Online
	owes := agent.Owes > 0 && !p.WasForgotten()
	return agent, agent.Unread > 0 || owes || !gone && local != Script
}

func onlineThenLastSeen(a, b Agent) int {
	switch {
	case a.Online && b.Online:
		return 0
	case a.Online:
		return -1
	case b.Online:
		return 1
	}
	return b.LastSeen.Compare(a.LastSeen)
}

// Online lists the names that are online, without reading any log.
func (m *Mesh) Online() []string {
	names, err := m.profiles.Names()
	m.report.Note("listing who is online", err)
	now := m.now()
	return slices.DeleteFunc(names, func(name string) bool { return !m.profiles.Profile(name).Online(now) })
}

// Engaged is [Mesh.Online] without the sessions that were only named, and have had no mail and made no call.
func (m *Mesh) Engaged() []string {
	return slices.DeleteFunc(m.Online(), func(name string) bool { return m.profiles.Profile(name).OnlyNamed })
}

// Departed reports whether a session has owned the name, and it is offline now.
// A name that was only registered or written to, or that only commands use, has not departed.
func (m *Mesh) Departed(written string) bool {
	name, err := ParseName(written)
	if err != nil || !ident.IsAgent(name) {
		return false
	}
	p := m.profiles.Profile(name)
	return p.Owner != nil && !p.Online(m.now())
}

// Register puts an agent on the roster before it runs, and returns its name.
func (m *Mesh) Register(request Request) (string, error) {
	request, err := request.parse()
	if err != nil {
		return "", err
	}
	if err := m.mail.Create(request.Name); err != nil {
		return "", err
	}
	return request.Name, m.profiles.Update(request.Name, func(p *presence.Profile) error {
		request.applyTo(p)
		p.Touch(m.now())
		return nil
	})
}
