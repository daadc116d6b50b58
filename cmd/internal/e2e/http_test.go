//go:build unix

package e2e

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"earshot/cmd/internal/testenv"
	"earshot/mesh"
	"earshot/mesh/view"
)

// overEachTransport runs a test once for each way to reach the tools over HTTP.
func overEachTransport(t *testing.T, test func(e *testenv.Env, server *testenv.Server, transport string)) {
	t.Parallel()
	for _, transport := range testenv.Transports {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			e := testenv.New(t)
			test(e, e.Serve(), transport)
		})
	}
}

// openHTTP sends a request by hand. Headers come as "Name: value".
func openHTTP(ctx context.Context, method, url, body string, headers ...string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	for _, header := range append([]string{"Content-Type: application/json", "Accept: application/json, text/event-stream"}, headers...) {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	request.Host = request.Header.Get("Host")
	request.Close = true
	return http.DefaultClient.Do(request)
}

type httpAnswer struct {
	code   int
	header http.Header
	body   string
}

func askHTTP(t testing.TB, method, url, body string, headers ...string) httpAnswer {
	t.Helper()
	response, err := openHTTP(t.Context(), method, url, body, headers...)
	testenv.Must(t, err)
	defer response.Body.Close()
	var text []byte
	if method != http.MethodGet || response.Header.Get("Content-Type") != "text/event-stream" {
		text, err = io.ReadAll(response.Body)
		testenv.Must(t, err)
	}
	return httpAnswer{code: response.StatusCode, header: response.Header, body: string(text)}
}

const initializeBody = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"byhand","version":"1"}}}`

// callByHand starts a tool call, and returns a function that drops its connection without a word.
func callByHand(t testing.TB, server *testenv.Server, transport, name, tool, arguments string) (drop func()) {
	ctx, drop := context.WithCancel(t.Context())
	url := server.URL("/mcp", "name="+name)
	meta := ""
	headers := []string{}
	switch transport {
	case testenv.Stateless:
		meta = `,"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}`
		headers = []string{"Mcp-Protocol-Version: 2026-07-28", "Mcp-Method: tools/call", "Mcp-Name: " + tool}
	case testenv.Initialize:
		headers = []string{"Mcp-Session-Id: " + askHTTP(t, "POST", url, initializeBody).header.Get("Mcp-Session-Id")}
	case testenv.SSE:
		stream, err := openHTTP(ctx, "GET", server.URL("/sse", "name="+name), "") //nolint:bodyclose // drop closes it
		testenv.Must(t, err)
		var endpoint string
		_, err = fmt.Fscanf(stream.Body, "event: endpoint\ndata: %s\n", &endpoint)
		testenv.Must(t, err)
		url = "http://" + server.Addr + endpoint
		wantEqual(t, "a post without the token", askHTTP(t, "POST", url, initializeBody).code, http.StatusAccepted)
	}
	go func() {
		body := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s%s}}`, tool, arguments, meta)
		if response, err := openHTTP(ctx, "POST", url, body, headers...); err == nil {
			<-ctx.Done()
			response.Body.Close()
		}
	}()
	return drop
}

func TestHTTPAgentsMixWithStdioOnes(t *testing.T) {
	overEachTransport(t, func(e *testenv.Env, server *testenv.Server, transport string) {
		ann := e.Agent("ann")
		bob := server.Dial(transport, "name= Bob", "project=shop")
		listed := e.JSON("agents").Agent("bob")
		wantEqual(e.T, "bob", []any{listed.Online, listed.CLI, listed.Groups}, []any{true, "tester", []string{"shop"}})

		waited := make(chan testenv.Result)
		go func() {
			result, _ := bob.Try(e.T.Context(), "messages", testenv.Args{"wait": 60})
			waited <- result
		}()
		awaitWaiting(e, "bob")
		question := ann.Begin("send", testenv.Args{"to": "bob", "text": "准备好了吗?\r\n", "wait": 60})
		mail := <-waited
		wantEqual(e.T, "bob's mail", mail.Texts(), []string{"准备好了吗?\r\n"})
		wantEqual(e.T, "bob's mail again", bob.Call("messages", nil).Texts(), []string{})
		wantEqual(e.T, "unread", e.JSON("agents").Agent("bob").Unread, 0)
		bob.Call("send", testenv.Args{"to": "ann", "text": "yes", "reply_to": mail.Messages[0].ID})
		wantEqual(e.T, "the answer", question.Result().Texts(), []string{"yes"})

		ann.Send("bob", "rides")
		wantEqual(e.T, "riding mail", bob.Call("agents", nil).Texts(), []string{"rides"})
		longest := strings.Repeat("x", mesh.MaxText)
		id := bob.Call("send", testenv.Args{"to": "ann", "text": longest}).ID
		wantEqual(e.T, "the longest text is whole", e.JSON("history", "--id", id).History[0].Text == longest, true)

		tools, err := bob.ListTools(e.T.Context(), nil)
		testenv.Must(e.T, err)
		for _, tool := range tools.Tools {
			wantEqual(e.T, "ask is offered", tool.Name == "ask", false)
		}
		if _, err := bob.Try(e.T.Context(), "ask", testenv.Args{"cli": "claude", "prompt": "hi"}); err == nil {
			e.T.Fatal("ask can be called")
		}
	})
}

func TestHTTPDroppedConnectionLeavesMailUnread(t *testing.T) {
	overEachTransport(t, func(e *testenv.Env, server *testenv.Server, transport string) {
		// Quiet mail does not end a wait for an answer, so the call has it in hand when the drop ends the wait.
		ann := e.Agent("ann")
		drop := callByHand(e.T, server, transport, "bob", "send", `{"to":"ann","text":"?","wait":200}`)
		awaitWaiting(e, "bob")
		e.Run("send", "bob", "keep me", "--quiet")
		drop()
		untilAgent(e, "bob", "done waiting", func(a view.Agent) bool { return !a.Waiting })
		heir := ann.Call("join", testenv.Args{"name": "bob", "force": true})
		wantEqual(e.T, "the mail", heir.Texts(), []string{"keep me"})
	})
}

func TestHTTPCancelledCallLeavesMailUnread(t *testing.T) {
	overEachTransport(t, func(e *testenv.Env, server *testenv.Server, transport string) {
		e.Agent("ann")
		bob := server.Dial(transport, "name=bob")
		ctx, cancel := context.WithCancel(e.T.Context())
		go func() { _, _ = bob.Try(ctx, "send", testenv.Args{"to": "ann", "text": "?", "wait": 200}) }()
		awaitWaiting(e, "bob")
		e.Run("send", "bob", "keep me", "--quiet")
		cancel()
		untilAgent(e, "bob", "done waiting", func(a view.Agent) bool { return !a.Waiting })
		wantEqual(e.T, "the mail", bob.Call("messages", nil).Texts(), []string{"keep me"})
	})
}

func TestHTTPParallelCallsGetAMessageOnce(t *testing.T) {
	overEachTransport(t, func(e *testenv.Env, server *testenv.Server, transport string) {
		ann := e.Agent("ann")
		bob := server.Dial(transport, "name=bob")
		var sent, got []string
		for i := range 10 {
			sent = append(sent, fmt.Sprint(i))
			ann.Send("bob", sent[i])
		}
		results := make(chan testenv.Result)
		for range 12 {
			go func() {
				result, _ := bob.Try(e.T.Context(), "messages", testenv.Args{"limit": 1})
				results <- result
			}()
		}
		for range 12 {
			got = append(got, (<-results).Texts()...)
		}
		// Leaving at once must not get ahead of the marks.
		bob.Close()
		slices.Sort(got)
		wantEqual(e.T, "the mail", got, sent)
		untilAgent(e, "bob", "through its mail", func(a view.Agent) bool { return a.Unread == 0 })
	})
}

func TestHTTPNames(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	server := e.Serve()
	offline := func(a view.Agent) bool { return a.Name != "" && !a.Online }

	for _, transport := range []string{testenv.Initialize, testenv.SSE} {
		first := server.Dial(transport, "name=bob")
		second := server.Dial(transport, "name=bob")
		wantEqual(t, "names", []string{first.Call("agents", nil).You, second.Call("agents", nil).You}, []string{"bob", "bob-2"})
		nameless := server.Dial(transport)
		wantEqual(t, "a nameless client", nameless.Call("agents", nil).You, "")
		nameless.Refused("join", testenv.Args{"name": "bob"}, "held")
		nameless.Call("join", testenv.Args{"name": "cy"})
		for name, client := range map[string]*testenv.Remote{"bob": first, "bob-2": second, "cy": nameless} {
			client.Close()
			untilAgent(e, name, "offline", offline)
		}
	}

	stateless := server.Dial(testenv.Stateless, "name=dee")
	wantEqual(t, "the protocol", stateless.InitializeResult().ProtocolVersion, testenv.Stateless)
	stateless.Call("join", testenv.Args{"name": "Dee", "about": "draws"})
	stateless.Refused("join", testenv.Args{"name": "eve"}, "name=eve")
	wantEqual(t, "another connection", server.Dial(testenv.Stateless, "name=dee").Call("agents", nil).Agent("dee").About, "draws")
	server.Dial(testenv.Stateless).Refused("messages", nil, "name=")

	for _, url := range []string{server.URL("/mcp", "name=human"), server.URL("/mcp", "name=../x")} {
		wantEqual(t, url, askHTTP(t, "POST", url, initializeBody).code, http.StatusBadRequest)
	}
	wantEqual(t, "a bad name", askHTTP(t, "GET", server.URL("/sse", "name=a/b"), "").code, http.StatusBadRequest)
	wantEqual(t, "an unknown session", askHTTP(t, "POST", server.URL("/mcp"), initializeBody, "Mcp-Session-Id: gone").code, http.StatusNotFound)
}

func TestHTTPSessionThatHangsUpGivesUpItsName(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	server := e.Serve()
	url := server.URL("/mcp", "name=bob")
	session := "Mcp-Session-Id: " + askHTTP(t, "POST", url, initializeBody).header.Get("Mcp-Session-Id")
	hangUp := func() {
		wantEqual(t, "the stream", askHTTP(t, "GET", url, "", session).code, http.StatusOK)
		untilAgent(e, "bob", "offline", func(a view.Agent) bool { return !a.Online })
	}
	fetch := func() string {
		return askHTTP(t, "POST", url, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"messages"}}`, session).body
	}

	hangUp()
	e.Run("send", "bob", "while you were out")
	expectTexts(t, fetch(), "while you were out")

	hangUp()
	successor := e.Agent("bob")
	e.Run("send", "bob", "for the successor")
	expectTexts(t, fetch(), "isError", "held by", "bob-2")
	wantEqual(t, "the successor's mail", successor.Call("messages", nil).Texts(), []string{"for the successor"})
}

