package e2e

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"earshot/cmd/internal/testenv"
	"earshot/mesh"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func TestBothProtocolVersionsExchangeMail(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	older := e.Connect(testenv.Peer{}, e.Command("mcp"))
	stateless := e.Connect(testenv.Peer{Protocol: testenv.Stateless}, e.Command("mcp"))
	if nobody := e.JSON("agents"); len(nobody.Agents) > 0 {
		t.Fatalf("a server that was only started has joined: %s", nobody.Text)
	}
	older.Call("join", testenv.Args{"name": "Ann"})
	if joined := stateless.Call("join", testenv.Args{"name": "bob", "about": "draws"}); joined.Name != "bob" || !joined.Agent("ann").Online {
		t.Fatalf("join returned %s", joined.Text)
	}

	listening := stateless.Begin("messages", testenv.Args{"wait": 100})
	awaitWaiting(e, "bob")
	asking := older.Begin("send", testenv.Args{"to": "bob", "text": "draw a logo", "wait": 100})
	job := listening.Result()
	wantTexts(t, job, "draw a logo")
	reply := stateless.Call("send", testenv.Args{"to": "ann", "text": "here it is", "reply_to": job.Messages[0].ID})
	answered := asking.Result()
	wantTexts(t, answered, "here it is")
	if answered.Recipients[0].Status != mesh.WillWake || !slices.Equal(answered.Replies, []string{reply.ID}) || strings.Contains(answered.Text, "draw a logo") {
		t.Errorf("send returned %s", answered.Text)
	}
	past := older.Call("history", nil)
	if len(past.History) != 2 || past.History[0].Thread != answered.ID || strings.Contains(past.Text, "unread_by") {
		t.Errorf("history returned %s", past.Text)
	}
}

func TestTheSDKsOwnClientWorks(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "Go Client"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: e.Command("mcp")}, nil)
	testenv.Must(t, err)
	defer session.Close()
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "send", Arguments: testenv.Args{"to": "bob", "text": "hello"}})
	testenv.Must(t, err)
	if result.IsError || session.InitializeResult().ProtocolVersion != testenv.Stateless {
		t.Fatalf("got %+v under %s", result.Content[0], session.InitializeResult().ProtocolVersion)
	}
	if mail := e.JSON("messages", "--as", "bob"); len(mail.Messages) != 1 || mail.Messages[0].From != "go-client" {
		t.Errorf("bob got %s", mail.Text)
	}
}

func TestCodexAndChannelsAreSteeredToInitialize(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	for _, c := range []*testenv.Client{
		e.Start(testenv.Peer{Protocol: testenv.Stateless, Name: "codex-mcp-client"}, e.Command("mcp")),
		e.Start(testenv.Peer{Protocol: testenv.Stateless}, e.Command("mcp", "--channel")),
	} {
		if response := c.Request("server/discover", nil).Await(); response.Error == nil || response.Error.Code != -32601 {
			t.Errorf("%s got %s", c.Name, response.Result)
		}
	}
}

func TestToolsList(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	const golden = "testdata/tools.json"
	stateless := e.Connect(testenv.Peer{Protocol: testenv.Stateless}, e.Command("mcp"))
	if size := len(stateless.Request("tools/list", nil).Await().Result); size > 5500 {
		t.Errorf("tools/list is %d bytes", size)
	}
	var hello struct{ Instructions string }
	testenv.Must(t, json.Unmarshal(stateless.Request("server/discover", nil).Await().Result, &hello))
	if first, _, _ := strings.Cut(hello.Instructions, "\n"); first == "" || len(first) > 250 {
		t.Errorf("the first line of the instructions is %d bytes", len(first))
	}

	var listed bytes.Buffer
	testenv.Must(t, json.Indent(&listed, e.Agent("ann").Request("tools/list", nil).Await().Result, "", "  "))
	listed.WriteByte('\n')
	if *update {
		testenv.Must(t, os.WriteFile(golden, listed.Bytes(), 0o600))
	}
	if want, _ := os.ReadFile(golden); !bytes.Equal(listed.Bytes(), want) {
		t.Errorf("tools/list changed: run this test with -update and review the diff of %s", golden)
	}
}

