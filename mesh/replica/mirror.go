package replica

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"earshot/logs"
	"earshot/mesh/internal/agent"
	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/presence"
	"earshot/mesh/mail"
)

// MaxShown is how many of its agents one machine shows to the others.
const MaxShown = 500

// A Presence is what other machines learn of an agent.
type Presence struct {
	Name    string   `json:"name"`
	About   string   `json:"about,omitempty"`
	Groups  []string `json:"groups,omitempty"`
	CLI     string   `json:"cli,omitempty"`
	Cwd     string   `json:"cwd,omitempty"`
	Project string   `json:"project,omitempty"`
	Branch  string   `json:"branch,omitempty"`
	Wake    string   `json:"wake,omitempty"`
	agent.Doing
	// Interrupted is as in agent.Report.
	Interrupted time.Time `json:"interrupted,omitzero"`
	// Quit says that its last session has quit or provably died, and QuitAt when.
	Quit   bool      `json:"quit,omitempty"`
	QuitAt time.Time `json:"quit_at,omitzero"`
	// Paused tells the person's pause from a spent budget, and StoppedAt is when they stopped it.
	Paused    bool      `json:"paused,omitempty"`
	StoppedAt time.Time `json:"stopped_at,omitzero"`
	// Helped says that others are at work for it.
	Helped bool `json:"helped,omitempty"`
	// Changed is a time from which nothing has changed in whether it can be woken.
	Changed time.Time `json:"changed,omitzero"`
	// OnlyNamed says that it got its name automatically, and has had no mail and made no call.
	OnlyNamed bool `json:"only_named,omitempty"`
	// Stalled says why its bell cannot ring without the person's help.
	Stalled string `json:"stalled,omitempty"`
	// NextBell is a time before which another agent's mail does not ring it.
	NextBell time.Time `json:"next_bell,omitzero"`
	// Seen is left out while it is online, so that a heartbeat is no change.
	Seen      time.Time `json:"seen,omitzero"`
	Joined    bool      `json:"joined,omitempty"`
	Online    bool      `json:"online,omitempty"`
	Held      bool      `json:"held,omitempty"`
	Waiting   bool      `json:"waiting,omitempty"`
	ForAnswer bool      `json:"for_answer,omitempty"`
}

// Roster describes this machine's agents: those online, then the others, last seen first.
func (l *Link) Roster() ([]Presence, error) {
	profiles := l.folder.Profiles
	names, err := profiles.Names()
	now := l.folder.Now()
	pauses := profiles.Pauses()
	helped := profiles.Findings().Helped
	var roster []Presence
	for _, name := range slices.DeleteFunc(names, ident.IsRemote) {
		p := profiles.Profile(name)
		if !p.Forgotten && name != ident.Script {
			shown := presenceOf(name, p, pauses, now)
			shown.Helped = slices.Contains(helped, name)
			roster = append(roster, shown)
		}
	}
	seen := func(agent Presence) time.Time {
		if agent.Online {
			return now
		}
		return agent.Seen
	}
	slices.SortStableFunc(roster, func(a, b Presence) int { return seen(b).Compare(seen(a)) })
	return roster[:min(len(roster), MaxShown)], err
}

func presenceOf(name string, p *presence.Profile, pauses presence.Pauses, now time.Time) Presence {
	reach := p.Reach(name, pauses, now)
	shown := Presence{
		Name:        name,
		About:       p.About,
		Groups:      p.AllGroups(),
		CLI:         p.CLI,
		Cwd:         p.Cwd,
		Project:     p.Project.Name,
		Branch:      p.Branch,
		Wake:        reach.Report.Wake,
		Doing:       reach.Report.Doing,
		Interrupted: reach.Report.Interrupted,
		Quit:        !reach.QuitAt.IsZero(),
		QuitAt:      reach.QuitAt,
		Paused:      reach.IsPausedHere(),
		StoppedAt:   p.StoppedAt,
		OnlyNamed:   p.OnlyNamed,
		Stalled:     reach.Report.Stalled,
		NextBell:    reach.Report.NextBell,
		Joined:      p.Joined,
		Online:      reach.IsOnline,
		Held:        reach.Muted != "",
		Waiting:     reach.IsWaiting,
		ForAnswer:   reach.IsWaiting && p.Wait.ForAnswer,
	}
	if shown.Online {
		shown.Changed = reach.Since
	} else {
		shown.Seen = p.Seen
	}
	return shown
}

