package codex

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"earshot/cmd/internal/host"
	"earshot/mesh"
)

func TestAFailedTurnHasItsKindAndItsReset(t *testing.T) {
	now := time.Date(2030, 12, 30, 9, 5, 0, 0, time.UTC)
	limitUntil := func(day, hour, minute int) mesh.Failure {
		return mesh.Failure{Kind: mesh.LimitReached, Until: time.Date(2030, 12, day, hour, minute, 0, 0, time.UTC)}
	}
	for written, want := range map[string]mesh.Failure{
		`{"codexErrorInfo":"usageLimitExceeded","message":"… or try again at 11:46 AM."}`:           limitUntil(30, 11, 46),
		`{"codexErrorInfo":"usageLimitExceeded","message":"… Try again at Jan 2nd, 2031 9:05 PM."}`: limitUntil(33, 21, 5),
		`{"codexErrorInfo":"usageLimitExceeded","message":"… Try again later."}`:                    {Kind: mesh.LimitReached},
		`{"codexErrorInfo":{"responseTooManyFailedAttempts":{"httpStatusCode":429}}}`:               {Kind: mesh.LimitReached},
		`{"codexErrorInfo":{"httpConnectionFailed":{"httpStatusCode":null}}}`:                       {Kind: mesh.ServerFailed},
		`{"codexErrorInfo":"contextWindowExceeded"}`:                                                {Kind: mesh.ContextFull},
		`{"codexErrorInfo":"other","message":"Try again at 11:46 AM."}`:                             {},
		`null`: {},
	} {
		var e turnError
		if err := json.Unmarshal([]byte(written), &e); err != nil || e.failure(now) != want {
			t.Errorf("%s is %v (%v), want %v", written, e.failure(now), err, want)
		}
	}
	for screen, want := range map[string]mesh.Failure{
		"› Fix it\n\n■ You've hit your usage limit. Try again at\n12:01 PM.\n\n› ":      limitUntil(30, 12, 1),
		"■ You've hit your usage limit.\n\n› Go on\n\n■ Oops\n\n› hit your usage limit": {},
	} {
		if got := failureOnScreen(host.Screen{Lines: strings.Split(screen, "\n")}, now); got != want {
			t.Errorf("%q is %v, want %v", screen, got, want)
		}
	}
}
