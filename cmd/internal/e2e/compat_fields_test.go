package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"earshot/cmd/internal/testenv"
	"earshot/mesh"
)

func startSet(e *testenv.Env, set string) *testenv.Client {
	return e.Connect(testenv.Peer{}, e.Command("mcp", "--tools", set))
}

type hardlineSent struct {
	MessageID string    `json:"message_id"`
	CreatedAt time.Time `json:"created_at"`
	Warning   string
	Delivery  *struct {
		OK    bool
		Error string
	}
}

func TestCompatHardlineSendHasTheOriginalsFields(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	e.StandIn("hermes", "echo done")
	c := startSet(e, "hardline")
	send := func(from, to string, deliver bool) hardlineSent {
		return callInto[hardlineSent](t, c, "send", testenv.Args{"from_agent": from, "to_agent": to, "message": "hi", "deliver": deliver})
	}

	plain := send("claude", "codex", false)
	stored := e.JSON("history", "--id", plain.MessageID).History[0]
	if !plain.CreatedAt.Equal(stored.Time) || plain.Delivery != nil || plain.Warning != "" {
		t.Errorf("a plain send returned %+v", plain)
	}
	if started := send("claude", "hermes", true).Delivery; started == nil || !started.OK {
		t.Fatalf("the delivery to hermes is %+v", started)
	}
	testenv.Eventually(t, "the run has answered", func() bool { return e.JSON("agents").Agent("claude").Unread == 1 })
	if missing := send("claude", "codex", true).Delivery; missing == nil || missing.OK || !strings.Contains(missing.Error, "PATH") {
		t.Errorf("the delivery to a CLI that is not installed is %+v", missing)
	}

	for typo, meant := range map[string]string{"cdoex": "codex", "Claud": "claude", "hermess": "hermes", "ann, kodex": "codex"} {
		sent := send("claude", typo, false)
		expectTexts(t, sent.Warning, fmt.Sprintf("if you meant %q", meant))
		wantEqual(t, "the stored address", e.JSON("history", "--id", sent.MessageID).History[0].To, typo)
	}
	expectTexts(t, send("clade", "codex", false).Warning, `"clade"`)
	wantEqual(t, "the warning for another name", send("claude", "reviewer", false).Warning, "")
}

type hardlinePage struct {
	NextAfter  string `json:"next_after"`
	NextBefore string `json:"next_before"`
	Messages   []struct {
		MessageID string          `json:"message_id"`
		CreatedAt time.Time       `json:"created_at"`
		AckedAt   json.RawMessage `json:"acked_at"`
	}
}

func TestCompatHardlineSaysWhenAMessageWasAcked(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	c := startSet(e, "hardline")
	id := e.JSON("send", "codex,hermes", "hi").ID
	ackedAt := func(tool, agent string) string {
		return string(callInto[hardlinePage](t, c, tool, testenv.Args{"agent": agent, "unread_only": false}).Messages[0].AckedAt)
	}
	wantEqual(t, "while unread", ackedAt("inbox", "codex"), "null")

	before := time.Now().Truncate(time.Millisecond)
	e.Run("ack", "--as", "codex", id)
	var at time.Time
	testenv.Must(t, json.Unmarshal([]byte(ackedAt("inbox", "codex")), &at))
	if at.Before(before) || at.After(time.Now()) {
		t.Errorf("it was acked at %v, not soon after %v", at, before)
	}
	wantEqual(t, "the other's copy, and the whole", ackedAt("inbox", "hermes")+ackedAt("history", ""), "nullnull")
	c.Call("ack", testenv.Args{"message_id": id})
	wantEqual(t, "once all have read it", ackedAt("history", ""), ackedAt("inbox", "hermes"))
}

func TestCompatHardlinePagesThroughAllMail(t *testing.T) {
	t.Parallel()
	c := startSet(testenv.New(t), "hardline")
	var sent []string
	for range 60 {
		args := testenv.Args{"from_agent": "claude", "to_agent": "codex", "message": strings.Repeat("x", 400)}
		sent = append(sent, callOld(t, c, "send", args).MessageID)
	}
	c.Call("ack", testenv.Args{"message_id": sent[0]})
	allPages := func(tool string) (ids []string) {
		args := testenv.Args{"agent": "codex", "unread_only": false}
		for {
			page := callInto[hardlinePage](t, c, tool, args)
			for _, message := range page.Messages {
				ids = append(ids, message.MessageID)
			}
			if page.NextAfter == "" && page.NextBefore == "" {
				return ids
			}
			args["after"] = page.NextAfter
			args["before"] = page.NextBefore
		}
	}
	wantEqual(t, "the inbox", allPages("inbox"), sent)
	slices.Reverse(sent)
	wantEqual(t, "the history", allPages("history"), sent)
}

type earshotMCPResult struct {
	You      string
	Online   []struct{ Name, About string }
	To       []string
	Dir      string
	Queued   map[string]int
	Messages []struct{ At, Time time.Time }
}

func startAsEarshotMCP(t *testing.T, e *testenv.Env, args ...string) *testenv.Client {
	link := filepath.Join(t.TempDir(), "earshot-mcp")
	testenv.Must(t, os.Symlink(testenv.Binary, link))
	return e.Connect(testenv.Peer{}, e.Program(link, args...))
}

