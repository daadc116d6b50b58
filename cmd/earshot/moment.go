package main

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"time"

	"earshot/cmd/internal/refusal"
	"earshot/internal/lazy"
)

const momentHelp = "an age such as 90m, 12h or 2d, a time such as 18:00 or yesterday, or a date such as \"2026-12-24 18:00\""

// moment is a flag that takes a time in the past.
type moment time.Time

func (m *moment) Type() string   { return "time" }
func (m *moment) String() string { return "" }

func (m *moment) Set(written string) error {
	now := time.Now()
	when, ok := parseMoment(written, now, past)
	switch {
	case !ok:
		return refusal.Errorf("give %s", momentHelp)
	case when.After(now):
		return refusal.Errorf("that is in the future: give %s", momentHelp)
	}
	*m = moment(when)
	return nil
}

// deadline is a flag that takes a time to come, or seconds as the tools do. It holds the time until then.
type deadline time.Duration

func (d *deadline) Type() string   { return "time" }
func (d *deadline) String() string { return "" }

func (d *deadline) Set(written string) error {
	now := time.Now()
	when, ok := parseMoment(withSeconds(written), now, future)
	if !ok || !when.After(now) {
		return refusal.Errorf("give a time to come, such as 30m, 2h, 18:00 or \"2026-12-24 18:00\"")
	}
	*d = deadline(when.Sub(now))
	return nil
}

// A tense says on which side of now a span or a time of day lies.
type tense int

const past, future tense = -1, 1

// parseMoment takes a time without a zone to be in that of now.
func parseMoment(written string, now time.Time, side tense) (time.Time, bool) {
	written = strings.ToLower(strings.TrimSpace(written))
	span := strings.TrimSuffix(written, " ago")
	if side == future {
		span = strings.TrimPrefix(written, "in ")
	}
	if length, ok := parseSpan(span); ok {
		return now.Add(time.Duration(side) * length), true
	}
	onDay := func(days int, clock time.Time) time.Time {
		return time.Date(now.Year(), now.Month(), now.Day()+days, clock.Hour(), clock.Minute(), 0, 0, now.Location())
	}
	switch written {
	case "today":
		return onDay(0, time.Time{}), true
	case "yesterday":
		return onDay(-1, time.Time{}), true
	}
	words := strings.Fields(written)
	if clock, ok := parseAny(strings.Join(words, ""), time.UTC, "15:04", "3pm", "3:04pm"); ok {
		if today := onDay(0, clock); tense(today.Compare(now)) == side {
			return today, true
		}
		return onDay(int(side), clock), true
	}
	return parseAny(strings.ToUpper(strings.Join(words, "T")), now.Location(), time.DateOnly, "2006-01-02T15:04", "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00", time.RFC3339)
}

func parseAny(written string, zone *time.Location, layouts ...string) (time.Time, bool) {
	for _, layout := range layouts {
		if when, err := time.ParseInLocation(layout, written, zone); err == nil {
			return when, true
		}
	}
	return time.Time{}, false
}

var spanPart = lazy.Regexp(`^\s*([0-9.]+)\s*([a-z]*)\s*`)

// parseSpan takes "90m", "2 days" or "1h 30". A last number without a unit has the next smaller one.
func parseSpan(written string) (time.Duration, bool) {
	const longest = 200 * 365 * 24 * time.Hour // which a Duration still holds
	var total float64
	implied := ""
	for rest := strings.ToLower(written); ; {
		part := spanPart().FindStringSubmatch(rest)
		if part == nil {
			return 0, false
		}
		count, err := strconv.ParseFloat(part[1], 64)
		unit, smaller := unitOf(cmp.Or(part[2], implied))
		total += count * float64(unit)
		if err != nil || unit == 0 || total > float64(longest) {
			return 0, false
		}
		implied = smaller
		rest = rest[len(part[0]):]
		if rest == "" {
			return time.Duration(math.Round(total)), true
		}
	}
}

// unitOf returns zero for a word that is no unit.
func unitOf(word string) (unit time.Duration, smaller string) {
	switch word {
	case "w", "week", "weeks":
		return 7 * 24 * time.Hour, "d"
	case "d", "day", "days":
		return 24 * time.Hour, "h"
	case "h", "hr", "hrs", "hour", "hours":
		return time.Hour, "m"
	case "m", "min", "mins", "minute", "minutes":
		return time.Minute, "s"
	case "s", "sec", "secs", "second", "seconds":
		return time.Second, ""
	case "ms":
		return time.Millisecond, ""
	}
	return 0, ""
}

// withSeconds gives a bare number its unit.
func withSeconds(written string) string {
	if strings.Trim(written, " 0123456789.") == "" {
		return written + "s"
	}
	return written
}
