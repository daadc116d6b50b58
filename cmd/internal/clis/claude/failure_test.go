package claude

import (
	"testing"
	"time"

	"earshot/cmd/internal/host"
	"earshot/mesh"
)

func TestALimitsResetIsReadFromItsText(t *testing.T) {
	now := time.Date(2030, 12, 30, 14, 5, 0, 0, time.UTC)
	for text, want := range map[string]string{
		"You've hit your session limit · resets 3pm (UTC)":                  "2030-12-30 15:00:00",
		"You've hit your limit · resets 11:20am (America/Bogota)":           "2030-12-30 16:20:00",
		"You've hit your limit · resets 12am (Asia/Seoul) · /upgrade":       "2030-12-30 15:00:00",
		"You've hit your limit · resets 2pm (UTC)":                          "2030-12-30 14:00:00",
		"You've hit your limit · resets 4am (UTC)":                          "2030-12-31 04:00:00",
		"You've hit your weekly limit · resets Jan 3, 7am (Europe/Zurich)":  "2031-01-03 06:00:00",
		"You've hit your weekly limit · resets Jan 3, 2031 at 7:30pm (UTC)": "2031-01-03 19:30:00",
		"You've hit your limit · resets 3pm (No/Where)":                     "0001-01-01 00:00:00",
		"You've hit your limit · resets 33pm (UTC)":                         "0001-01-01 00:00:00",
		"API Error: Request rejected (429)":                                 "0001-01-01 00:00:00",
	} {
		failure := failureOf(host.Event{Detail: "rate_limit", Text: text}, now)
		if got := failure.Until.UTC().Format(time.DateTime); got != want || failure.Kind != mesh.LimitReached {
			t.Errorf("%q is %q until %s, want %s", text, failure.Kind, got, want)
		}
	}
}