func TestCompatEarshotMCPHasTheOriginalsFields(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	ann := startAsEarshotMCP(t, e)
	bob := startAsEarshotMCP(t, e, "mcp")
	e.Run("register", "away")

	first := callInto[earshotMCPResult](t, ann, "join", testenv.Args{"name": "Ann", "about": "draws"})
	if first.You != "ann" || first.Online == nil || len(first.Online) > 0 {
		t.Errorf("the first join returned %+v", first)
	}
	for _, tool := range []string{"join", "agents"} {
		result := callInto[earshotMCPResult](t, bob, tool, testenv.Args{"name": "bob"})
		wantEqual(t, tool, fmt.Sprintf("%s %v", result.You, result.Online), "bob [{ann draws}]")
	}
	sent := callInto[earshotMCPResult](t, ann, "send", testenv.Args{"to": "*", "text": "hello"})
	wantEqual(t, "to", sent.To, []string{"away", "bob"})

	health := callInto[earshotMCPResult](t, ann, "health", nil)
	wantEqual(t, "health", []any{health.You, health.Dir, health.Queued}, []any{"ann", e.Dir, map[string]int{"away": 1, "bob": 1}})
	message := callInto[earshotMCPResult](t, bob, "messages", nil).Messages[0]
	if message.At.IsZero() || !message.At.Equal(message.Time) {
		t.Errorf("the message has %+v", message)
	}
	if standard := bob.Call("join", testenv.Args{"name": "bob"}); standard.Name != "bob" || len(standard.Agents) != 3 {
		t.Errorf("join lost its own fields: %s", standard.Text)
	}
}

func TestCompatEarshotMCPStaysWithinTheCap(t *testing.T) { // which the client checks on every result
	t.Parallel()
	e := testenv.New(t)
	m, err := mesh.Open(e.Dir, mesh.Options{})
	testenv.Must(t, err)
	defer m.Close()
	for i := range 50 {
		session := m.NewSession(mesh.Identity{})
		defer session.Close()
		testenv.Must(t, session.Join(mesh.Request{Name: fmt.Sprint(strings.Repeat("long-name-", 12), i), About: strings.Repeat("é", 200)}))
	}
	zed := startAsEarshotMCP(t, e)
	zed.Call("join", testenv.Args{"name": "zed"})
	e.Run("send", "zed", strings.Repeat("rides if it can ", 100))
	zed.Send("*", "hello")
	for _, tool := range []string{"agents", "health"} {
		if result := zed.Call(tool, nil); result.Omitted == 0 {
			t.Errorf("%s left nobody out: %s", tool, result.Text)
		}
	}
}

func TestCompatPingTakesSenderAndType(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	args := testenv.Args{"summary": "orders page now", "sender": "Backend (Cursor)", "type": "api updated"}
	for from, c := range map[string]*testenv.Client{"backend-cursor": startSet(e, "change-ping"), "ann": e.Agent("ann")} {
		c.Call("emit_change_ping", args)
		ping := e.JSON("pings").Pings[0]
		wantEqual(t, "the ping", []string{ping.From, ping.Tag, ping.Summary}, []string{from, "API_UPDATED", "orders page now"})
	}
	nameless := startSet(e, "earshot")
	nameless.Call("emit_change_ping", testenv.Args{"summary": "moved", "sender": "web_app", "type": "DB", "tag": "SCHEMA"})
	ping := e.JSON("pings").Pings[0]
	wantEqual(t, "the ping", []string{ping.From, ping.Tag}, []string{"web_app", "SCHEMA"})
}

func TestCompatARunningEarshotMCPIsNoticed(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	e.Agent("ann")
	file := filepath.Join(e.Dir, "agents", "old-timer.json")
	putFile(t, file, `{"name":"old-timer","about":"","owner":"0b0e6f0e-5d1c-4c59-9a55-0c3d7c1f8a11","since":"2026-01-01T00:00:00.000Z"}`)
	outputAfterBeat := func(beat time.Time, args ...string) string {
		testenv.Must(t, os.Chtimes(file, beat, beat))
		outcome := e.Try(args...)
		return outcome.Stdout + outcome.Stderr
	}
	for _, args := range [][]string{{"check"}, {"check", "--json"}, {"setup", "cursor", "--dry-run"}} {
		expectTexts(t, outputAfterBeat(time.Now(), args...), "earshot-mcp is running here, as old-timer.", "stop it")
		if output := outputAfterBeat(time.Now().Add(-time.Minute), args...); strings.Contains(output, "earshot-mcp") {
			t.Errorf("%v takes a file that was left behind for a server: %s", args, output)
		}
	}
}

func TestCompatVariablesReachTheRunsThatASetStarts(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	old := e.With("EARSHOT_DIR", "HARDLINE_DB="+e.Root+"/mail.db", "HARDLINE_HERMES_CMD="+e.StandIn("my-hermes", `echo "in $EARSHOT_DIR"`))
	c := startSet(old, "hardline")
	want := "in " + e.Root + "/mail.db.d"
	wantEqual(t, "the reply", callOld(t, c, "ask_hermes", testenv.Args{"prompt": "where?"}).Reply, want)
	callInto[json.RawMessage](t, c, "send", testenv.Args{"from_agent": "claude", "to_agent": "hermes", "message": "where?", "deliver": true})
	testenv.Eventually(t, "the run has answered", func() bool {
		return strings.Contains(c.Call("inbox", testenv.Args{"agent": "claude"}).Text, want)
	})
}