func TestMailWaitsAcrossRestartsAndArrivesOnceInOrder(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	ann := e.Agent("ann")
	var want []string
	var sends []testenv.Pending
	for i := range 30 { // pipelined, as a client's parallel calls are
		want = append(want, fmt.Sprint("job ", i))
		sends = append(sends, ann.Begin("send", testenv.Args{"to": "bob", "text": want[i]}))
	}
	for _, send := range sends {
		if result := send.Result(); result.Recipients[0].Status != mesh.NeverJoined {
			t.Fatalf("send returned %s", result.Text)
		}
	}
	ann.Kill()

	for taken := 0; taken < len(want); taken += 10 {
		bob := e.Agent("bob")
		result := bob.Call("messages", testenv.Args{"limit": 10})
		wantTexts(t, result, want[taken:taken+10]...)
		if result.Remaining != 20-taken {
			t.Fatalf("%d remain", result.Remaining)
		}
		bob.Call("messages", testenv.Args{"peek": true}) // which the last mark precedes
		bob.Kill()
	}
	wantTexts(t, e.Agent("bob").Call("messages", nil))
}

func TestMailRidesOnSuccessfulResults(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	ann := e.Agent("ann")
	bob := e.Agent("bob")
	ann.Send("bob", "one")
	bob.Refused("send", testenv.Args{"to": "ann", "text": " "}, "empty")
	wantTexts(t, bob.Call("agents", nil), "one")
	ann.Send("bob", "two")
	wantTexts(t, bob.Send("ann", "crossing"), "two")
	if quiet := bob.Call("history", nil); strings.Contains(quiet.Text, `"messages"`) || strings.Contains(quiet.Text, "remaining") {
		t.Errorf("an empty mailbox costs context: %s", quiet.Text)
	}
}

func TestTwoServersWithOneNameEachGetTheirOwnMail(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	first := e.Agent("bob")
	second := e.With("EARSHOT_NAME=Bob").Connect(testenv.Peer{}, e.With("EARSHOT_NAME=Bob").Command("mcp"))
	e.Run("send", "bob", "for the first")
	e.Run("send", "bob-2", "for the second")
	wantTexts(t, second.Call("messages", nil), "for the second")
	wantTexts(t, first.Call("messages", nil), "for the first")

	second.Refused("join", testenv.Args{"name": "bob"}, fmt.Sprint("pid ", first.Cmd.Process.Pid), "force")
	second.Call("join", testenv.Args{"name": "bob", "force": "true"})
	first.Refused("agents", nil, `no longer "bob"`)
	testenv.Must(t, second.Cmd.Process.Signal(syscall.SIGINT))
	<-second.Exited()
	if e.JSON("agents").Agent("bob").Online {
		t.Error("bob is online after a clean exit")
	}
}

func TestCompetingCallsGetAMessageOnce(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	ann := e.Agent("ann")
	bob := e.Agent("bob")
	calls := []testenv.Pending{bob.Begin("messages", testenv.Args{"wait": 100}), bob.Begin("messages", testenv.Args{"wait": 100})}
	awaitWaiting(e, "bob")
	sending := ann.Begin("send", testenv.Args{"to": "bob", "text": "only once"})
	calls = append(calls, bob.Begin("messages", nil), bob.Begin("agents", nil))
	sending.Result()
	testenv.Eventually(t, "the message is read", func() bool { return e.JSON("agents").Agent("bob").Unread == 0 })
	bob.Stdin.Close() // which ends the waits that lost
	var got []string
	for _, call := range calls {
		got = append(got, call.Result().Texts()...)
	}
	if !slices.Equal(got, []string{"only once"}) {
		t.Errorf("the calls got %q", got)
	}
}

