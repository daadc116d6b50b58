package mesh

import (
	"cmp"
	"slices"
	"time"

	"earshot/mesh/internal/agent"
	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/presence"
)

// noBell is the route's name on the roster for an agent that has none.
const noBell = "none"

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
	return m.counted(m.describeProfile(name, m.profiles.Profile(name), m.profiles.Pauses()))
}

// describeProfile leaves out what only the log can tell.
func (m *Mesh) describeProfile(name string, p *presence.Profile, pauses presence.Pauses) Agent {
	reach := p.Reach(name, pauses, m.now())
	described := Agent{
		Name:           name,
		About:          p.About,
		Online:         reach.IsOnline,
		LastSeen:       p.Seen.Truncate(time.Second),
		Wake:           cmp.Or(reach.Report.Wake, noBell),
		CLI:            p.CLI,
		Cwd:            p.Cwd,
		Groups:         append([]string{}, p.AllGroups()...),
		Held:           reach.Muted,
		Waiting:        reach.IsWaiting,
		Project:        p.Project.Name,
		Branch:         p.Branch,
		Activity:       reach.Report.Activity,
		ActivitySince:  reach.Report.Since.Truncate(time.Second),
		ActivityUnsure: reach.Report.Unsure,
		OnlyNamed:      p.OnlyNamed,
	}
	// The other obstacles have a field of their own, or pass by themselves.
	if reach.Obstacle == agent.Unknown || reach.Obstacle == agent.NoBell || reach.Obstacle == agent.Stalled {
		described.WakeNote = reach.Why
	}
	return described
}

// counted returns the agent as it was if it fails.
func (m *Mesh) counted(agent Agent) (Agent, error) {
	inbox, err := m.mail.Inbox(agent.Name)
	if err != nil {
		return agent, err
	}
	defer inbox.Close()
	agent.Unread = inbox.Count()
	agent.Owes = len(m.owedIn(agent.Name, inbox))
	agent.OnlyNamed = agent.OnlyNamed && agent.Unread == 0
	return agent, nil
}

// Counted fills in what an entry of [Mesh.Roster] lacks.
func (m *Mesh) Counted(agent Agent) Agent {
	agent, _ = m.counted(agent) // one unreadable log must not hide the others, and Check names it
	return agent
}

// Agents returns the roster: those online by name, then the others, last seen first.
func (m *Mesh) Agents() ([]Agent, error) {
	agents, err := m.Roster()
	for i, agent := range agents {
		agents[i] = m.Counted(agent)
	}
	return agents, err
}

// Roster is [Mesh.Agents] without Unread and Owes, for which each log would have to be read.
// It suits a caller that shows a few of many.
func (m *Mesh) Roster() ([]Agent, error) {
	names, err := m.profiles.Names()
	if err != nil {
		return nil, err
	}
	pauses := m.profiles.Pauses()
	var listed []*Agent // pointers, since the sort moves them often
	for _, name := range names {
		p := m.profiles.Profile(name)
		agent := m.describeProfile(name, p, pauses)
		if isListed(agent, p) || isListed(m.Counted(agent), p) {
			listed = append(listed, &agent)
		}
	}
	slices.SortFunc(listed, rosterOrder)
	agents := make([]Agent, len(listed))
	for i, agent := range listed {
		agents[i] = *agent
	}
	return agents, nil
}

// rosterEntry describes a name that has a log or a profile, and says whether the roster lists it.
func (m *Mesh) rosterEntry(name string, pauses presence.Pauses) (agent Agent, listed bool) {
	p := m.profiles.Profile(name)
	agent = m.Counted(m.describeProfile(name, p, pauses))
	return agent, isListed(agent, p)
}

func isListed(agent Agent, p *presence.Profile) bool {
	local, _ := ident.Split(agent.Name)
	gone := p.Forgotten || p.OnlyNamed && !agent.Online
	owes := agent.Owes > 0 && !p.WasForgotten()
	return agent.Unread > 0 || owes || !gone && local != Script
}

func rosterOrder(a, b *Agent) int {
	switch {
	case a.Online && b.Online:
		return cmp.Compare(a.Name, b.Name)
	case a.Online:
		return -1
	case b.Online:
		return 1
	}
	return cmp.Or(b.LastSeen.Compare(a.LastSeen), cmp.Compare(a.Name, b.Name))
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
// Until a session has had the name, its mail waits for an agent of the project, if one is given.
func (m *Mesh) Register(project Project, request Request) (string, error) {
	return m.register(request, func(p *presence.Profile) {
		if p.Owner == nil {
			p.Project = project
		}
	})
}

// Expect is [Mesh.Register] for an agent whose CLI is about to start in a project. It returns
// the name that the agent is to have, as [Mesh.NameIn] does, which is that project's at once.
func (m *Mesh) Expect(project Project, written string) (string, error) {
	for {
		name, err := m.NameIn(project, written)
		if err != nil {
			return "", err
		}
		if _, err := m.Vacant(name); err != nil {
			return "", err
		}
		isAnothers := false // as it may have become just now
		_, err = m.register(Request{Name: name}, func(p *presence.Profile) {
			isAnothers = p.IsExpected(m.now()) && p.Project.Name != "" && !ident.AsItIsNow(p.Project).Is(project)
			if !isAnothers && !p.Owned(m.now()) {
				p.Project = project
				p.Expected = true
			}
		})
		if err != nil || !isAnothers || project.Name == "" {
			return name, err
		}
	}
}

func (m *Mesh) register(request Request, place func(*presence.Profile)) (string, error) {
	request, err := request.parse()
	if err != nil {
		return "", err
	}
	if err := m.mail.Create(request.Name); err != nil {
		return "", err
	}
	return request.Name, m.profiles.Update(request.Name, func(p *presence.Profile) error {
		request.applyTo(p)
		place(p)
		p.Touch(m.now())
		return nil
	})
}
