package alerts

import (
	"slices"
	"time"
)

// An alert is expected before its cause is stored, and added afterwards. So a process that is killed in between loses none.

// expectedFor is longer than it takes to store a cause.
const expectedFor = 10 * time.Second

// Expect notes an alert that is about to be added. Past the list's length, the oldest is forgotten.
func (q *Queue) Expect(now time.Time, it Item) {
	q.Unexpect(it.Cause)
	it.Raised = now
	q.Expected = append(q.Expected[max(0, len(q.Expected)+1-maxListed):], it)
}

// Unexpect is for an alert that has come, by itself or as part of another.
func (q *Queue) Unexpect(cause Cause) {
	q.Expected = slices.DeleteFunc(q.Expected, func(it Item) bool { return it.isLike(cause) })
}

// Adopt queues the alerts that were expected and never came, and reports whether there were any.
// They are late, and so go only if their causes were stored.
func (q *Queue) Adopt(now time.Time) bool {
	var fresh []Item
	for _, it := range q.Expected {
		if within(expectedFor, it.Raised, now) {
			fresh = append(fresh, it)
		} else {
			it.Held = true
			q.Items = append(q.Items, it)
		}
	}
	hasAdopted := len(fresh) < len(q.Expected)
	q.Expected = fresh
	return hasAdopted
}

// IsEmpty reports whether no alert is expected, or still to be told or repeated.
func (q Queue) IsEmpty() bool { return len(q.Items)+len(q.Expected) == 0 }
