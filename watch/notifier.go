package watch

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"
)

// A Notifier shares one source of file events among all of a process's waits.
// The zero value is ready to use, and a nil Notifier only polls.
type Notifier struct {
	mu      sync.Mutex
	events  *fsnotify.Watcher // nil until needed, or if the system has none to spare
	waiters map[string][]*Waiter
}

// A Waiter waits for one file to change.
type Waiter struct {
	notifier *Notifier
	path     string
	changed  chan struct{}
	ticker   *time.Ticker
}

// Watch starts to note changes to a file. Close the Waiter when done.
func (n *Notifier) Watch(path string, poll time.Duration) *Waiter {
	w := &Waiter{notifier: n, path: path, changed: make(chan struct{}, 1), ticker: time.NewTicker(poll)}
	if n == nil {
		return w
	}
	n.mu.Lock()
	if n.waiters == nil {
		n.waiters = map[string][]*Waiter{}
		n.listen()
	}
	n.waiters[path] = append(n.waiters[path], w)
	n.mu.Unlock()
	n.subscribe(path)
	return w
}

func (n *Notifier) listen() {
	// On Windows fsnotify watches the whole folder, and an event that arrives just
	// as a watch is removed has it close a handle twice.
	if runtime.GOOS == "windows" {
		return
	}
	if events, err := fsnotify.NewWatcher(); err == nil {
		n.events = events
		go forward(events, n.wake)
	}
}

// subscribe watches the file and not its folder, or every send would wake every agent's server.
func (n *Notifier) subscribe(path string) {
	if n != nil && n.events != nil {
		_ = n.events.Add(path) // polling covers a failure
	}
}

// forward passes on the path of each event, until the source is closed.
func forward(events *fsnotify.Watcher, changed func(path string)) {
	for {
		select {
		case event, open := <-events.Events:
			if !open {
				return
			}
			changed(event.Name)
		case <-events.Errors: // polling covers a lost event
		}
	}
}

func (n *Notifier) wake(path string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, w := range n.waiters[path] {
		select {
		case w.changed <- struct{}{}:
		default: // it has a change to look at already
		}
	}
}

// Close stops the events. Waiters go on polling.
func (n *Notifier) Close() {
	if n == nil {
		return
	}
	n.mu.Lock()
	events := n.events
	n.mu.Unlock()
	if events != nil {
		events.Close()
	}
}

// Wait returns true when the file may have changed since the last call, and false when ctx ends.
func (w *Waiter) Wait(ctx context.Context) bool {
	select {
	case <-w.changed:
	case <-w.ticker.C:
		w.notifier.subscribe(w.path) // the file may be new, or replaced
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// Close ends the watch.
func (w *Waiter) Close() {
	w.ticker.Stop()
	n := w.notifier
	if n == nil {
		return
	}
	n.mu.Lock()
	n.waiters[w.path] = slices.DeleteFunc(n.waiters[w.path], func(other *Waiter) bool { return other == w })
	last := len(n.waiters[w.path]) == 0
	if last {
		delete(n.waiters, w.path)
	}
	n.mu.Unlock()
	if last && n.events != nil {
		_ = n.events.Remove(w.path)
	}
}