func TestHTTPClientTakesNothingFromTheServersProcess(t *testing.T) {
	t.Parallel()
	e, _ := claudeInbox(t, testenv.New(t).With("EARSHOT_NAME=server"))
	putFile(t, filepath.Join(e.Home, ".git", "HEAD"), "")
	server := e.Serve()
	askHTTP(t, "POST", server.URL("/mcp", "name=bob"), strings.Replace(initializeBody, "byhand", "claude-code", 1))
	bob := e.JSON("agents").Agent("bob")
	wantEqual(t, "bob", []any{bob.Online, bob.CLI, bob.Wake, bob.Cwd, bob.Groups}, []any{true, "claude", "none", "", []string{}})
	wantEqual(t, "a nameless client", server.Dial(testenv.SSE).Call("agents", nil).You, "")
}

func TestPanesOfHTTPAgents(t *testing.T) {
	w := newPaneWorld(t)
	server := w.Serve()
	server.Dial(testenv.Stateless, "name=bob").Call("emit_change_ping", testenv.Args{"summary": "orders moved"})
	askHTTP(t, "POST", server.URL("/api/send"), `{"to":"bob","text":"from the page"}`)
	w.pane("bob").shows("from the page")
	w.pane("changes").shows("orders moved")
}

var guardedRoutes = []string{
	"GET /", "GET /page.js", "GET /page.css", "POST /mcp", "GET /mcp", "DELETE /mcp", "GET /sse", "POST /sse", "POST /api/feed", "POST /api/messages",
	"POST /api/pings", "POST /api/message", "POST /api/unread", "POST /api/send", "POST /api/ping", "POST /api/pause", "GET /unknown",
	"POST /api/requests", "POST /api/gone", "POST /api/jobs", "POST /api/withdraw", "POST /api/dismiss", "POST /api/newer", "POST /api/projects", "POST /api/ack",
}

