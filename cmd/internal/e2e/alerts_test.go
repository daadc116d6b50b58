//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"earshot/cmd/internal/testenv"
	"earshot/mesh"
)

// notifying returns a world whose notify program is the given script.
func notifying(t *testing.T, script string) *testenv.Env {
	t.Parallel()
	e := testenv.New(t)
	return e.With("EARSHOT_NOTIFY=" + e.StandIn("notify", script))
}

// recordAlerts is a notify program. It fails if it is given an argument.
const recordAlerts = `[ $# = 0 ] && cat >"new.$$" && mv "new.$$" "alert.$$"`

// alertsSoFar waits until no alert is under way, and returns those that were recorded, by id.
func alertsSoFar(e *testenv.Env) (alerts []mesh.Alert) {
	testenv.Eventually(e.T, "no alert is under way", func() bool { return !e.Runs("notify-once") })
	files, _ := filepath.Glob(filepath.Join(e.Home, "alert.*"))
	for _, file := range files {
		var alert mesh.Alert
		testenv.Must(e.T, json.Unmarshal([]byte(contentOf(file)), &alert))
		alerts = append(alerts, alert)
	}
	slices.SortFunc(alerts, func(a, b mesh.Alert) int { return strings.Compare(a.ID, b.ID) })
	return alerts
}

func TestAlertsComeOnceForEachWayOfSending(t *testing.T) {
	e := notifying(t, recordAlerts)
	e.StandIn("hermes", "echo stood in")
	ann := e.Agent("ann")
	web := e.Serve().Dial(testenv.Initialize, "name=web")
	long := strings.Repeat("$(reboot) 好\n", 70_000)

	ann.Call("send", testenv.Args{"to": "human", "text": "progress", "quiet": true})
	ann.Send("web", "not for the person")
	want := []mesh.Alert{
		{Kind: "message", From: "ann", Text: long, ID: ann.Send("human, web", long).ID},
		{Kind: "message", From: "web", Text: "by HTTP", ID: web.Call("send", testenv.Args{"to": "human", "text": "by HTTP"}).ID},
		{Kind: "message", From: "script", Text: "by command", ID: e.JSON("send", "human", "by command").ID},
	}
	e.Run("send", "--as", "human", "--deliver", "--may-write", "hermes", "hello")
	got := testenv.EventuallyValue(t, "four alerts have come", func() []mesh.Alert { return alertsSoFar(e) },
		func(alerts []mesh.Alert) bool { return len(alerts) >= 4 })
	if len(got) != 4 || !slices.Equal(got[:3], want) || got[3].Text != "stood in" {
		t.Fatalf("the alerts are %.200v", got)
	}
	expectTexts(t, e.Run("check"), "alerts   go to "+e.Vars["EARSHOT_NOTIFY"])
}

// floodThenAsk has commands spend the minute's alerts, and then an agent ask a question and quit.
func floodThenAsk(t *testing.T, e *testenv.Env) (question string) {
	var senders sync.WaitGroup
	for i := range 14 {
		senders.Go(func() { e.Try("send", "human", fmt.Sprint("DONE ", i)) })
	}
	senders.Wait()
	testenv.Eventually(t, "ten alerts have come", func() bool { return len(alertsSoFar(e)) == 10 })
	ann := e.Agent("ann")
	defer ann.Close()
	asked := ann.Call("send", testenv.Args{"to": "human", "text": "May I drop the table?", "expect_reply": true})
	expectTexts(t, asked.Recipients[0].Why, "in about a minute")
	return asked.ID
}

func expectFoldedQuestion(t *testing.T, e *testenv.Env, question string) {
	got := testenv.EventuallyValue(t, "the question has called", func() []mesh.Alert { return alertsSoFar(e) }, func(alerts []mesh.Alert) bool { return len(alerts) > 10 })
	const text = "[earshot] 5 alerts in one. The most urgent: May I drop the table?"
	if want := (mesh.Alert{Kind: "message", From: "ann", Text: text, ID: question, ExpectReply: true, Count: 5}); len(got) != 11 || got[10] != want {
		t.Errorf("the alerts are %+v", got)
	}
}

func TestAQuestionBehindAFloodCallsWithNoAgentRunning(t *testing.T) {
	e := notifying(t, recordAlerts)
	question := floodThenAsk(t, e)
	expectTexts(t, e.Run("check"), "the last minute had 10")
	queue := filepath.Join(e.Dir, "alerts.json")
	putFile(t, queue, regexp.MustCompile(`"times":\[.*?\]`).ReplaceAllString(contentOf(queue), `"times":[]`)) // the minute is over
	expectFoldedQuestion(t, e, question)
}

