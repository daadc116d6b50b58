package watch

import (
	"context"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fsnotify/fsnotify"
)

// flood is the number of events between two polls from which they are turned off until the next.
// Each one wakes this process, at the cost of the program that writes.
const flood = 64

// Folders tells which files of some folders have changed, as far as the system says so.
// It may say nothing at all, so its user still has to poll.
type Folders struct {
	dirs       []string
	extensions []string
	events     *fsnotify.Watcher // nil if there are none to be had
	ticker     *time.Ticker
	signal     chan struct{}
	// sincePoll counts the events since the last poll.
	sincePoll atomic.Int64
	// off is set while a flood has turned the events off, and lapsed once they are on again.
	off, lapsed bool

	mu      sync.Mutex
	changed map[string]bool
}

// WatchFolders starts to note changes to the files with the given extensions. It has a
// source of events of its own, so that they wake no Waiter. Close it when done.
func (n *Notifier) WatchFolders(dirs, extensions []string, poll time.Duration) *Folders {
	f := &Folders{dirs: dirs, extensions: extensions, ticker: time.NewTicker(poll), signal: make(chan struct{}, 1), changed: map[string]bool{}}
	// On macOS and the BSDs, watching a folder holds every file in it open.
	if n == nil || runtime.GOOS != "linux" {
		return f
	}
	if events, err := fsnotify.NewWatcher(); err == nil {
		f.events = events
		f.subscribe()
		go forward(events, f.note)
	}
	return f
}

func (f *Folders) subscribe() {
	if f.events == nil || len(f.events.WatchList()) == len(f.dirs) {
		return
	}
	for _, dir := range f.dirs {
		_ = f.events.Add(dir) // it may not exist yet
	}
}

func (f *Folders) note(path string) {
	f.sincePoll.Add(1)
	if !slices.Contains(f.extensions, filepath.Ext(path)) {
		return
	}
	f.mu.Lock()
	f.changed[path] = true
	f.mu.Unlock()
	select {
	case f.signal <- struct{}{}:
	default: // there is a change to look at already
	}
}

// Changed returns the paths that have changed since the last call.
func (f *Folders) Changed() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	paths := slices.Collect(maps.Keys(f.changed))
	clear(f.changed)
	return paths
}

// Lapsed reports whether, since the last call, a flood of events has kept some out of [Folders.Changed].
func (f *Folders) Lapsed() bool {
	lapsed := f.lapsed
	f.lapsed = false
	return lapsed
}

// Wait returns true at the next change or poll, and false when ctx ends. Only one goroutine may call it and Lapsed.
func (f *Folders) Wait(ctx context.Context) bool {
	signal := f.signal
	if f.sincePoll.Load() >= flood {
		f.unsubscribe()
		signal = nil
	}
	select {
	case <-signal:
	case <-f.ticker.C:
		f.sincePoll.Store(0)
		f.subscribe()
		f.lapsed = f.lapsed || f.off
		f.off = false
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

func (f *Folders) unsubscribe() {
	for _, dir := range f.events.WatchList() {
		_ = f.events.Remove(dir) // it may have been deleted
	}
	f.off = true
}

// Close ends the watch.
func (f *Folders) Close() {
	f.ticker.Stop()
	if f.events != nil {
		f.events.Close()
	}
}
