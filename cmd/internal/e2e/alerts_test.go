//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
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

func TestAlertsStopAtTenAMinuteAmongAllProcesses(t *testing.T) {
	e := notifying(t, recordAlerts)
	var senders sync.WaitGroup
	for i := range 14 {
		senders.Go(func() { e.Try("send", "human", fmt.Sprint(i)) })
	}
	senders.Wait()
	wantEqual(t, "the alerts", len(alertsSoFar(e)), 10)
	wantEqual(t, "the person's mail", e.JSON("agents").Agent("human").Unread, 14)
	expectTexts(t, e.Run("check"), "the last minute had 10")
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
		expectTexts(t, e.With("EARSHOT_NOTIFY").Run("check"), "was lost", says)
		wantEqual(t, "files with the text", filesThatHold(e, "hunter2"), []string{e.Log("human"), e.Log("script")})
	}
	wantEqual(t, "the person's mail", e.JSON("agents").Agent("human").Unread, 4)
	expectTexts(t, e.With("EARSHOT_NOTIFY=nowhere").Run("check"), "nowhere cannot be run")

	// This one also shows that a program which writes to the person does not call itself.
	e.StandIn("notify", "earshot send human again")
	e.Run("send", "human", "mended")
	alertsSoFar(e)
	wantEqual(t, "the person's mail", e.JSON("agents").Agent("human").Unread, 6)
	if checkup := e.Run("check"); strings.Contains(checkup, "lost") {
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

func TestAlertsProgramsInTheDocsKeepTheMessageAsText(t *testing.T) {
	e := notifying(t, "")
	for _, tool := range []string{"jq", "curl"} {
		path, err := exec.LookPath(tool)
		if err != nil {
			t.Skip("needs " + tool)
		}
		testenv.Must(t, os.Symlink(path, filepath.Join(e.Bin, tool)))
	}
	got := filepath.Join(e.Home, "got")
	e.StandIn("id", "echo 1000")
	e.StandIn("notify-send", `printf '%s|' "$@" >got`)
	e.StandIn("osascript", `shift 6; printf '%s|' "$@" >got`)
	ntfy := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_ = os.WriteFile(got, body, 0o600)
	}))
	defer ntfy.Close()

	const text = "@file $(touch hit) `touch hit` \"<b>\\n\n-x"
	want := []string{
		"--|earshot|ann: @file $(touch hit) `touch hit` &quot;&lt;b&gt;\\\\n\n-x|",
		"ann: " + text + "|",
		"ann: " + text,
	}
	programs := regexp.MustCompile("#!/bin/sh\n(.*)\n```").FindAllStringSubmatch(contentOf("../../../docs/alerts.md"), -1)
	wantEqual(t, "the number of programs", len(programs), len(want))
	for i, program := range programs {
		script := regexp.MustCompile(`https://\S+`).ReplaceAllString(program[1], ntfy.URL)
		e.StandIn("notify", script)
		e.Run("send", "--as", "ann", "human", text)
		alertsSoFar(e)
		testenv.EventuallyValue(t, script+" has shown "+want[i], func() string { return contentOf(got) }, func(shown string) bool { return shown == want[i] })
	}
}
