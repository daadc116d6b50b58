package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"earshot/cmd/internal/testenv"
)

// An oldResult has the fields of the replaced tools' results.
type oldResult struct {
	OK        bool
	MessageID string `json:"message_id"`
	Reply     string
	Messages  []struct {
		MessageID          string `json:"message_id"`
		Sender, From, Body string
		NextOffset         int `json:"next_offset"`
	}
}

// callInto calls a tool, which must succeed, and decodes a result that need not have the standard tools' fields.
func callInto[Result any](t *testing.T, c *testenv.Client, tool string, args testenv.Args) Result {
	t.Helper()
	response := c.Begin(tool, args).Await()
	var wire struct {
		Content []struct{ Text string }
		IsError bool
	}
	testenv.Must(t, json.Unmarshal(response.Result, &wire))
	if wire.IsError || len(wire.Content[0].Text) > 11_000 {
		t.Fatalf("%s failed, or is over 11,000 bytes: %s", tool, wire.Content[0].Text)
	}
	var result Result
	testenv.Must(t, json.Unmarshal([]byte(wire.Content[0].Text), &result))
	return result
}

func callOld(t *testing.T, c *testenv.Client, tool string, args testenv.Args) oldResult {
	t.Helper()
	return callInto[oldResult](t, c, tool, args)
}

func (r oldResult) wantLines(t *testing.T, want ...string) {
	t.Helper()
	var got []string
	for _, message := range r.Messages {
		got = append(got, message.Sender+message.From+": "+message.Body)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("got %.60q, want %.60q", got, want)
	}
}

func wantTools(t *testing.T, c *testenv.Client, want string) {
	t.Helper()
	var list struct{ Tools []struct{ Name string } }
	testenv.Must(t, json.Unmarshal(c.Request("tools/list", nil).Await().Result, &list))
	var names []string
	for _, tool := range list.Tools {
		names = append(names, tool.Name)
	}
	if got := strings.Join(names, " "); got != want {
		t.Fatalf("the tools are %s", got)
	}
}

func TestCompatEarshotMCP(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	old := filepath.Join(e.Bin, "earshot-mcp")
	testenv.Must(t, os.Symlink(testenv.Binary, old))
	ann := e.Connect(testenv.Peer{}, e.Program(old))
	bob := e.Connect(testenv.Peer{Name: "claude-code"}, e.Program(old, "--channel"))
	ann.Call("join", testenv.Args{"name": "ann"})
	bob.Call("join", testenv.Args{"name": "bob"})
	ann.Send("bob", "hello")
	if bell := <-bob.Others; bell.Method != "notifications/claude/channel" {
		t.Errorf("bob was sent %+v", bell)
	}
	wantTexts(t, bob.Call("messages", nil), "hello")
	if !ann.Call("agents", nil).Agent("bob").Online || !ann.Call("health", nil).Writable {
		t.Error("agents or health is wrong")
	}
	if check := e.Finish(e.Program(old, "--check")); check.Code != 0 || !strings.Contains(check.Stdout, "2 of 2 online") {
		t.Errorf("--check gave %+v", check)
	}
}

