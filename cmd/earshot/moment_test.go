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
		"": "", "12": "", "d": "", "infd": "", "999999d": "", "yesterday": "", "2026-13-01": "",
	} {
		got := ""
		if when, ok := parseMoment(written, now); ok {
			got = when.In(now.Location()).Format("01-02 15:04")
		}
		if got != want {
			t.Errorf("%q is %q, want %q", written, got, want)
		}
	}
}