func TestHTTPGuards(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	server := e.Serve("--allow-host", "desk.example")
	open := e.Serve("--no-token")
	const body = `{"to":"bob","text":"sneaked in","summary":"sneaked in","paused":true}`
	cookie, _, _ := strings.Cut(askHTTP(t, "GET", server.URL("/"), "").header.Get("Set-Cookie"), ";")
	wantEqual(t, "the cookie holds the token", strings.Contains(cookie, server.Token), false)

	for _, route := range guardedRoutes {
		method, path, _ := strings.Cut(route, " ")
		bare := "http://" + server.Addr + path
		wantEqual(t, route+" without a token", askHTTP(t, method, bare, body).code, http.StatusUnauthorized)
		wantEqual(t, route+" with a wrong one", askHTTP(t, method, bare+"?token=x"+server.Token, body).code, http.StatusUnauthorized)
		wantEqual(t, route+" with a wrong bearer", askHTTP(t, method, bare, body, "Authorization: Bearer x").code, http.StatusUnauthorized)
		isFile := path == "/" || strings.HasPrefix(path, "/page.")
		wantEqual(t, route+" is shut to the cookie", askHTTP(t, method, bare, body, "Cookie: "+cookie).code == http.StatusUnauthorized, !isFile)
	}
	for _, route := range append(guardedRoutes, "GET /health") {
		method, path, _ := strings.Cut(route, " ")
		for _, foreign := range []string{
			"Host: evil.example", "Host: localhost.evil.example", "Host: 192.0.2.1", "Origin: http://evil.example", "Origin: null",
			"Origin: http://127.0.0.1:1", "Sec-Fetch-Site: cross-site",
		} {
			for _, s := range []*testenv.Server{server, open} {
				wantEqual(t, route+" with "+foreign, askHTTP(t, method, s.URL(path, "sessionid=x"), body, foreign).code, http.StatusForbidden)
			}
		}
	}
	wantEqual(t, "what got in", []any{len(e.JSON("history").History), len(e.JSON("pings").Pings)}, []any{0, 0})
	wantEqual(t, "a guessed SSE session", askHTTP(t, "POST", "http://"+server.Addr+"/sse?sessionid=x", body).code, http.StatusNotFound)

	bearer := "Authorization: bearer  " + server.Token
	for _, own := range []string{bearer, "Origin: http://" + server.Addr, "Host: LOCALHOST:1", "Host: [::1]", "Host: desk.example"} {
		wantEqual(t, own, askHTTP(t, "POST", "http://"+server.Addr+"/mcp", initializeBody, bearer, own).code, http.StatusOK)
	}
	wantEqual(t, "health", askHTTP(t, "GET", "http://"+server.Addr+"/health", "").code, http.StatusOK)
	open.Dial(testenv.SSE).Call("agents", nil)
}