// Mirror keeps a profile for each agent of another machine. This process owns
// them, so they go offline when it dies, or when it is not told again within 15 s.
// It returns the names that it stored as online, but for those that were only named.
func (l *Link) Mirror(machine string, roster []Presence, online bool) (present []string, err error) {
	roster = slices.Clone(roster[:min(len(roster), MaxShown)])
	l.mu.Lock()
	before, met := l.mirrored[machine]
	l.mirrored[machine] = roster
	cameOrWent := l.status.setMachine(machine, online)
	l.mu.Unlock()

	listed := map[string]bool{}
	hasChanged := false
	for i, agent := range roster {
		name, agentErr := remoteName(agent.Name, machine)
		if agentErr != nil {
			err = cmp.Or(err, agentErr)
			continue
		}
		listed[name] = true
		unchanged := i < len(before) && reflect.DeepEqual(agent, before[i])
		if !agent.Online && unchanged && l.folder.Profiles.HasProfile(name) {
			continue // only an online agent needs its heartbeat renewed
		}
		isOnline := online && agent.Online
		agentErr = l.folder.Profiles.Update(name, func(p *presence.Profile) error {
			hasChanged = hasChanged || isOnline && !p.Online(l.folder.Now()) || agent.Quit != p.QuitThere
			agent.copyTo(p, isOnline, l.folder.Now())
			return nil
		})
		err = cmp.Or(err, agentErr)
		if agentErr == nil && isOnline && !agent.OnlyNamed {
			present = append(present, name)
		}
	}
	sameName := func(a, b Presence) bool { return a.Name == b.Name }
	if !met || !slices.EqualFunc(before, roster, sameName) {
		err = errors.Join(err, l.forgetUnlisted(machine, listed))
	}
	if hasChanged {
		l.folder.OnChange()
	}
	if cameOrWent {
		l.publishStatus()
	}
	return present, err
}

// setMachine reports whether the machine is new, or came or went.
func (s *LinkStatus) setMachine(machine string, online bool) (changed bool) {
	at := slices.IndexFunc(s.Machines, func(known Machine) bool { return known.Name == machine })
	if at < 0 {
		s.Machines = append(s.Machines, Machine{Name: machine, Online: online})
		return true
	}
	changed = s.Machines[at].Online != online
	s.Machines[at].Online = online
	return changed
}

// copyTo writes what another machine says into a profile, within the limits that local input has.
func (a Presence) copyTo(p *presence.Profile, online bool, now time.Time) {
	if p.Forgotten && p.Owner == nil && !online {
		return // the person here forgot it, which holds until it is back
	}
	seen := plausible(now, a.Seen)
	switch {
	case online:
		seen = now
	case a.Online: // its link is gone, and the last that we heard counts
		seen = p.Seen
	}
	*p = presence.Profile{
		CLI:         ident.Clip(a.CLI, ident.MaxName),
		Cwd:         ident.Clip(a.Cwd, 512),
		Project:     mail.Project{Name: ident.NameLike(a.Project)},
		About:       fmt.Sprintf("%.*s", presence.MaxAbout, a.About),
		Seen:        seen,
		Joined:      a.Joined,
		MutedThere:  a.Held,
		PausedThere: a.Paused,
		HelpedThere: a.Helped,
		StoppedAt:   plausible(now, a.StoppedAt),
		QuitThere:   a.Quit,
		OnlyNamed:   a.OnlyNamed,
		Branch:      ident.Clip(a.Branch, ident.MaxName),
		Owner:       &presence.Owner{Process: logs.Self(), Report: a.report(now), Left: !online, LeftAt: plausible(now, a.QuitAt)},
	}
	// Its repository's two groups come on top of those that it named.
	for _, written := range a.Groups[:min(len(a.Groups), presence.MaxGroups+2)] {
		if group, err := ident.ParseName(written); err == nil {
			p.Groups = append(p.Groups, group)
		}
	}
	if online && a.Waiting {
		p.Wait = &presence.Wait{Process: logs.Self(), Until: now.Add(presence.OfflineAfter), ForAnswer: a.ForAnswer}
	}
}

func (a Presence) report(now time.Time) agent.Report {
	report := agent.Report{Wake: ident.NameLike(a.Wake), Stalled: ident.Clip(a.Stalled, 512), Changed: plausible(now, a.Changed)}
	report.Interrupted = plausible(now, a.Interrupted)
	furthest := time.Hour
	if a.Activity == agent.Limited {
		furthest = agent.LongestLimit
	}
	if presence.Within(furthest, a.NextBell, now) {
		report.NextBell = a.NextBell.UTC()
	}
	if slices.Contains([]agent.Activity{agent.Working, agent.Idle, agent.Blocked, agent.Limited}, a.Activity) {
		report.Doing = agent.Doing{Activity: a.Activity, Since: plausible(now, a.Since), Unsure: a.Unsure, HasTasks: a.HasTasks, IsSetAside: a.IsSetAside}
	}
	if a.Activity == agent.Limited && presence.Within(furthest, a.LimitedUntil, now) {
		report.LimitedUntil = a.LimitedUntil.UTC()
		report.Retries = a.Retries
	}
	return report
}

// plausible returns now for another machine's time that lies ahead, or that JSON could not hold.
func plausible(now, then time.Time) time.Time {
	if then.After(now) || then.UTC().Year() < 1 {
		return now
	}
	return then.UTC()
}

// forgetUnlisted takes off the roster those whom their own machine has forgotten.
func (l *Link) forgetUnlisted(machine string, listed map[string]bool) error {
	profiles := l.folder.Profiles
	names, err := profiles.Names()
	for _, name := range names {
		if !strings.HasSuffix(name, "@"+machine) || listed[name] {
			continue
		}
		if p := profiles.Profile(name); p.Owner == nil || p.Forgotten {
			continue
		}
		err = cmp.Or(err, profiles.Update(name, func(p *presence.Profile) error {
			*p = presence.Profile{Forgotten: true, Owner: &presence.Owner{Left: true}}
			return nil
		}))
	}
	return err
}
