package tui

import (
	"context"
	"slices"
	"time"

	"earshot/internal/clock"
	"earshot/mesh/view"
)

const (
	recent        = 50     // how many earlier messages a View starts with
	rememberedIDs = 10_000 // how many of the last ids a View recognises when a log is replaced
)

// A follower passes on what happens in the logs, each message once.
type follower struct {
	events  chan<- view.Event
	started time.Time
	shown   map[string]bool
	order   []string // the ids in shown, oldest first
	// floor is the id before which messages are history: too old to have been shown, or to be remembered.
	floor string
}

// follow sends the recent past and then what happens, until ctx ends.
func (v *View) follow(ctx context.Context, events chan<- view.Event) error {
	f := &follower{events: events, started: time.Now(), shown: map[string]bool{}}
	if v.Name == "" {
		return f.followAll(ctx, v)
	}
	return f.followOne(ctx, v)
}

func (f *follower) followOne(ctx context.Context, v *View) error {
	past, live, err := v.Mesh.Follow(ctx, v.Name, recent, v.Poll)
	if err != nil {
		return err
	}
	f.begin(ctx, past)
	for event := range live {
		f.emit(ctx, event)
	}
	// The log has been replaced, by a new one or by a backup.
	for count := recent; ctx.Err() == nil; {
		clock.Sleep(ctx, v.Poll)
		if f.resume(ctx, v, count) {
			count = recent
		} else {
			count *= 2
		}
	}
	return nil
}

// resume follows a log that took another's place, until it is replaced too. It
// returns false if the last count messages do not reach back to where the view stood.
func (f *follower) resume(ctx context.Context, v *View, count int) bool {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	past, live, err := v.Mesh.Follow(ctx, v.Name, count, v.Poll)
	if err != nil {
		return true // the copying may be under way, and the title says if the log stays unreadable
	}
	if len(past) == count && f.isNews(past[0]) {
		return false
	}
	for len(past) > 0 && f.isHistory(past[0]) {
		past = past[1:]
	}
	f.emit(ctx, past...)
	for event := range live {
		f.emit(ctx, event)
	}
	return true
}

func (f *follower) followAll(ctx context.Context, v *View) error {
	monitor, err := v.Mesh.View().Monitor("")
	if err != nil {
		return err
	}
	defer monitor.Close()
	v.statusOfAll.Store(statusOfRoster(monitor.Agents()))
	page, _ := v.Mesh.View().History(view.Query{Limit: recent, WithAsks: true}) // one unreadable log must not hide the others
	var past []view.Event
	for _, entry := range slices.Backward(page.Entries) {
		past = append(past, view.Event{Entry: &entry})
	}
	f.begin(ctx, past)
	for monitor.Wait(ctx) {
		events, err := monitor.Next()
		if err != nil {
			return err
		}
		v.statusOfAll.Store(statusOfRoster(monitor.Agents()))
		f.emit(ctx, events...)
	}
	return nil
}

// begin sends the messages that the view starts with.
func (f *follower) begin(ctx context.Context, past []view.Event) {
	if len(past) == recent {
		f.floor = newEntry(past[0]).ID
	}
	f.emit(ctx, past...)
}

func (f *follower) isHistory(event view.Event) bool { return newEntry(event).ID < f.floor }

// isNews reports whether a message was sent while the view ran, and has not been shown.
func (f *follower) isNews(event view.Event) bool {
	e := newEntry(event)
	return !f.shown[e.ID] && !f.isHistory(event) && e.Time.After(f.started)
}

func (f *follower) emit(ctx context.Context, events ...view.Event) {
	for _, event := range events {
		if event.ReadBy == "" && event.Redacted == "" {
			id := newEntry(event).ID
			if f.shown[id] {
				continue
			}
			f.remember(id)
		}
		select {
		case f.events <- event:
		case <-ctx.Done():
		}
	}
}

func (f *follower) remember(id string) {
	f.shown[id] = true
	f.order = append(f.order, id)
	if len(f.order) > rememberedIDs {
		delete(f.shown, f.order[0])
		f.order = f.order[1:]
		f.floor = f.order[0]
	}
}