func TestHTTPLimits(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	server := e.Serve()
	firstLine := func(request string) string {
		conn, err := net.Dial("tcp", server.Addr)
		testenv.Must(t, err)
		defer conn.Close()
		fmt.Fprintf(conn, "%s\r\nHost: localhost\r\nAuthorization: Bearer %s\r\n\r\n", request, server.Token)
		line, _ := bufio.NewReader(conn).ReadString('\n')
		return line
	}
	for _, path := range []string{"/mcp", "/api/send"} {
		// The refusal comes before any of the body.
		expectTexts(t, firstLine("POST "+path+" HTTP/1.1\r\nContent-Length: 9000000"), "413")
		for _, junk := range []string{"", "{", "[]", "\x00"} {
			wantEqual(t, path+" with junk", askHTTP(t, "POST", server.URL(path), junk).code, http.StatusBadRequest)
		}
	}
	wantEqual(t, "long headers", askHTTP(t, "GET", server.URL("/health"), "", "Padding: "+strings.Repeat("x", 80<<10)).code, http.StatusRequestHeaderFieldsTooLarge)
	wantEqual(t, "a BOM and CRLF", askHTTP(t, "POST", server.URL("/mcp"), "\ufeff"+initializeBody+"\r\n").code, http.StatusOK)
	wantEqual(t, "a path for a name", askHTTP(t, "POST", server.URL("/api/unread"), `{"1":["../x"]}`).code, http.StatusBadRequest)

	var idle []net.Conn
	for range 512 {
		conn, err := net.Dial("tcp", server.Addr)
		testenv.Must(t, err)
		idle = append(idle, conn)
	}
	testenv.Eventually(t, "one more is refused", func() bool {
		conn, err := net.Dial("tcp", server.Addr)
		testenv.Must(t, err)
		idle = append(idle, conn)
		return strings.Contains(firstLine("GET /health HTTP/1.1"), "503")
	})
	for _, conn := range idle {
		conn.Close()
	}
	testenv.Eventually(t, "there is room again", func() bool { return strings.Contains(firstLine("GET /health HTTP/1.1"), "200") })
}

