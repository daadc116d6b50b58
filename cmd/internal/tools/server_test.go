package tools

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rs/zerolog"

	"earshot/cmd/internal/host"
	"earshot/cmd/internal/pane"
	"earshot/cmd/internal/setup"
	"earshot/mesh"
)

// A bench calls the tools as bob, with the test in the place of a transport.
type bench struct {
	*testing.T
	server *Server
	client *Client
}

func newBench(t *testing.T, clientName string) bench {
	m, err := mesh.Open(t.TempDir(), mesh.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(m.Close)
	server := NewServer(Config{Mesh: m, Panes: pane.NewManager(pane.Settings{Off: true}, zerolog.Nop()), Set: Standard()})
	client := server.NewClient(ClientOptions{Wanted: mesh.Request{Name: "bob"}, Bell: host.Client{Name: clientName}})
	t.Cleanup(client.Leave)
	if err := client.JoinAsWanted(); err != nil {
		t.Fatal(err)
	}
	return bench{T: t, server: server, client: client}
}

// call returns the text of a result, which counts as handed over.
func (b bench) call(t tool, arguments string) string {
	exchange := &Exchange{Client: b.client, Open: b.Context(), Blocking: func() {}}
	defer exchange.Settle(true)
	begin := func(context.Context, *mcp.CallToolRequest) (*Exchange, error) { return exchange, nil }
	request := &mcp.CallToolRequest{Params: &mcp.CallToolParamsRaw{Name: t.name, Arguments: []byte(arguments)}}
	result, err := b.server.handler(t, begin)(b.Context(), request)
	if err != nil {
		b.Fatal(err)
	}
	return result.Content[0].(*mcp.TextContent).Text
}

func (b bench) sendToBob(text string) {
	person, err := b.server.Mesh.Guest(mesh.Human)
	if err != nil {
		b.Fatal(err)
	}
	if _, err := person.Send(mesh.Draft{To: "bob", Text: text}); err != nil {
		b.Fatal(err)
	}
}

func TestAPanicAfterAFetchLeavesTheMailUnread(t *testing.T) {
	b := newBench(t, "tester")
	b.sendToBob("still here")
	broken := tool{name: "break", handler: handle(func(c *call, _ struct{}) (struct{}, error) {
		_, err := c.takeMail(listRoom)
		panic(err)
	})}
	if got := b.call(broken, "{}"); !strings.Contains(got, "no mail was lost") {
		t.Errorf("the call returned %s", got)
	}
	if got := b.call(messagesTool, "{}"); !strings.Contains(got, "still here") {
		t.Errorf("messages returned %s", got)
	}
}

func TestSetupApprovesExactlyTheToolsThatNeedNoApproval(t *testing.T) {
	var want []string
	for _, tool := range Standard().tools {
		if !tool.has(needsApproval) {
			want = append(want, tool.name)
		}
	}
	slices.Sort(want)
	if got := slices.Sorted(slices.Values(setup.MessagingTools)); !slices.Equal(got, want) {
		t.Errorf("setup.MessagingTools is %q, want %q", got, want)
	}
}

// One call sizes mail under the session's mutex while the next, under the client's, tells the session who it is.
func TestParallelCallsDoNotBlockEachOther(t *testing.T) {
	b := newBench(t, "tester")
	for range 20 {
		b.sendToBob("mail")
	}
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			for range 50 {
				b.call(messagesTool, `{"peek":true}`)
			}
		})
	}
	stuck := time.AfterFunc(time.Minute, func() { panic("the calls block each other") }) // a cleanup would block too
	defer stuck.Stop()
	callers.Wait()
}