func TestCancellingLosesNothing(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	ann := e.Agent("ann")
	bob := e.Agent("bob")
	asking := ann.Begin("send", testenv.Args{"to": "bob", "text": "well?", "wait": 100})
	awaitWaiting(e, "ann")
	asking.Cancel()
	ann.Request("ping", nil).Await()
	wantTexts(t, bob.Send("ann", "late answer"), "well?")

	var fetched testenv.Pending
	testenv.Eventually(t, "the answer comes as ordinary mail", func() bool {
		fetched = ann.Begin("messages", nil)
		return slices.Equal(fetched.Result().Texts(), []string{"late answer"})
	})
	fetched.Cancel() // too late, as OpenCode does
	wantTexts(t, ann.Call("messages", nil))
	ann.Close()
	if response, answered := asking.Answer(); answered {
		t.Errorf("the cancelled call was answered: %s", response.Result)
	}
}

func TestMailStaysUnreadIfItCannotBeWritten(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	e.Run("send", "bob", "precious")
	const fetch = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"messages","_meta":` +
		`{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}}`
	for _, args := range [][]string{{"mcp", "--name", "bob"}, {"messages", "--as", "bob"}} {
		reader, closedPipe, err := os.Pipe()
		testenv.Must(t, err)
		reader.Close()
		outputs := []*os.File{closedPipe}
		if full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0); err == nil {
			outputs = append(outputs, full)
		}
		for _, stdout := range outputs {
			cmd := e.Command(args...)
			cmd.Stdin = strings.NewReader(fetch)
			cmd.Stdout = stdout
			_ = cmd.Run()
			if args[0] == "messages" && cmd.ProcessState.ExitCode() != 1 {
				t.Errorf("%v to %s: %v", args, stdout.Name(), cmd.ProcessState)
			}
			stdout.Close()
		}
	}
	if closed := e.Finish(e.Program("/bin/sh", "-c", "earshot messages --as bob >&-")); closed.Code != 1 {
		t.Errorf("with a closed stdout: %+v", closed)
	}
	// The same request, with no newline and no wait for the answer, gets it.
	piped := e.Command("mcp", "--name", "bob")
	piped.Stdin = strings.NewReader(fetch)
	if out := e.Finish(piped); !strings.Contains(out.Stdout, "precious") || out.Code != 0 {
		t.Errorf("got %+v", out)
	}
	wantTexts(t, e.JSON("messages", "--as", "bob"))
}

func TestABadLineGetsAnErrorAndTheServerLivesOn(t *testing.T) {
	t.Parallel()
	ann := testenv.New(t).Agent("ann")
	// Each line's answer is given as its id, if it has one, and its code.
	for line, want := range map[string]string{
		"hello":         " -32700",
		"\xff\x00{":     " -32700",
		`{"id":"x"} {}`: " -32700",
		`[1,2]`:         " -32600",
		`42`:            " -32600",
		`{"jsonrpc":"1.0","id":"old","method":"ping"}`:                                       `"old" -32600`,
		`{"jsonrpc":"2.0","id":"bare"}`:                                                      `"bare" -32600`,
		`{"jsonrpc":"2.0","id":"what","method":"dance"}`:                                     `"what" -32601`,
		`{"jsonrpc":"2.0","id":"none","method":"tools/call"}`:                                `"none" -32600`,
		`{"method":"ping","params":{"x":"` + strings.Repeat("x", 9<<20) + `"},"id":"large"}`: `"large" -32600`,
		"\n\ufeff " + `{"jsonrpc":"2.0","id":"tidy","method":"ping"} ` + "\r":                `"tidy" 0`,
	} {
		_, err := io.WriteString(ann.Stdin, line+"\n")
		testenv.Must(t, err)
		response := <-ann.Others
		code := 0
		if response.Error != nil {
			code = response.Error.Code
		}
		if got := fmt.Sprintf("%s %d", response.ID, code); got != want {
			t.Errorf("%.50q got %s, want %s", line, got, want)
		}
	}
	if unknown := ann.Begin("dance", nil).Await(); unknown.Error == nil {
		t.Errorf("an unknown tool returned %s", unknown.Result)
	}
	wantTexts(t, ann.Send("ann", "still here"), "still here")
}

func TestSloppyAndBadArguments(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	ann := e.Agent("ann")
	ann.Call("join", testenv.Args{"name": " @Ann ", "groups": "Red, blue", "about": nil, "wait_for_previous": true})
	sent := ann.Call("send", testenv.Args{"to": []string{"bob", "cy"}, "text": 42, "quiet": "true", "wait": nil, "reply_to": ""})
	bob := e.Agent("bob")
	peeked := bob.Call("messages", testenv.Args{"limit": "5", "peek": "True", "wait": "0"})
	wantTexts(t, peeked, "42")
	if !peeked.Messages[0].Quiet || len(sent.Recipients) != 2 {
		t.Errorf("got %s after %s", peeked.Text, sent.Text)
	}
	wantTexts(t, bob.Call("ack", testenv.Args{"ids": sent.ID}))
	if groups := bob.Call("agents", nil).Agent("ann").Groups; !slices.Equal(groups, []string{"blue", "red"}) {
		t.Errorf("the groups are %q", groups)
	}

	for _, bad := range []struct {
		tool    string
		args    testenv.Args
		mention string
	}{
		{"join", testenv.Args{"name": "../etc"}, "letters, digits"},
		{"join", testenv.Args{"name": "human"}, "reserved"},
		{"send", testenv.Args{"to": "bob"}, `"text" is missing`},
		{"send", testenv.Args{"to": "bbo", "text": "x"}, `did you mean "bob"`},
		{"send", testenv.Args{"to": "bob", "text": strings.Repeat("x", mesh.MaxText+1)}, "1 MiB"},
		{"send", testenv.Args{"to": "bob", "text": json.RawMessage("\"caf\xe9\"")}, "UTF-8"},
		{"send", testenv.Args{"to": "bob", "text": json.RawMessage(`"\ud800"`)}, "UTF-8"},
		{"messages", testenv.Args{"wait": "soon"}, "a number"},
		{"messages", testenv.Args{"limit": -1}, "zero or more"},
		{"ack", testenv.Args{"ids": []string{sent.ID}}, "never received"},
		{"history", testenv.Args{"id": "nope"}, "no message"},
		{"history", testenv.Args{"id": sent.ID, "offset": 3}, "next_offset"},
		{"history", testenv.Args{"before": "?"}, "next_before"},
		{"history", testenv.Args{"agent": "bbo"}, `"bob"`},
		{"attach_info", nil, "EARSHOT_TMUX"},
	} {
		ann.Refused(bad.tool, bad.args, bad.mention)
	}
	if past := ann.Call("history", nil); len(past.History) != 1 || ann.Call("health", nil).Name != "ann" {
		t.Errorf("a refusal changed something: %s", past.Text)
	}
}

func TestALongMessageIsPagedByteForByte(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	ann := e.Agent("ann")
	bob := e.Agent("bob")
	text := strings.Repeat("plain, \"quoted\", 日本語 🙂\r\n\x1b[31m\u202e\ufffd", 2200)
	ann.Send("bob", "short")
	ann.Send("bob", text)
	ann.Send("bob", "after")
	wantTexts(t, bob.Call("messages", nil), "short")
	cut := bob.Call("messages", nil)
	part := cut.Messages[0]
	if len(cut.Messages) != 1 || cut.Remaining != 1 || len(cut.Text) < 10_000 {
		t.Fatalf("got %d messages in %d bytes, with %d remaining", len(cut.Messages), len(cut.Text), cut.Remaining)
	}
	wantTexts(t, bob.Call("messages", nil), "after")
	got := part.Text
	for more := part.Cut; more.Truncated; {
		entry := bob.Call("history", testenv.Args{"id": part.ID, "offset": more.NextOffset}).History[0]
		got = got + entry.Text
		more = entry.Cut
	}
	if got != text {
		t.Errorf("the pages add up to %d bytes, not the %d sent", len(got), len(text))
	}
}

func TestResultsStayWithinTheCap(t *testing.T) { // which the client checks on every result
	t.Parallel()
	e := testenv.New(t)
	m, err := mesh.Open(e.Dir, mesh.Options{})
	testenv.Must(t, err)
	defer m.Close()
	const crowd = 120
	for i := range crowd {
		_, err := m.Register(mesh.Project{}, mesh.Request{Name: fmt.Sprint(strings.Repeat("long-name-", 8), i), About: strings.Repeat("é", 200)})
		testenv.Must(t, err)
	}
	zed := e.Agent("zed")
	for _, tool := range []string{"agents", "health"} {
		if roster := zed.Call(tool, nil); roster.Agents[0].Name != "zed" || len(roster.Agents)+roster.Omitted != crowd+1 {
			t.Errorf("%s lists %d from %s on, and omits %d", tool, len(roster.Agents), roster.Agents[0].Name, roster.Omitted)
		}
	}
	if sent := zed.Send("*", strings.Repeat("all ", 5000)); sent.Omitted == 0 || len(sent.Recipients)+sent.Omitted != crowd {
		t.Errorf("send lists %d and omits %d", len(sent.Recipients), sent.Omitted)
	}
	for i := range 12 {
		zed.Send("bob", fmt.Sprint(i, strings.Repeat(" filler", 400)))
	}
	seen := map[string]int{}
	for page := zed.Call("history", nil); ; page = zed.Call("history", testenv.Args{"before": page.NextBefore}) {
		for _, entry := range page.History {
			seen[entry.ID]++
		}
		if page.NextBefore == "" {
			break
		}
	}
	for id, times := range seen {
		if times != 1 || len(seen) != 13 {
			t.Fatalf("%s came %d times, among %d", id, times, len(seen))
		}
	}
}

func TestHealthNamesTheRemedy(t *testing.T) {
	t.Parallel()
	e := testenv.New(t).With("EARSHOT_TMUX") // panes on, and no tmux on the PATH
	ann := e.Agent("ann")
	wantTexts(t, ann.Send("ann", "works anyway"), "works anyway")
	if health := ann.Call("health", nil); !health.Writable || health.Wake != "none" || health.Delivery == "" || !strings.Contains(health.Tmux, "install") {
		t.Errorf("health returned %s", health.Text)
	}

	testenv.Must(t, os.WriteFile(e.Root+"/file", nil, 0o600))
	stuck := e.With("EARSHOT_DIR=" + e.Root + "/file/mesh").Agent("ann")
	stuck.Refused("send", testenv.Args{"to": "bob", "text": "x"}, "EARSHOT_DIR")
	if health := stuck.Call("health", nil); health.Writable || !strings.Contains(health.Problem, "EARSHOT_DIR") {
		t.Errorf("health returned %s", health.Text)
	}
}

func TestPingsAreCountedUntilSeen(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	ann := e.Agent("ann")
	nameless := e.Connect(testenv.Peer{Name: "Linter"}, e.Command("mcp"))
	nameless.Call("emit_change_ping", testenv.Args{"summary": "[API_UPDATED] GET /orders now pages with cursor"})
	if roster := ann.Call("agents", nil); roster.NewPings != 1 || len(roster.Agents) != 1 {
		t.Errorf("agents returned %s", roster.Text)
	}
	latest := ann.Call("get_latest_pings", nil)
	if ping := latest.Pings[0]; ping.From != "linter" || ping.Tag != "API_UPDATED" || ping.Summary != "GET /orders now pages with cursor" || latest.NewPings != 0 {
		t.Errorf("got %s", latest.Text)
	}
	ann.Kill()
	if again := e.Agent("ann").Call("agents", nil); again.NewPings != 0 {
		t.Errorf("after a restart: %s", again.Text)
	}
}