func TestServeStartsAndEnds(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	for _, args := range [][]string{{"--no-token", "--addr", "0.0.0.0:0"}, {"--no-token", "--addr", ":0"}, {"--addr", "3333"}, {"--addr", "127.0.0.1:99999"}} {
		outcome := e.Try(append([]string{"serve"}, args...)...)
		wantEqual(t, fmt.Sprint(args), outcome.Code, 2)
		expectTexts(t, outcome.Stderr, "127.0.0.1")
	}

	server := e.Serve()
	file := filepath.Join(e.Dir, "token")
	info, err := os.Stat(file)
	testenv.Must(t, err)
	wantEqual(t, "the token file", []any{info.Mode().Perm(), contentOf(file)}, []any{os.FileMode(0o600), server.Token + "\n"})
	taken := e.Try("serve", "--addr", server.Addr)
	wantEqual(t, "a taken port", []any{taken.Code, taken.Stdout}, []any{1, ""})
	expectTexts(t, taken.Stderr, "in use", "--addr")

	ended := make(chan struct{})
	for i, transport := range testenv.Transports {
		name := fmt.Sprint("bob", i)
		bob := server.Dial(transport, "name="+name)
		go func() {
			_, _ = bob.Try(t.Context(), "messages", testenv.Args{"wait": 200})
			ended <- struct{}{}
		}()
		awaitWaiting(e, name)
	}
	wantEqual(t, "the exit code", server.Stop(syscall.SIGTERM), 0)
	for i := range testenv.Transports {
		<-ended
		expectTexts(t, contentOf(filepath.Join(e.Dir, "agents", fmt.Sprint("bob", i, ".json"))), `"left":true`)
	}

	putFile(t, file, "\ufeffmy+own/token\r\n")
	again := e.Serve()
	wantEqual(t, "a token saved by an editor", again.Token, "my+own/token")
	again.Dial(testenv.Stateless).Call("agents", nil)
}

// pageItems returns what the page's API answers.
func pageItems(t testing.TB, server *testenv.Server, path, view string) (step struct {
	Cursor string
	Items  []struct{ ID, From, Tag, Text, Project string }
}) {
	t.Helper()
	testenv.Must(t, json.Unmarshal([]byte(askHTTP(t, "POST", server.URL(path), view).body), &step))
	return step
}

