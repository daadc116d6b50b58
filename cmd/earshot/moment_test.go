package main

import (
	"testing"
	"time"
)

func TestMomentsAsPeopleWriteThem(t *testing.T) {
	now := time.Date(2026, 12, 24, 9, 0, 0, 0, time.FixedZone("", 3600))
	for written, want := range map[string]string{
		"12h": "12-23 21:00", " 12 H ": "12-23 21:00", "90m": "12-24 07:30", "2d": "12-22 09:00", "1d12h": "12-22 21:00",
		"2026-12-20": "12-20 00:00", "2026-12-20 18:30": "12-20 18:30", "2026-12-20t18:30:00z": "12-20 19:30",
		"": "", "12": "", "d": "", "infd": "", "999999d": "", "2026-13-01": "", "-12h": "", "in 2h": "", "1 month": "", "25:00": "",
		"12 hours ago": "12-23 21:00", "1w": "12-17 09:00", "1h30": "12-24 07:30", "1.5 days": "12-22 21:00",
		"yesterday": "12-23 00:00", "Today": "12-24 00:00", "18:00": "12-23 18:00", "8:30": "12-24 08:30", "6 PM": "12-23 18:00",
	} {
		got := ""
		if when, ok := parseMoment(written, now, past); ok {
			got = when.In(now.Location()).Format("01-02 15:04")
		}
		if got != want {
			t.Errorf("%q is %q, want %q", written, got, want)
		}
	}
}

func TestDeadlinesAsPeopleWriteThem(t *testing.T) {
	for written, want := range map[string]time.Duration{
		"30": 30 * time.Second, "30 min": 30 * time.Minute, "in 30m": 30 * time.Minute, "1H": time.Hour, "2d": 48 * time.Hour,
		"1h30": 90 * time.Minute, "1h 30m": 90 * time.Minute, "1m30": 90 * time.Second,
		"": 0, "0": 0, "-5m": 0, "1,5h": 0, "2h ago": 0, "yesterday": 0, "2020-01-01": 0,
	} {
		var got deadline
		if err := got.Set(written); time.Duration(got) != want || (err != nil) != (want == 0) {
			t.Errorf("%q is %v (%v), want %v", written, time.Duration(got), err, want)
		}
	}
	now := time.Date(2026, 12, 24, 9, 0, 0, 0, time.UTC)
	for written, want := range map[string]time.Duration{"18:00": 9 * time.Hour, "8am": 23 * time.Hour} {
		if when, _ := parseMoment(written, now, future); when.Sub(now) != want {
			t.Errorf("%q is %v, want it %v from now", written, when, want)
		}
	}
}
