package view

import (
	"cmp"
	"slices"
	"time"

	"earshot/mesh/internal/agent"
	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/presence"
)

// NoBell is the Wake of an agent that has no bell.
const NoBell = "none"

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
	Activity       agent.Activity `json:"activity,omitempty"`
	ActivitySince  time.Time      `json:"activity_since,omitzero"`
	ActivityUnsure bool           `json:"activity_unsure,omitempty"`
	// IsDismissed says that it may be blocked, and that the person has taken that off their list.
	IsDismissed bool `json:"-"`
	// IsSetAside says that it is limited, and is to go on with none of the requests that it owes, as after an interruption.
	IsSetAside bool `json:"-"`
	// LimitedUntil is when the limit of an agent that is limited resets, if that is known.
	LimitedUntil time.Time `json:"limited_until,omitzero"`
	// IsStarting says that the person has started its CLI, which has not joined yet. NotUp says that this has lasted
	// for 30 s, as on a trust dialog. It then counts as blocked, although it is offline.
	IsStarting bool `json:"-"`
	NotUp      bool `json:"not_up,omitempty"`
	// Owes counts the open requests that it has received.
	Owes int `json:"owes,omitempty"`
	// OnlyNamed is set for a session that got its name automatically, and has had no mail and made no call.
	OnlyNamed bool `json:"-"`
}

// IsOnDialog reports whether it is blocked, and needs the person for that.
func (a Agent) IsOnDialog() bool { return a.Activity == agent.Blocked && !a.IsDismissed }

// IsHeldUpByLimit reports whether a limit keeps it from an answer that is still wanted.
func (a Agent) IsHeldUpByLimit() bool {
	return a.Activity == agent.Limited && a.Owes > 0 && !a.IsSetAside
}

// Agent describes one name, which need not be on the roster.
func (f Folder) Agent(written string) (Agent, error) {
	name, err := ident.ParseName(written)
	if err != nil {
		return Agent{}, err
	}
	return f.counted(f.describeProfile(name, f.Profiles.Profile(name), f.Profiles.Pauses()))
}

// describeProfile leaves out what only the log can tell.
func (f Folder) describeProfile(name string, p *presence.Profile, pauses presence.Pauses) Agent {
	reach := p.Reach(name, pauses, f.Now())
	described := Agent{
		Name:           name,
		About:          p.About,
		Online:         reach.IsOnline,
		LastSeen:       p.Seen.Truncate(time.Second),
		Wake:           cmp.Or(reach.Report.Wake, NoBell),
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
		IsDismissed:    reach.IsDismissed,
		IsSetAside:     reach.Report.IsSetAside,
		LimitedUntil:   reach.Report.LimitedUntil.Truncate(time.Second),
		OnlyNamed:      p.OnlyNamed,
	}
	described.IsStarting = p.IsStarting(f.Now()) && !reach.IsOnline
	if described.IsStarting && f.Now().Sub(p.StartedAt) >= agent.BlockedAfter {
		described.NotUp = true
		described.Activity = agent.Blocked
		described.ActivitySince = p.StartedAt.Truncate(time.Second)
		described.ActivityUnsure = true
	}
	// The other obstacles have a field of their own, or pass by themselves.
	if reach.Obstacle == agent.Unknown || reach.Obstacle == agent.NoBell || reach.Obstacle == agent.Stalled {
		described.WakeNote = reach.Why
	}
	return described
}

// counted returns the agent as it was if it fails.
func (f Folder) counted(agent Agent) (Agent, error) {
	inbox, err := f.Mail.Inbox(agent.Name)
	if err != nil {
		return agent, err
	}
	defer inbox.Close()
	agent.Unread = inbox.Count()
	agent.Owes = len(inbox.StillOwed())
	agent.OnlyNamed = agent.OnlyNamed && agent.Unread == 0
	return agent, nil
}

// Counted fills in what an entry of [Folder.Roster] lacks.
func (f Folder) Counted(agent Agent) Agent {
	agent, _ = f.counted(agent) // one unreadable log must not hide the others, and Check names it
	return agent
}

// Agents returns the roster: those online by name, then the others, last seen first.
func (f Folder) Agents() ([]Agent, error) {
	agents, err := f.Roster()
	for i, agent := range agents {
		agents[i] = f.Counted(agent)
	}
	return agents, err
}

// Roster is [Folder.Agents] without Unread and Owes, for which each log would have to be read.
// It suits a caller that shows a few of many.
func (f Folder) Roster() ([]Agent, error) {
	names, err := f.Profiles.Names()
	if err != nil {
		return nil, err
	}
	pauses := f.Profiles.Pauses()
	agents := []Agent{}
	for _, name := range names {
		p := f.Profiles.Profile(name)
		agent := f.describeProfile(name, p, pauses)
		if isListed(agent, p) || isListed(f.Counted(agent), p) {
			agents = append(agents, agent)
		}
	}
	slices.SortFunc(agents, rosterOrder)
	return agents, nil
}

func isListed(agent Agent, p *presence.Profile) bool {
	local, _ := ident.Split(agent.Name)
	gone := p.Forgotten || p.OnlyNamed && !agent.Online
	owes := agent.Owes > 0 && !p.WasForgotten()
	return agent.Unread > 0 || owes || !gone && local != ident.Script
}

func rosterOrder(a, b Agent) int {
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
func (f Folder) Online() []string {
	names, err := f.Profiles.Names()
	f.Report.Note("listing who is online", err)
	now := f.Now()
	return slices.DeleteFunc(names, func(name string) bool { return !f.Profiles.Profile(name).Online(now) })
}

// Engaged is [Folder.Online] without the sessions that were only named, and have had no mail and made no call.
func (f Folder) Engaged() []string {
	return slices.DeleteFunc(f.Online(), func(name string) bool { return f.Profiles.Profile(name).OnlyNamed })
}

// Departed reports whether a session has owned the name, and it is offline now.
// A name that was only registered or written to, or that only commands use, has not departed.
func (f Folder) Departed(written string) bool {
	name, err := ident.ParseName(written)
	if err != nil || !ident.IsAgent(name) {
		return false
	}
	p := f.Profiles.Profile(name)
	return p.Owner != nil && !p.Online(f.Now())
}

// Offline lists the names on the roster that nobody is running under. The person is never among them.
func (f Folder) Offline() (names []string, err error) {
	agents, err := f.Roster()
	for _, agent := range agents {
		local, _ := ident.Split(agent.Name)
		suspended := f.Profiles.Profile(agent.Name).Owned(f.Now())
		if !agent.Online && !suspended && local != ident.Human {
			names = append(names, agent.Name)
		}
	}
	return names, err
}
