//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"earshot/cmd/internal/testenv"
	"earshot/mesh"
	"earshot/mesh/view"
)

// These tests hold what a model needs to be told, so as not to guess.

func TestAResultThatOnlyCountsMailSaysThatMailWaits(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	worker := newHookedWorker(t, e)
	const hint = `"hint":"Unread mail waits: call messages`
	wantEqual(t, "a hint without mail", strings.Contains(worker.Call("get_latest_pings", nil).Text, hint), false)
	e.Run("send", "worker", "stop that job")
	for _, tool := range []string{"get_latest_pings", "agents", "history", "health"} {
		expectTexts(t, worker.Call(tool, nil).Text, `"remaining":1`, hint)
	}
	fetched := worker.Call("messages", nil)
	wantTexts(t, fetched, "stop that job")
	wantEqual(t, "a hint beside the mail", strings.Contains(fetched.Text, hint), false)
}

func TestAFullResultHasRoomToSayThatMailWaits(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	worker := newHookedWorker(t, e)
	m, err := mesh.Open(e.Dir, mesh.Options{})
	testenv.Must(t, err)
	defer m.Close()
	for i := range 150 {
		_, err := m.Register(mesh.Project{}, mesh.Request{Name: fmt.Sprint("peer-", i)})
		testenv.Must(t, err)
	}
	long := e.JSON("send", "worker", strings.Repeat("stop ", 5000))
	e.Run("ping", "orders page now")
	for tool, args := range map[string]testenv.Args{"agents": nil, "health": nil, "history": {"id": long.ID}} {
		text := worker.Call(tool, args).Text
		expectTexts(t, text, "Unread mail waits", `"new_pings":1`)
		if len(text) < 10_500 || len(text) > 11_000 {
			t.Errorf("%s returned %d bytes, where a full result has up to 11,000", tool, len(text))
		}
	}
}

func TestTheInstructionsCoverMailThatRidesAndMailThatIsCounted(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	client := e.Connect(testenv.Peer{Protocol: testenv.Stateless}, e.Command("mcp"))
	var hello struct{ Instructions string }
	testenv.Must(t, json.Unmarshal(client.Request("server/discover", nil).Await().Result, &hello))
	expectTexts(t, hello.Instructions, "under messages: act on it", "remaining, call messages")
}

func TestASendToThePersonSaysWhetherTheyAreAlerted(t *testing.T) {
	t.Parallel()
	told := func(e *testenv.Env, quiet bool) string {
		ann := e.Agent("ann")
		defer ann.Close()
		return ann.Call("send", testenv.Args{"to": "human", "text": "may I?", "quiet": quiet}).Recipients[0].Why
	}
	e := testenv.New(t)
	expectTexts(t, told(e, false), "not alerted", "alerts are off")
	expectTexts(t, e.Run("send", "human", "may I?"), "not alerted")

	working := e.With("EARSHOT_NOTIFY=" + e.StandIn("notify", recordAlerts))
	expectTexts(t, told(working, true), "not alerted to quiet mail")
	expectTexts(t, told(working, false), "is being alerted")
	wantEqual(t, "the alerts", len(alertsSoFar(e)), 1)

	failing := e.With("EARSHOT_NOTIFY=" + e.StandIn("failing", "exit 1"))
	told(failing, false)
	alertsSoFar(e)
	expectTexts(t, told(failing, false), "late or not at all", "the last alert failed")
	expectTexts(t, told(e.With("EARSHOT_NOTIFY="+filepath.Join(e.Bin, "gone")), false), "not alerted", "does not work")
	alertsSoFar(e)
}

func TestWillWakeSaysWhenAWorkingAgentHears(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	worker := newHookedWorker(t, e)
	worker.hook("UserPromptSubmit", "build it")
	testenv.Eventually(t, "it works", func() bool { return e.JSON("agents").Agent("worker").Activity == mesh.Working })
	told := e.Agent("ann").Send("worker", "one more thing").Recipients[0]
	wantEqual(t, "the status", told.Status, mesh.WillWake)
	expectTexts(t, told.Why, "during that turn or right after it")
}

// The description of get_latest_pings promises this, to spare a model the call.
func TestAResultHasNewPingsExactlyWhenThereAreNewOnes(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	worker := newHookedWorker(t, e)
	expect := func(count int) {
		t.Helper()
		for _, tool := range []string{"messages", "agents", "history", "health"} {
			wantEqual(t, "new_pings of "+tool, worker.Call(tool, nil).NewPings, count)
		}
		wantEqual(t, "new_pings of send", worker.Send("human", "working").NewPings, count)
	}
	expect(0)
	e.Run("ping", "orders page now")
	expect(1)
	worker.Call("get_latest_pings", nil)
	expect(0)
}

func TestTheRosterDoesNotRepeatTheCallersPlace(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	joinIn := func(folder, name string) *testenv.Client {
		server := e.Command("mcp", "--name", name)
		server.Dir = filepath.Join(e.Home, folder)
		putFile(t, filepath.Join(e.Home, "shop/.git/HEAD"), "ref: refs/heads/main\n")
		testenv.Must(t, os.MkdirAll(server.Dir, 0o700))
		client := e.Connect(testenv.Peer{}, server)
		client.Call("messages", nil)
		return client
	}
	ann := joinIn("shop", "ann")
	joinIn("shop", "bob")
	joinIn("shop/web", "cy")
	place := func(agent view.Agent) []string {
		return []string{strings.TrimPrefix(agent.Cwd, e.Home), agent.Project, agent.Branch}
	}
	for _, roster := range []testenv.Result{ann.Call("agents", nil), ann.Call("health", nil), ann.Call("join", testenv.Args{"name": "ann"})} {
		wantEqual(t, "ann's place", place(roster.Agent("ann")), []string{"/shop", "shop", "main"})
		wantEqual(t, "bob's place", place(roster.Agent("bob")), []string{".", "", ""})
		wantEqual(t, "cy's place", place(roster.Agent("cy")), []string{"/shop/web", "shop", "main"})
	}
	wantEqual(t, "bob's place for a script", place(e.JSON("agents").Agent("bob")), []string{"/shop", "shop", "main"})
}