func TestTheHostDeliversTheAlertsOfAContainerThatHasNoNotify(t *testing.T) {
	e := notifying(t, recordAlerts)
	box := e.With("EARSHOT_NOTIFY", "EARSHOT_TMUX=host")
	expectTexts(t, box.Run("send", "--as", "boxed", "--expect-reply", "human", "May I?"), "container's host")
	box.With("EARSHOT_NOTIFY=off").Run("send", "--as", "boxed", "human", "not this")
	e.Run("agents")
	testenv.Eventually(t, "the person is called", func() bool { return len(alertsSoFar(e)) > 0 })
	if alerts := alertsSoFar(e); len(alerts) != 1 || alerts[0].Text != "May I?" {
		t.Errorf("got %+v", alerts)
	}
}

func TestOneSettingSendsAlertsToNtfyAndAnotherLinksThem(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	got := make(chan string, 1)
	ntfy := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		got <- r.URL.Path + " " + r.Header.Get("Click") + " " + string(body)
	}))
	defer ntfy.Close()
	e.StandIn("cursor-agent", "")
	e.With("EARSHOT_NOTIFY="+ntfy.URL+"/topic", "EARSHOT_PAGE_URL=https://box.example/?token=secret").Run("setup")
	id := e.JSON("send", "--as", "ann", "human", "@file $(reboot)").ID
	testenv.Eventually(t, "the alert has come", func() bool { return len(got) > 0 })
	wantEqual(t, "the alert", <-got, "/topic https://box.example/#message="+id+" ann: @file $(reboot)")
	alertsSoFar(e)
}

func TestAlertsThatFailCostNoMessageAndShowInCheck(t *testing.T) {
	e := notifying(t, "cat >&2; exit 7")
	noShebang := filepath.Join(e.Bin, "crlf")
	testenv.Must(t, e.Program("/bin/sh", "-c", `printf '#!/bin/sh\r\n' >"$0"; chmod 700 "$0"`, noShebang).Run())
	for program, says := range map[string]string{
		e.Vars["EARSHOT_NOTIFY"]: "failed (exit status 7)",
		"~/missing":              e.Home + "/missing cannot be run",
		"notify --loud":          "without arguments",
		noShebang:                "without a carriage return",
	} {
		out := e.With("EARSHOT_NOTIFY="+program).Try("send", "human", "hunter2")
		if out.Code != 0 || out.Stderr != "" {
			t.Errorf("with %s: %+v", program, out)
		}
		alertsSoFar(e)
		expectTexts(t, e.With("EARSHOT_NOTIFY").Run("check"), "is tried again", says)
		wantEqual(t, "files with the text", filesThatHold(e, "hunter2"), []string{e.Log("human"), e.Log("script")})
	}
	wantEqual(t, "the person's mail", e.JSON("agents").Agent("human").Unread, 4)
	expectTexts(t, e.With("EARSHOT_NOTIFY=nowhere").Run("check"), "nowhere cannot be run")

	// This one also shows that a program which writes to the person does not call itself.
	e.StandIn("notify", "cat >>got; earshot send human again")
	e.Run("send", "human", "mended")
	alertsSoFar(e)
	wantEqual(t, "the person's mail", e.JSON("agents").Agent("human").Unread, 7)
	expectTexts(t, contentOf(filepath.Join(e.Home, "got")), `"mended"`, "4 alerts in one")
	if checkup := e.Run("check"); strings.Contains(checkup, "failed") {
		t.Error(checkup)
	}
}

func TestAlertsThatHangAreEndedAndHoldUpNoSend(t *testing.T) {
	e := notifying(t, `sleep 600 & echo $! >pid; wait`)
	e.Run("send", "human", "hello")
	pid := testenv.EventuallyValue(t, "the program has started",
		func() string { return contentOf(filepath.Join(e.Home, "pid")) }, func(pid string) bool { return pid != "" })
	wantEqual(t, "running after the send has returned", isRunning(e, pid), true)
	alertsSoFar(e)
	testenv.Eventually(t, "its child has ended", func() bool { return !isRunning(e, pid) })
	expectTexts(t, e.Run("check"), "was ended after 10 s")
}

func TestNoCommandShowsThePasswordOfNotify(t *testing.T) {
	t.Parallel()
	e := testenv.New(t).With("EARSHOT_NOTIFY=http://me:secret@127.0.0.1:9/topic")
	e.StandIn("claude", "exit 1")
	shown := e.Run("check") + e.Run("check", "--json") + e.Run("setup", "--dry-run", "--json") + e.Run("setup") + e.Run("setup", "--remove")
	const hidden = "http://me:xxxxx@127.0.0.1:9/topic"
	expectTexts(t, shown, "go to "+hidden, "saved notify = "+hidden, "removed notify = "+hidden)
	wantEqual(t, "the password is shown", strings.Contains(shown, "secret"), false)
}
