package view

import (
	"maps"
	"slices"
	"time"
)

// The files of the names that are not active are checked in turn: all within sweepTime, and at least sweepRate names a second.
const (
	sweepTime = 10 * time.Second
	sweepRate = 100
)

// sweep checks the next few of the names that are not active.
func (w *Monitor) sweep() error {
	if len(w.unswept) == 0 {
		if err := w.beginSweep(); err != nil {
			return err
		}
	}
	perSecond := max(sweepRate, float64(len(w.names))/sweepTime.Seconds())
	count := min(len(w.unswept), 1+int(perSecond*time.Since(w.sweptAt).Seconds()))
	for _, name := range w.unswept[:count] {
		n := w.names[name]
		// A request lapses, and a wake budget recovers, with no change to a file.
		ages := n.agent.Owes > 0 || n.agent.Held != "" || n.agent.NotUp
		switch {
		case w.active[name] != nil:
		case w.stamps(name) != n.stamps:
			w.activate(name)
		case ages:
			w.describe(n)
		}
	}
	w.unswept = w.unswept[count:]
	w.sweptAt = time.Now()
	return nil
}

// activateChanged is a whole sweep at once.
func (w *Monitor) activateChanged() {
	_ = w.beginSweep() // the next sweep fails in the same way
	for name, n := range w.names {
		if w.active[name] == nil && w.stamps(name) != n.stamps {
			w.activate(name)
		}
	}
}

func (w *Monitor) beginSweep() error {
	names, err := w.folder.Profiles.Names()
	for _, name := range names {
		if w.names[name] == nil {
			w.activate(name)
		}
	}
	w.unswept = slices.Sorted(maps.Keys(w.names))
	return err
}
