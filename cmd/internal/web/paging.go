package web

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"earshot/mesh"
	"earshot/mesh/view"
)

const (
	pageSize = 50
	// stepTime is how long one step goes on reading while it has found nothing to show.
	stepTime = 500 * time.Millisecond
)

// A step is part of the timeline. Its work is bounded, so it may be empty and still go on.
type step struct {
	Items []item `json:"items"`
	// Cursor leads further, and Oldest is the id that a step back reached. Both are empty at the start of time, and at the present.
	Cursor string `json:"cursor"`
	Oldest string `json:"oldest"`
}

// messages goes back from the cursor, newest first, and so does pings.
func (a *api) messages(_ context.Context, v selection) (step, error) {
	for start := time.Now(); ; {
		older, err := a.olderMessages(v)
		if err != nil || len(older.Items) > 0 || older.Cursor == "" || time.Since(start) > stepTime {
			return older, err
		}
		v.Cursor = older.Cursor
	}
}

func (a *api) olderMessages(v selection) (step, error) {
	page, err := a.mesh.View().History(view.Query{Agent: v.Agent, Words: v.Words, Thread: v.Thread, Before: v.Cursor, Jump: v.Jump, Limit: pageSize, WithAsks: true})
	if err != nil {
		return step{}, err
	}
	// One unreadable log must not hide the others, nor look like an empty history.
	if len(page.Entries) == 0 && len(page.Skipped) > 0 {
		return step{}, errors.New(page.Skipped[0])
	}
	older := step{Items: v.showPage(page), Cursor: page.NextBefore}
	if older.Cursor != "" {
		older.Oldest = page.Entries[len(page.Entries)-1].ID
	}
	return older, nil
}

func (v selection) showPage(page view.Page) []item {
	var items []item
	for _, entry := range page.Entries {
		items = append(items, messageItem(entry))
	}
	// The history has applied these. It knows a recipient that a message's own record may not, and a thread by any of its ids.
	v.Agent = ""
	v.Thread = ""
	return v.show(items)
}

func (v selection) showPings(pings []mesh.Ping) []item {
	var items []item
	for _, ping := range pings {
		items = append(items, pingItem(ping))
	}
	return v.show(items)
}

func (a *api) pings(_ context.Context, v selection) (step, error) {
	pings, err := a.mesh.View().Pings(view.PingQuery{Below: v.Cursor, Limit: pageSize})
	if err != nil {
		return step{}, err
	}
	older := step{Items: v.showPings(pings)}
	if len(pings) == pageSize {
		older.Oldest = pings[pageSize-1].ID
		older.Cursor = older.Oldest
	}
	return older, nil
}

// newer returns what was said from an id on, oldest first.
func (a *api) newer(_ context.Context, v selection) (step, error) {
	page, err := a.mesh.View().Following(v.Cursor, view.Query{Agent: v.Agent, Words: v.Words, Limit: 2 * pageSize, WithAsks: true})
	if err != nil {
		return step{}, err
	}
	pings, err := a.mesh.View().Pings(view.PingQuery{From: v.Cursor, Below: page.NextBefore, Limit: math.MaxInt})
	newer := step{Items: append(v.showPage(page), v.showPings(pings)...), Cursor: page.NextBefore}
	slices.SortFunc(newer.Items, func(a, b item) int { return cmp.Compare(a.ID, b.ID) })
	if most := 4 * pageSize; len(newer.Items) > most {
		newer = step{Items: newer.Items[:most], Cursor: newer.Items[most].ID}
	}
	return newer, err
}