func TestCompatHardline(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	old := e.With("EARSHOT_DIR", "HARDLINE_DB="+e.Root+"/mail.db", "HARDLINE_HERMES_CMD="+e.StandIn("my-hermes", "echo hermes says; cat"),
		"HARDLINE_CODEX_CMD=/overruled", "EARSHOT_CODEX_CMD="+e.StandIn("my-codex", "echo codex says"),
		"HARDLINE_CLAUDE_CMD="+e.StandIn("my-claude", `echo '{"result":"claude says"}'`))
	c := old.Connect(testenv.Peer{}, old.Command("mcp", "--tools", "hardline"))
	wantTools(t, c, "ack ask_claude ask_codex ask_hermes history inbox send")
	send := func(from, to, text string) string {
		return callOld(t, c, "send", testenv.Args{"from_agent": from, "to_agent": to, "message": text}).MessageID
	}
	callOld(t, c, "inbox", testenv.Args{"agent": "codex"}).wantLines(t)
	callOld(t, c, "history", testenv.Args{"agent": "codex"}).wantLines(t)
	first := send("claude", "codex", "one")
	send("hermes", "codex", "two")
	send("codex", "codx", "no typo guard")
	for range 2 {
		callOld(t, c, "inbox", testenv.Args{"agent": "codex"}).wantLines(t, "claude: one", "hermes: two")
	}
	for range 2 {
		if !callOld(t, c, "ack", testenv.Args{"message_id": first}).OK {
			t.Error("ack is not ok")
		}
	}
	c.Refused("ack", testenv.Args{"message_id": 7}, "no message")
	callOld(t, c, "inbox", testenv.Args{"agent": "codex"}).wantLines(t, "hermes: two")
	callOld(t, c, "inbox", testenv.Args{"agent": "codex", "unread_only": false}).wantLines(t, "claude: one", "hermes: two")
	callOld(t, c, "history", testenv.Args{"agent": "codex", "limit": 2}).wantLines(t, "codex: no typo guard", "hermes: two")
	for _, cli := range []string{"claude", "codex", "hermes"} {
		if got := callOld(t, c, "ask_"+cli, testenv.Args{"prompt": "hi"}); !got.OK || !strings.HasPrefix(got.Reply, cli+" says") {
			t.Errorf("ask_%s returned %+v", cli, got)
		}
	}

	delivered := callInto[json.RawMessage](t, c, "send", testenv.Args{"from_agent": "dee", "to_agent": "hermes,codx", "message": "wake up", "deliver": true})
	if !strings.Contains(string(delivered), "not_started") {
		t.Errorf("it does not say why codx was not started: %s", delivered)
	}
	testenv.Eventually(t, "the run's answer is mail", func() bool {
		return strings.Contains(c.Call("inbox", testenv.Args{"agent": "dee"}).Text, "wake up")
	})

	long := strings.Repeat("long \"text\" ", 2000)
	id := send("claude", "reader", long)
	part := callOld(t, c, "inbox", testenv.Args{"agent": "reader"}).Messages[0]
	got := part.Body
	for part.NextOffset > 0 {
		part = callOld(t, c, "history", testenv.Args{"id": id, "offset": part.NextOffset}).Messages[0]
		got += part.Body
	}
	if got != long {
		t.Errorf("the parts add up to %d bytes", len(got))
	}
	if _, err := os.Stat(e.Root + "/mail.db.d/logs/codex.jsonl"); err != nil || len(old.JSON("agents").Agents) > 0 {
		t.Errorf("HARDLINE_DB must choose the folder, and only for its set: %v", err)
	}
}

func TestCompatOracleTmux(t *testing.T) {
	t.Parallel()
	e := testenv.New(t).WithTmux()
	old := e.With("EARSHOT_DIR", "ORACLE_TMUX_MCP_DIR="+e.Dir, "ORACLE_TMUX_WATCH_SCRIPT="+e.StandIn("watcher", `echo "watching $1"; exec tail -f "$2"`))
	c := old.Connect(testenv.Peer{}, old.Command("mcp", "--tools", "oracle-tmux"))
	wantTools(t, c, "tmux_attach_info tmux_broadcast tmux_history tmux_list_agents tmux_register_agent tmux_send")
	c.Call("tmux_register_agent", testenv.Args{"name": "Ann"})
	c.Call("tmux_send", testenv.Args{"from": "ann", "to": "anna", "body": "hello"})
	if all := c.Call("tmux_broadcast", testenv.Args{"from": "lead", "body": "to all"}); len(all.Recipients) != 2 {
		t.Errorf("the broadcast returned %s", all.Text)
	}
	callOld(t, c, "tmux_history", testenv.Args{"agent": "anna"}).wantLines(t, "ann: hello", "lead: to all")
	callOld(t, c, "tmux_history", testenv.Args{"agent": "ann", "limit": 1}).wantLines(t, "lead: to all")
	if roster := c.Call("tmux_list_agents", nil); len(roster.Agents) != 3 {
		t.Errorf("the agents are %s", roster.Text)
	}
	if attach := c.Call("tmux_attach_info", testenv.Args{"agent": "anna"}); !strings.Contains(attach.Command, "anna") {
		t.Errorf("the command is %q", attach.Command)
	}
	testenv.Eventually(t, "the unknown agent has a pane in the session oracle", func() bool {
		return slices.ContainsFunc(strings.Fields(e.Tmux("list-panes", "-s", "-t", "=oracle:", "-F", "#{pane_id}").Stdout), func(pane string) bool {
			shown := e.Tmux("capture-pane", "-p", "-J", "-S", "-", "-t", pane).Stdout
			return strings.Contains(shown, "watching anna") && strings.Contains(shown, "to all")
		})
	})
}

