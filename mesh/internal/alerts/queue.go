// Package alerts holds the rules for delivering alerts: their order, the limits, folding, retries and repeats.
//
// It does no I/O and reads no clock. All of a folder's processes share one [Queue], which package mesh
// keeps in a file and changes under its lock. One process at a time delivers, between [Queue.Claim] and [Queue.Settle].
package alerts

import (
	"cmp"
	"slices"
	"time"
)

const (
	// PerMinute keeps a runaway agent from flooding the person.
	PerMinute = 10
	// claimLasts is longer than any delivery. After it, the process counts as killed.
	claimLasts = 20 * time.Second
	// The pause after a failure doubles from firstRetry to lastRetry.
	firstRetry, lastRetry = 30 * time.Second, 5 * time.Minute
	// staleAfter is when an alert that nobody has tried counts as held, as after a reboot.
	staleAfter = 2 * time.Minute
	// maxListed bounds the alerts that are still to be told, and again those that are to be repeated.
	maxListed = 100
)

// repeatsAfter counts from when the person was first told.
var repeatsAfter = [...]time.Duration{15 * time.Minute, time.Hour}

// An Urgency orders alerts.
type Urgency int

const (
	// Plain is mail that asks nothing.
	Plain Urgency = iota
	// Notable is a limit, or word that a job has failed.
	Notable
	// Urgent is a question, a dialog, a stall or a notice. Only these are repeated.
	Urgent
)

// A Cause tells one alert from all others.
type Cause struct {
	Kind string `json:"kind"`
	From string `json:"from"`
	ID   string `json:"id,omitempty"`
	// Raised is when it was queued.
	Raised time.Time `json:"raised"`
}

func (c Cause) is(other Cause) bool {
	return c.isLike(other) && c.Raised.Equal(other.Raised)
}

func (c Cause) isLike(other Cause) bool {
	return c.Kind == other.Kind && c.From == other.From && c.ID == other.ID
}

// An Item is an alert that is still to be told, or to be repeated.
type Item struct {
	Cause
	// Text is only ever earshot's own words. A message's are read from the log, where a redaction reaches them.
	Text    string  `json:"text,omitempty"`
	Urgency Urgency `json:"urgency,omitempty"`
	// Behind counts the alerts that it stands for beside itself.
	Behind int `json:"behind,omitempty"`
	// Held says that a limit has kept it back, and Failed that its last try failed.
	Held   bool `json:"held,omitempty"`
	Failed bool `json:"failed,omitempty"`
	// Told is when it first reached the person, and Repeats how often it has since.
	Told    time.Time `json:"told,omitzero"`
	Repeats int       `json:"repeats,omitempty"`
}

func (it Item) isTold() bool { return !it.Told.IsZero() }

// IsLate reports whether time has passed since it was raised. It then goes only if its cause still waits, and with all others that are due.
func (it Item) IsLate(now time.Time) bool {
	return it.Held || it.Failed || it.isTold() || !within(staleAfter, it.Raised, now)
}

// repeatsDue counts the repeats whose time has come, whether or not they were made.
func (it Item) repeatsDue(now time.Time) (count int) {
	for _, after := range repeatsAfter {
		if it.isTold() && now.Sub(it.Told) >= after {
			count++
		}
	}
	return count
}

// within also bounds the wait after the clock was set back.
func within(span time.Duration, then, now time.Time) bool { return now.Sub(then).Abs() < span }

// A Queue is the file alerts.json.
type Queue struct {
	Items []Item `json:"items,omitempty"`
	// Expected has the alerts whose causes are just being stored.
	Expected []Item `json:"expected,omitempty"`
	// Times has the tries of the last minute, and PlainAt is when plain mail last made an alert.
	Times   []time.Time `json:"times,omitempty"`
	PlainAt time.Time   `json:"plain_at,omitzero"`
	// Claimed is when the delivery began that is under way.
	Claimed time.Time `json:"claimed,omitzero"`
	// Failure and FailedAt are set if the last try failed, and Failures counts the pauses since the last success.
	Failure  string    `json:"failure,omitempty"`
	FailedAt time.Time `json:"failed_at,omitzero"`
	Failures int       `json:"failures,omitempty"`
}

// A Pace is what the way to the person asks for, beyond [PerMinute].
type Pace struct {
	// PlainEvery is the least time between two alerts for plain mail.
	PlainEvery time.Duration
}

func (q Queue) recent(now time.Time) []time.Time {
	return slices.DeleteFunc(slices.Clone(q.Times), func(then time.Time) bool { return !within(time.Minute, then, now) })
}

// IsSpent reports whether the last minute has had all its alerts.
func (q Queue) IsSpent(now time.Time) bool { return len(q.recent(now)) >= PerMinute }

func (q Queue) isPaced(now time.Time, pace Pace, it Item) bool {
	return it.Urgency == Plain && within(pace.PlainEvery, q.PlainAt, now)
}

func (q Queue) isBackingOff(now time.Time) bool {
	pause := min(firstRetry<<min(max(q.Failures-1, 0), 8), lastRetry)
	return q.Failures > 0 && within(pause, q.FailedAt, now)
}

