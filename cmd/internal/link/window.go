package link

import "time"

const (
	// minWindow holds one part with its headers.
	minWindow = partBytes + 1<<10
	maxWindow = 16 * minWindow
	// lineTime is how long a window's worth should take. Beacons and the
	// library's pings wait behind it, and a late one looks like a dead link.
	lineTime = time.Second
)

// A window is how many bytes to put on the line at once, in one direction. It
// follows the line's speed, and starts small after a rest, since that may have changed.
type window struct {
	bytes    int
	measured time.Time
}

func (w *window) size() int {
	if time.Since(w.measured) > heartbeat {
		return minWindow
	}
	return w.bytes
}

// record notes how long some bytes took. The window at most doubles, since a
// line may let a short burst through faster than it can go on.
func (w *window) record(bytes int, took time.Duration) {
	fits := float64(bytes) * float64(lineTime) / float64(max(took, time.Microsecond))
	ceiling := min(2*w.size(), maxWindow)
	w.bytes = max(minWindow, int(min(fits, float64(ceiling))))
	w.measured = time.Now()
}