func TestPingsAreTheSameEverywhere(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	e.Home = filepath.Join(e.Home, "shop")
	putFile(t, filepath.Join(e.Home, ".git", "HEAD"), "")
	type caller interface {
		Call(string, testenv.Args) testenv.Result
	}
	var server *testenv.Server
	var stdio *testenv.Client
	start := func() []caller {
		server = e.Serve()
		stdio = e.Agent("ann")
		callers := []caller{stdio}
		for _, transport := range testenv.Transports {
			callers = append(callers, server.Dial(transport, "project=shop"))
		}
		return callers
	}

	callers := start()
	const summary = "[api updated] GET /orders now pages with cursor"
	ids := []string{e.JSON("ping", summary).ID}
	for _, c := range callers {
		ids = append(ids, c.Call("emit_change_ping", testenv.Args{"summary": summary}).ID)
	}
	var fromPage testenv.Result
	testenv.Must(t, json.Unmarshal([]byte(askHTTP(t, "POST", server.URL("/api/ping"), `{"project":"shop","text":"`+summary+`"}`).body), &fromPage))
	ids = append(ids, fromPage.ID)
	slices.Reverse(ids)
	server.Dial(testenv.Stateless, "project=blog").Call("emit_change_ping", testenv.Args{"summary": "elsewhere"})
	wantEqual(t, "new pings", stdio.Call("agents", nil).NewPings, 5)
	wantEqual(t, "the roster, which pinging does not join", len(e.JSON("agents").Agents), 1)

	pings := e.JSON("pings").Pings
	wantEqual(t, "the count", len(pings), len(ids))
	for i, from := range []string{"human", "tester", "tester", "tester", "ann", "script"} {
		wantEqual(t, "a ping", pings[i], mesh.Ping{ID: ids[i], Time: pings[i].Time, From: from, Tag: "API_UPDATED", Summary: "GET /orders now pages with cursor", Project: "shop"})
	}
	for range 2 {
		for _, c := range callers {
			wantEqual(t, "the tool's pings", c.Call("get_latest_pings", nil).Pings, pings)
			wantEqual(t, "pings since", c.Call("get_latest_pings", testenv.Args{"since": ids[2]}).Pings, pings[:2])
			wantEqual(t, "all projects", len(c.Call("get_latest_pings", testenv.Args{"all_projects": true}).Pings), len(pings)+1)
		}
		wantEqual(t, "the command's pings", e.JSON("pings").Pings, pings)
		shown := pageItems(t, server, "/api/pings", `{"project":"shop"}`).Items
		wantEqual(t, "the page's count", len(shown), len(pings))
		for i, it := range shown {
			wantEqual(t, "the page's ping", mesh.Ping{ID: it.ID, Time: pings[i].Time, From: it.From, Tag: it.Tag, Summary: it.Text, Project: it.Project}, pings[i])
		}
		server.Stop(os.Kill)
		stdio.Kill()
		callers = start()
	}
}

func TestStalledBrowserSlowsNobody(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	server := e.Serve()
	ann := e.Agent("ann")
	cursor := pageItems(t, server, "/api/feed", "{}").Cursor
	// The answers are more than a socket's buffers hold, so the server's write blocks.
	body := fmt.Sprintf(`{"id":%q}`, ann.Send("bob", strings.Repeat("x", mesh.MaxText)).ID)
	stalled, err := net.Dial("tcp", server.Addr)
	testenv.Must(t, err)
	defer stalled.Close()
	for range 20 {
		fmt.Fprintf(stalled, "POST /api/message?token=%s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s", server.Token, len(body), body)
	}
	status, _ := bufio.NewReader(stalled).ReadString('\n')
	expectTexts(t, status, "200")
	wantEqual(t, "an agent's mail", len(server.Dial(testenv.Initialize, "name=bob").Call("messages", nil).Messages), 1)
	wantEqual(t, "another browser's news", len(pageItems(t, server, "/api/feed", `{"cursor":"`+cursor+`"}`).Items), 1)
}
