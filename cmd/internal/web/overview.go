package web

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"time"

	"earshot/cmd/internal/render"
	"earshot/logs"
	"earshot/mesh"
	"earshot/mesh/view"
)

const (
	// An agent is folded away once it has been offline for goneAfter, or maxOffline others have left since.
	goneAfter  = 24 * time.Hour
	maxOffline = 40
	// maxOwedShown is how many of an agent's open requests the roster lists.
	maxOwedShown = 3
	// needBytes is how much of a text "Needs you" gets.
	needBytes = 240
)

// An overview is what the page shows beside the timeline.
type overview struct {
	Agents []rosterEntry `json:"agents"`
	// Gone counts the agents that are folded away, and Projects names every agent's project, theirs too.
	Gone     int             `json:"gone"`
	Projects map[string]bool `json:"projects"`
	// Mail, HeldUp and Stalls are what needs the person. HeldUp has the agents that are blocked, and then those that are limited.
	Mail   []waitingItem `json:"mail"`
	HeldUp []heldUpEntry `json:"held_up"`
	Stalls []stallEntry  `json:"stalls"`
}

type rosterEntry struct {
	view.Agent
	// Doing is what the panes say of an agent that is online.
	Doing  string `json:"doing"`
	Colour int    `json:"colour"`
	// Owed has its oldest open requests.
	Owed []view.OpenRequest `json:"owed,omitempty"`
}

type waitingItem struct {
	item
	// Calling is set if it is worth an alert.
	Calling bool `json:"calling"`
}

type heldUpEntry struct {
	rosterEntry
	// Calling is set once it has lasted long enough to be worth an alert.
	Calling bool `json:"calling"`
}

type stallEntry struct {
	view.Stall
	// Calling is set while it is new enough to be worth an alert.
	Calling bool `json:"calling"`
}

func (a *api) overviewOf(monitor *view.Monitor) overview {
	o := overview{Projects: map[string]bool{}, Mail: []waitingItem{}, HeldUp: []heldUpEntry{}, Stalls: []stallEntry{}}
	agents := monitor.Agents()
	for i := range agents {
		o.Projects[agents[i].Project] = true
	}
	shown, gone := foldRoster(agents)
	o.Gone = len(gone)
	o.Agents = a.rosterEntries(shown)

	needs := monitor.Needs()
	for _, entry := range needs.Mail {
		entry.Text = view.Gist(entry.Message)
		o.Mail = append(o.Mail, waitingItem{item: messageItem(entry).cut(needBytes), Calling: entry.Calls()})
	}
	calling := needs.Calling(time.Now())
	for i, agent := range needs.Blocked { // the longest blocked come first
		o.HeldUp = append(o.HeldUp, heldUpEntry{rosterEntry: a.rosterEntryOf(agent), Calling: i < len(calling.Blocked)})
	}
	for _, agent := range needs.Limited {
		o.HeldUp = append(o.HeldUp, heldUpEntry{rosterEntry: a.rosterEntryOf(agent), Calling: true})
	}
	for _, stall := range needs.Stalls {
		calls := slices.ContainsFunc(calling.Stalls, func(other view.Stall) bool { return other.ID == stall.ID })
		o.Stalls = append(o.Stalls, stallEntry{Stall: stall, Calling: calls})
	}
	return o
}

func (a *api) rosterEntries(agents []*view.Agent) []rosterEntry {
	entries := []rosterEntry{}
	for _, agent := range agents {
		entries = append(entries, a.rosterEntryOf(*agent))
	}
	return entries
}

func (a *api) rosterEntryOf(agent view.Agent) rosterEntry {
	entry := rosterEntry{Agent: agent, Doing: render.Presence(agent), Colour: render.ColourOf(agent.Name)}
	if agent.Owes > 0 {
		owed, _ := a.mesh.View().Owed(agent.Name) // without them the roster still has the count
		entry.Owed = owed[:min(len(owed), maxOwedShown)]
	}
	return entry
}

func (o overview) digest() string {
	sum := sha256.Sum256(logs.Encode(o))
	return hex.EncodeToString(sum[:8])
}

// foldRoster splits the roster into the agents that the page always shows, and those that it folds away.
func foldRoster(agents []view.Agent) (shown, gone []*view.Agent) {
	now := time.Now()
	offline := 0
	for i := range agents {
		agent := &agents[i]
		awaited := agent.Owes > 0 || agent.NotUp || agent.LastSeen.IsZero() && agent.Unread > 0
		recent := now.Sub(agent.LastSeen) < goneAfter
		switch {
		case agent.Online || agent.Name == mesh.Human:
			shown = append(shown, agent)
		case (recent || awaited) && offline < maxOffline:
			shown = append(shown, agent)
			offline++
		default:
			gone = append(gone, agent)
		}
	}
	return shown, gone
}

// gone lists the agents that are folded away.
func (a *api) gone(context.Context, struct{}) ([]rosterEntry, error) {
	agents, err := a.mesh.View().Agents()
	_, gone := foldRoster(agents)
	return a.rosterEntries(gone), err
}
