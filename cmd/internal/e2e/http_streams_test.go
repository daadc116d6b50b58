//go:build unix

package e2e

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"

	"earshot/cmd/internal/testenv"
	"earshot/mesh/view"
)

func waitBody(id int) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"messages","arguments":{"wait":200}}}`, id)
}

func TestHTTPSSEClientThatHangsUpWithWaitsOpenIsFreed(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	server := e.Serve()
	stream, err := openHTTP(t.Context(), "GET", server.URL("/sse", "name=bob"), "")
	testenv.Must(t, err)
	defer stream.Body.Close()
	events := bufio.NewReader(stream.Body)
	var endpoint string
	_, err = fmt.Fscanf(events, "event: endpoint\ndata: %s\n", &endpoint)
	testenv.Must(t, err)

	// Calls begin in order, so the answer to the last shows that the waits are open.
	const last = `{"jsonrpc":"2.0","id":"last","method":"tools/call","params":{"name":"agents"}}`
	for _, body := range []string{initializeBody, waitBody(1), waitBody(2), waitBody(3), last} {
		wantEqual(t, "a post", askHTTP(t, "POST", "http://"+server.Addr+endpoint, body).code, http.StatusAccepted)
	}
	for answers := 0; answers < 2; {
		line, err := events.ReadString('\n')
		testenv.Must(t, err)
		if line == "event: message\n" {
			answers++
		}
	}
	stream.Body.Close()
	untilAgent(e, "bob", "offline", func(a view.Agent) bool { return !a.Online })
	wantEqual(t, "the next client's name", server.Dial(testenv.SSE, "name=bob").Call("agents", nil).You, "bob")
}

func TestHTTPWaitWithoutProgressIsNotSilent(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	url := e.Serve().URL("/mcp", "name=bob")
	session := "Mcp-Session-Id: " + askHTTP(t, "POST", url, initializeBody).header.Get("Mcp-Session-Id")
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	response, err := openHTTP(ctx, "POST", url, waitBody(1), session)
	testenv.Must(t, err)
	defer response.Body.Close()
	wantEqual(t, "the content type", response.Header.Get("Content-Type"), "text/event-stream")

	e.Run("send", "bob", "at last")
	body, err := io.ReadAll(response.Body)
	testenv.Must(t, err)
	expectTexts(t, string(body), ": ok\n\n", "at last")
	untilAgent(e, "bob", "through its mail", func(a view.Agent) bool { return a.Unread == 0 })
}

func TestHTTPRequestWithoutASessionIsRefused(t *testing.T) {
	t.Parallel()
	url := testenv.New(t).Serve().URL("/mcp", "name=bob")
	for _, body := range []string{
		waitBody(1),
		`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`,
		`{"jsonrpc":"2.0","method":"notifications/initialized"}`,
	} {
		answer := askHTTP(t, "POST", url, body)
		wantEqual(t, body, answer.code, http.StatusBadRequest)
		expectTexts(t, answer.body, "initialize")
	}
}
