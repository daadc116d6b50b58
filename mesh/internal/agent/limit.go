package agent

import "time"

// LongestLimit is how far ahead a reset can be believed to lie.
const LongestLimit = 32 * 24 * time.Hour

// DescribeLimit follows the name of an agent that is [Limited]. It says when that is expected to go on.
func (r Report) DescribeLimit(now time.Time) string {
	text := "has reached a usage or rate limit"
	if r.Retries {
		return text + ". Its CLI tries again by itself at " + Clock(r.LimitedUntil, now) + "."
	}
	if r.LimitedUntil.After(now) {
		text += ", which resets at " + Clock(r.LimitedUntil, now)
	}
	if r.Wake == "" || !r.NextBell.After(now) {
		return text + "."
	}
	return text + ". It is rung at " + Clock(r.NextBell, now) + " to go on."
}

// Clock spells a time of day, with its date unless that is today's.
func Clock(t, now time.Time) string {
	if t.Local().Format(time.DateOnly) == now.Local().Format(time.DateOnly) {
		return t.Local().Format("15:04")
	}
	return t.Local().Format("15:04 on Jan 2")
}
