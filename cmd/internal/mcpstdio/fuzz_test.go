package mcpstdio

import (
	"bytes"
	"encoding/json"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rs/zerolog"

	"earshot/cmd/internal/pane"
	"earshot/cmd/internal/tools"
	"earshot/mesh"
)

// A sharedBuffer can be read while a server's last goroutines end.
type sharedBuffer struct {
	mu      sync.Mutex
	content []byte
}

func (b *sharedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.content = append(b.content, p...)
	return len(p), nil
}

func (b *sharedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return string(b.content)
}

// FuzzFraming gives a server any input. It must write only JSON-RPC, answer the
// request that follows, and end with its input.
func FuzzFraming(f *testing.F) {
	const (
		hello = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"fuzz","version":"1"}}}` + "\n"
		call  = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":`
		// The last request's id is one that the fuzzer will not hit upon.
		lastID = `"the last request 7d1c9e"`
		last   = "\n" + `{"jsonrpc":"2.0","id":` + lastID + `,"method":"tools/call","params":{"name":"agents"}}`
	)
	for _, seed := range []string{
		"junk\n\n[]\nnull\n{}\n{\"id\":1}", "\ufeff" + `{"jsonrpc":"2.0","id":"a","method":"ping"}` + "\r", hello,
		`{"jsonrpc":"2.0","id":1,"result":{}}`, `[{"jsonrpc":"2.0","id":1,"method":"ping"}]`, `{"jsonrpc":"2.0","id":1.5,"method":"tools/list"}`,
		`{"jsonrpc":"2.0","method":"tools/call","params":{"name":"agents"}}`, call + "null}",
		call + `{"name":"send","arguments":{"to":["ann"],"text":"\ud800","quiet":"true"}}}`,
		call + `{"name":"history","arguments":{"limit":"5","before":"A.AAAAAAA","search":"é"}}}`,
		call + `{"name":"ack","arguments":{"ids":"a,b"}}}`,
		call + `{"name":"messages","arguments":{"wait":9},"_meta":{"progressToken":1}}}` + "\n" + call + "{}}\n" +
			`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`,
		`{"jsonrpc":"2.0","id":2,"method":"subscriptions/listen","params":{"notifications":{"toolsListChanged":true}}}`,
		`{"jsonrpc":"2.0","id":2,"method":"server/discover","params":{"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		m, err := mesh.Open(t.TempDir(), mesh.Options{})
		if err != nil {
			t.Fatal(err)
		}
		defer m.Close()
		var out, diagnostics sharedBuffer
		server := tools.NewServer(tools.Config{
			Mesh:  m,
			Panes: pane.NewManager(pane.Settings{Off: true}, zerolog.Nop()),
			Log:   zerolog.New(&diagnostics),
			Set:   tools.Standard().WithoutPrograms(),
		})
		// Unlike Serve's, this client has no bell, which could reach the CLI that runs the test.
		client := server.NewClient(tools.ClientOptions{})
		defer client.Leave()
		conn := NewConnection(strings.NewReader(hello+input+last), &out)
		if _, err := server.MCP(mcp.ServerCapabilities{}, conn.Begin(client)).Connect(t.Context(), conn, nil); err != nil {
			t.Fatal(err)
		}
		select {
		case <-conn.Closed().Done():
		case <-time.After(time.Minute):
			t.Fatal("the server outlived its input")
		}
		if strings.Contains(diagnostics.String(), "panicked") {
			t.Fatal(diagnostics.String())
		}
		answers := 0
		for line := range bytes.Lines([]byte(out.String())) {
			var message struct {
				JSONRPC    string
				ID, Result json.RawMessage
			}
			if json.Unmarshal(line, &message) != nil || message.JSONRPC != "2.0" || !bytes.HasSuffix(line, []byte("\n")) {
				t.Fatalf("the server wrote %q", line)
			}
			if string(message.ID) == lastID && message.Result != nil {
				answers++
			}
		}
		if answers != 1 {
			t.Fatalf("the last request has %d results in:\n%s", answers, out.String())
		}
	})
}
