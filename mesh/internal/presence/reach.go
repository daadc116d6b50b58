package presence

import (
	"time"

	"earshot/mesh/internal/agent"
)

// Reach gathers what the folder says of a name, and returns what package agent makes of that.
func (p *Profile) Reach(name string, pauses Pauses, now time.Time) agent.Reach {
	pausedByName, hasOwnEntry := pauses.Agents[name]
	facts := agent.Facts{
		Name:       name,
		Unreadable: p.unreadable,
		HasJoined:  p.Joined,
		IsWaiting:  p.Waiting(now),
		Pause:      agent.Pause{ByName: pausedByName, OfAll: pauses.All && !hasOwnEntry, There: p.MutedThere, Since: pauses.Changed},
		Budget:     p.Budget,
	}
	switch {
	case p.Beating(now):
		facts.IsOnline = true
		facts.Report = p.Owner.Report
		facts.IsDismissed = facts.Report.Unsure && facts.Report.Since.Equal(p.DismissedDialog)
	case facts.IsWaiting:
		facts.IsOnline = true
	case p.HasQuit(name, now):
		facts.QuitAt = p.endOfOwner()
		facts.Seen = agent.Latest(p.Seen, facts.QuitAt)
	case p.HasOwner():
		facts.Seen = p.Seen.Add(Heartbeat)
	default:
		facts.Seen = p.Seen
	}
	return agent.ReachOf(facts, now)
}

// endOfOwner is the latest time at which a session that is over can have ended.
func (p *Profile) endOfOwner() time.Time {
	switch {
	case p.Owner == nil:
		return p.Seen
	case !p.Owner.LeftAt.IsZero():
		return p.Owner.LeftAt
	case p.Owner.Left:
		return p.Seen
	}
	return p.Seen.Add(Heartbeat) // it died before its next one
}
