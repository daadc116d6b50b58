package web

import (
	"context"
	"time"

	"earshot/mesh/view"
)

const (
	// feedGather is how long a feed request lets events gather, so that a burst is one response.
	feedGather = 50 * time.Millisecond
	// feedWait is when it returns at the latest, and so how often the page's roster is renewed.
	feedWait = time.Second
)

type feedRequest struct {
	selection
	// Digest is that of the overview which the page has.
	Digest string `json:"digest"`
}

// An update is what has happened since a cursor.
type update struct {
	Cursor string `json:"cursor"`
	Items  []item `json:"items"`
	// Recheck is set if somebody has read mail or replied, so that ticks and requests may have changed.
	Recheck bool `json:"recheck"`
	// Redacted has the ids of the messages whose text the page must drop.
	Redacted []string `json:"redacted,omitempty"`
	Paused   bool     `json:"paused"`
	Digest   string   `json:"digest"`
	// Overview is left out if the page has it.
	Overview *overview `json:"overview,omitempty"`
}

// feed waits a moment for what follows a cursor. Without one it returns at once, with the present.
func (a *api) feed(ctx context.Context, in feedRequest) (update, error) {
	monitor, err := a.monitors.take(in.Cursor)
	if err != nil {
		return update{}, err
	}
	var events []view.Event
	if in.Cursor != "" {
		events, err = awaitEvents(ctx, monitor)
	}
	if err != nil {
		monitor.Close()
		return update{}, err
	}
	result := updateOf(events, in.selection)
	// If nothing has happened the old cursor is as good, and a new one takes a pass over all the logs.
	result.Cursor = in.Cursor
	if in.Cursor == "" || len(events) > 0 {
		result.Cursor = monitor.Cursor()
	}
	result.Paused = a.mesh.Paused()
	current := a.overviewOf(monitor)
	a.monitors.park(monitor, result.Cursor)
	result.Digest = current.digest()
	if result.Digest != in.Digest {
		result.Overview = &current
	}
	return result, nil
}

// awaitEvents returns once something has happened, or feedWait is over.
func awaitEvents(ctx context.Context, monitor *view.Monitor) ([]view.Event, error) {
	ctx, cancel := context.WithTimeout(ctx, feedWait)
	defer cancel()
	time.Sleep(feedGather)
	for {
		events, err := monitor.Next()
		if err != nil || len(events) > 0 || !monitor.Wait(ctx) {
			return events, err
		}
	}
}

func updateOf(events []view.Event, v selection) update {
	var result update
	var items []item
	for _, event := range events {
		switch {
		case event.Entry != nil:
			items = append(items, messageItem(*event.Entry))
			result.Recheck = result.Recheck || event.Entry.ReplyTo != ""
		case event.Ping != nil:
			items = append(items, pingItem(*event.Ping))
		case event.Redacted != "":
			result.Redacted = append(result.Redacted, event.Redacted)
		default:
			result.Recheck = true
		}
	}
	result.Items = v.show(items)
	return result
}
