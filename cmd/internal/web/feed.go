package web

import (
	"context"
	"time"

	"earshot/cmd/internal/render"
	"earshot/mesh"
)

// A feed request looks every feedPoll, and returns after feedWait at the latest, with a fresh roster.
const (
	feedPoll = 50 * time.Millisecond
	feedWait = time.Second
)

type rosterEntry struct {
	mesh.Agent
	// Doing is what the panes say of an agent that is online.
	Doing  string `json:"doing"`
	Colour int    `json:"colour"`
}

// An update is what has happened since a cursor.
type update struct {
	Cursor string `json:"cursor"`
	Items  []item `json:"items"`
	// Recheck is set if somebody has read mail or replied, so that ticks and requests may have changed.
	Recheck bool          `json:"recheck"`
	Agents  []rosterEntry `json:"agents"`
	Paused  bool          `json:"paused"`
}

// feed waits a moment for what follows a cursor. Without one it returns at once, with the present.
func (a *api) feed(ctx context.Context, v view) (update, error) {
	feed, err := a.mesh.Feed(v.Cursor)
	if err != nil {
		return update{}, err
	}
	var events []mesh.Event
	if v.Cursor != "" {
		events, err = awaitEvents(ctx, feed, v.Cursor)
		if err != nil {
			return update{}, err
		}
	}
	result := update{Cursor: feed.Cursor(), Paused: a.mesh.Paused()}
	var items []item
	for _, event := range events {
		switch {
		case event.Entry != nil:
			items = append(items, messageItem(*event.Entry))
			result.Recheck = result.Recheck || event.Entry.ReplyTo != ""
		case event.Ping != nil:
			items = append(items, pingItem(*event.Ping))
		default:
			result.Recheck = true
		}
	}
	result.Items = a.show(v, items)
	result.Agents, err = a.roster()
	return result, err
}

// awaitEvents returns once the feed has moved on from a cursor, or feedWait is over.
func awaitEvents(ctx context.Context, feed *mesh.Feed, cursor string) ([]mesh.Event, error) {
	ctx, cancel := context.WithTimeout(ctx, feedWait)
	defer cancel()
	for ctx.Err() == nil {
		time.Sleep(feedPoll) // sleeping first also gathers a burst into one response
		events, err := feed.Next()
		if err != nil || feed.Cursor() != cursor {
			return events, err
		}
	}
	return nil, nil
}

func (a *api) roster() ([]rosterEntry, error) {
	agents, err := a.mesh.Agents()
	roster := []rosterEntry{}
	for _, agent := range agents {
		roster = append(roster, rosterEntry{Agent: agent, Doing: render.Presence(agent), Colour: render.ColourOf(agent.Name)})
	}
	return roster, err
}
