package main

import (
	"strconv"
	"strings"
	"time"

	"earshot/cmd/internal/refusal"
)

const momentHelp = "an age such as 90m, 12h or 2d, or a date such as 2026-12-24 or \"2026-12-24 18:00\""

// moment is a flag that takes a time in the past.
type moment time.Time

func (m *moment) Type() string   { return "time" }
func (m *moment) String() string { return "" }

func (m *moment) Set(written string) error {
	now := time.Now()
	when, ok := parseMoment(written, now)
	switch {
	case !ok:
		return refusal.Errorf("give %s", momentHelp)
	case when.After(now):
		return refusal.Errorf("that is in the future: give %s", momentHelp)
	}
	*m = moment(when)
	return nil
}

// parseMoment takes a date without a zone to be in that of now.
func parseMoment(written string, now time.Time) (time.Time, bool) {
	words := strings.Fields(written)
	if age, ok := parseAge(strings.ToLower(strings.Join(words, ""))); ok {
		return now.Add(-age), true
	}
	date := strings.ToUpper(strings.Join(words, "T"))
	for _, layout := range []string{time.DateOnly, "2006-01-02T15:04", "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00", time.RFC3339} {
		if when, err := time.ParseInLocation(layout, date, now.Location()); err == nil {
			return when, true
		}
	}
	return time.Time{}, false
}

// parseAge is [time.ParseDuration] with days.
func parseAge(written string) (time.Duration, bool) {
	if count, rest, hasDays := strings.Cut(written, "d"); hasDays {
		days, err := strconv.ParseFloat(count, 64)
		if err != nil {
			return 0, false
		}
		written = strconv.FormatFloat(24*days, 'f', -1, 64) + "h" + rest
	}
	age, err := time.ParseDuration(written)
	return age, err == nil
}
