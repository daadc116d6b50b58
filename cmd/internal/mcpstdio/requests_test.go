package mcpstdio

import (
	"strings"
	"testing"
	"testing/synctest"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// addCall adds a tool call of a little over a mebibyte.
func addCall(table *requestTable, number int) (*pending, error) {
	id, _ := jsonrpc.MakeID(float64(number))
	request := &jsonrpc.Request{ID: id, Method: "tools/call", Params: make([]byte, 1<<20)}
	if err := table.add(request); err != nil {
		return nil, err
	}
	return table.find(request.Extra.(*mcp.RequestExtra)), nil
}

func TestInputWaitsWhileTooMuchIsQueued(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		table := newRequestTable()
		first, _ := addCall(table, 0)
		for i := range 3 {
			_, _ = addCall(table, 1+i)
		}
		room := make(chan bool, 1)
		go func() {
			table.backlog.awaitRoom(t.Context())
			room <- true
		}()
		synctest.Wait()
		if len(room) > 0 {
			t.Fatal("input is read behind 4 MiB of calls")
		}
		first.yield()
		<-room
	})
}

func TestTooManyCallsThatBlockAreRefusedUntilOneEnds(t *testing.T) {
	table := newRequestTable()
	var last *pending
	for i := range 16 {
		last, _ = addCall(table, i)
		last.yield()
	}
	if _, err := addCall(table, 16); err == nil || !strings.Contains(err.Error(), "cancel some") {
		t.Fatalf("a call behind 16 MiB of waits got %v", err)
	}
	table.finish(last, false)
	if _, err := addCall(table, 16); err != nil {
		t.Fatal(err)
	}
}

func TestACallThatEndsEarlyLetsNoneJumpTheQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		table := newRequestTable()
		first, _ := addCall(table, 1)
		second, _ := addCall(table, 2)
		third, _ := addCall(table, 3)
		table.finish(second, false)
		synctest.Wait()
		if third.turn.Err() != nil {
			t.Fatal("the third call runs beside the first")
		}
		table.finish(first, true)
		<-third.turn.Done()
	})
}