// Add queues an alert. Past the list's length, the least urgent is only counted.
func (q *Queue) Add(now time.Time, pace Pace, it Item) {
	q.Unexpect(it.Cause)
	it.Raised = now
	it.Held = q.IsSpent(now) || q.isPaced(now, pace, it)
	q.Items = append(q.Items, it)

	untold := slices.DeleteFunc(slices.Clone(q.Items), Item.isTold)
	if len(untold) <= maxListed {
		return
	}
	least := slices.MinFunc(untold, func(a, b Item) int { return cmp.Compare(a.Urgency, b.Urgency) })
	q.Drop([]Item{least})
	for i, newest := range slices.Backward(q.Items) {
		if !newest.isTold() {
			q.Items[i].Behind += 1 + least.Behind
			return
		}
	}
}

// Drop takes alerts off the queue whose causes no longer wait.
func (q *Queue) Drop(over []Item) {
	q.Items = slices.DeleteFunc(q.Items, func(it Item) bool { return it.isAmong(over) })
}

func (it Item) isAmong(items []Item) bool {
	return slices.ContainsFunc(items, func(other Item) bool { return it.is(other.Cause) })
}

// Due returns what the next alert stands for, the most urgent first, or nothing if none may go now.
func (q Queue) Due(now time.Time, pace Pace) []Item {
	if q.IsSpent(now) || within(claimLasts, q.Claimed, now) {
		return nil
	}
	due := q.dueBy(now, now, pace)
	if !slices.ContainsFunc(due, func(it Item) bool { return it.IsLate(now) }) {
		return due[:min(len(due), 1)]
	}
	return q.dueBy(now.Add(time.Minute), now, pace) // repeats that are close together make one alert
}

func (q Queue) dueBy(repeatsBy, now time.Time, pace Pace) (due []Item) {
	for _, it := range q.Items {
		switch {
		case it.isTold() && it.repeatsDue(repeatsBy) <= it.Repeats:
		case it.Raised.After(now) && within(staleAfter, it.Raised, now): // the caller asks about a moment ago
		case q.isPaced(now, pace, it):
		case it.Failed && q.isBackingOff(now): // any other has its own try, since the failure may be one alert's
		default:
			due = append(due, it)
		}
	}
	// Of equal urgency, news goes before a repeat.
	slices.SortStableFunc(due, func(a, b Item) int { return cmp.Or(cmp.Compare(b.Urgency, a.Urgency), a.Told.Compare(b.Told)) })
	return due
}

// A Delivery is one alert on its way.
type Delivery struct {
	// Items are what it stands for, the most urgent first.
	Items []Item
	began time.Time
}

// Count is how many alerts it stands for.
func (d Delivery) Count() (count int) {
	for _, it := range d.Items {
		count += 1 + it.Behind
	}
	return count
}

// IsRepeat says that the person has been told of the first item before.
func (d Delivery) IsRepeat() bool { return d.Items[0].isTold() }

// Claim begins the delivery that is due, if one is.
func (q *Queue) Claim(now time.Time, pace Pace) (Delivery, bool) {
	due := q.Due(now, pace)
	if len(due) == 0 {
		return Delivery{}, false
	}
	q.Claimed = now
	q.Times = append(q.recent(now), now)
	for i := range q.Items {
		q.Items[i].Held = q.Items[i].Held || q.IsSpent(now)
	}
	return Delivery{Items: due, began: now}, true
}

// Settle ends a delivery. The failure is empty if the alert went out.
func (q *Queue) Settle(now time.Time, pace Pace, d Delivery, failure string) {
	if q.Claimed.Equal(d.began) {
		q.Claimed = time.Time{}
	}
	q.Failure = failure
	if failure == "" {
		q.noteTold(now, d)
	} else {
		q.noteFailure(now)
	}
	for i, it := range q.Items {
		q.Items[i].Held = it.Held || q.isPaced(now, pace, it)
		if it.isAmong(d.Items) {
			q.Items[i].Failed = failure != ""
		}
	}
}

// noteFailure lets no burst of new alerts lengthen the pause.
func (q *Queue) noteFailure(now time.Time) {
	if !q.isBackingOff(now) {
		q.Failures++
	}
	q.FailedAt = now
}

func (q *Queue) noteTold(now time.Time, d Delivery) {
	q.FailedAt = time.Time{}
	q.Failures = 0
	if d.Items[0].Urgency == Plain {
		q.PlainAt = now
	}
	var kept []Item
	toRepeat := 0
	for _, it := range slices.Backward(q.Items) {
		if it.isAmong(d.Items) {
			it.Repeats = it.repeatsDue(now.Add(time.Minute))
			it.Told = cmp.Or(it.Told, now)
			it.Behind = 0
		}
		if it.isTold() && (it.Urgency != Urgent || it.Repeats == len(repeatsAfter) || toRepeat == maxListed) {
			continue
		}
		if it.isTold() {
			toRepeat++
		}
		kept = append(kept, it)
	}
	slices.Reverse(kept)
	q.Items = kept
}
