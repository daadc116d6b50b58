package agent

import (
	"math"
	"time"
)

// A Time is a reading of both clocks. The zero value means never.
type Time struct {
	// Wall is for other processes, and for comparing with a message's time.
	Wall time.Time
	// Steady times the rules. It does not jump, and stands still while the machine sleeps.
	Steady time.Duration
}

// IsZero reports whether t means never.
func (t Time) IsZero() bool { return t.Wall.IsZero() }

// Since returns the steady time that has passed, which is endless since never.
func (t Time) Since(earlier Time) time.Duration {
	if earlier.IsZero() {
		return math.MaxInt64
	}
	return t.Steady - earlier.Steady
}