func TestCompatSetsTalkToEachOther(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	start := func(set string) *testenv.Client { return e.Connect(testenv.Peer{}, e.Command("mcp", "--tools", set)) }
	ann := e.Agent("ann")
	hardline := start("hardline")
	oracle := start("Oracle-Tmux")
	pinger := start("change-ping")
	hardline.Call("send", testenv.Args{"from_agent": "hal", "to_agent": "ann,ora", "message": "from hardline"})
	shared := oracle.Call("tmux_send", testenv.Args{"from": "ora", "to": "ann,hal", "body": "from oracle"})
	hardline.Call("ack", testenv.Args{"message_id": shared.ID}) // which must not take it from the live ann
	wantTexts(t, ann.Send("hal,ora", "from earshot"), "from hardline", "from oracle")
	callOld(t, hardline, "inbox", testenv.Args{"agent": "hal"}).wantLines(t, "ann: from earshot")
	callOld(t, oracle, "tmux_history", testenv.Args{"agent": "ora"}).wantLines(t, "hal: from hardline", "ora: from oracle", "ann: from earshot")

	wantTools(t, pinger, "emit_change_ping get_latest_pings")
	id := pinger.Call("emit_change_ping", testenv.Args{"summary": "[DB] moved"}).ID
	for _, c := range []*testenv.Client{pinger, ann} {
		if latest := c.Call("get_latest_pings", nil); latest.Pings[0].ID != id {
			t.Errorf("got %s", latest.Text)
		}
	}
	if bad := e.Try("mcp", "--tools", "other"); bad.Code != 2 || !strings.Contains(bad.Stderr, "oracle-tmux") {
		t.Errorf("an unknown set gave %+v", bad)
	}
}

func TestCompatChangePing(t *testing.T) {
	t.Parallel()
	old := testenv.New(t).With("HOST=localhost", "PORT=0")
	server := old.ServeAsGiven("--no-token", "--tools", "change-ping")
	if !strings.HasPrefix(server.Addr, "localhost:") || strings.HasSuffix(server.Addr, ":3333") {
		t.Fatalf("it listens on %s", server.Addr)
	}
	id := server.Dial(testenv.SSE).Call("emit_change_ping", testenv.Args{"summary": "[API_UPDATED] orders page now"}).ID
	for _, transport := range testenv.Transports {
		remote := server.Dial(transport)
		listed, err := remote.ListTools(t.Context(), nil)
		testenv.Must(t, err)
		if latest := remote.Call("get_latest_pings", testenv.Args{"limit": 5}); latest.Pings[0].ID != id || len(listed.Tools) != 2 {
			t.Errorf("over %s, %d tools and %s", transport, len(listed.Tools), latest.Text)
		}
	}
}

func TestCompatStartsNoProgramOverHTTP(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	remote := e.Serve("--tools", "hardline").Dial(testenv.Initialize)
	_, noSuchTool := remote.Try(t.Context(), "ask_codex", testenv.Args{"prompt": "hi"})
	sent, _ := remote.Try(t.Context(), "send", testenv.Args{"from_agent": "ann", "to_agent": "codex", "message": "hi", "deliver": true})
	if noSuchTool == nil || !sent.IsError || len(e.JSON("history").History) > 0 {
		t.Errorf("ask gave %v, and deliver %s", noSuchTool, sent.Text)
	}
}
