//go:build linux

package e2e

import (
	"strings"
	"testing"

	"earshot/cmd/internal/testenv"
)

// The waits that take minutes are in the package leaving.
func TestARequestFallsDueWithNobodyRunning(t *testing.T) {
	e := notifying(t, recordAlerts)
	e.Run("send", "--as", "human", "bob", "no request")
	wantEqual(t, "keepers before any request", len(e.Keepers()), 0)

	job := e.JSON("send", "--as", "human", "--due", "0.5", "bob", "job")
	testenv.Eventually(t, "the person is called", func() bool { return len(alertsSoFar(e)) == 1 })
	expectTexts(t, alertsSoFar(e)[0].Text, "bob has not answered, and the answer was due at")
	open := e.JSON("requests").Requests
	if len(open) != 1 || open[0].ID != job.ID || !open[0].Overdue || open[0].Due.Sub(open[0].Time).Seconds() != 1 {
		t.Errorf("the open requests are %+v", open)
	}
	expectTexts(t, e.Run("requests"), "unread · overdue", "! bob is offline")
	wantEqual(t, "keepers", len(e.Keepers()), 1)
}

func TestTheKeeperHoldsNoFileOfAScript(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	// The substitution ends only when nobody has its pipe open any more.
	script := e.Program("/bin/sh", "-c", `sent=$(earshot send bob job --due 1h 7>&1) && echo done >finished`)
	testenv.Must(t, script.Start())
	testenv.Eventually(t, "the script ends", func() bool { return contentOf(e.Home+"/finished") != "" })
	testenv.Must(t, script.Wait())
	wantEqual(t, "a keeper runs", len(e.Keepers()) > 0, true)
}

func TestDueIsRefusedWhereItCannotHold(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	lead := e.Agent("lead")
	for _, due := range []float64{7 * 24 * 3600, 1e300} {
		lead.Refused("send", testenv.Args{"to": "bob", "text": "job", "due": due}, "a week")
	}
	lead.Refused("send", testenv.Args{"to": "bob", "text": "job", "due": 60, "quiet": true}, "cannot be quiet")
	if outcome := e.Try("send", "bob", "job", "--due", "tomorrow"); outcome.Code != 2 || !strings.Contains(outcome.Stderr, "such as 30m") {
		t.Errorf("got %+v", outcome)
	}
}
