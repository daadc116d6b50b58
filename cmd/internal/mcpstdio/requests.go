package mcpstdio

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"earshot/cmd/internal/tools"
	"earshot/logs"
)

// A pending is a request that has no answer yet.
type pending struct {
	exchange tools.Exchange
	// extra is how a handler finds its request: the SDK hands it the same pointer.
	extra *mcp.RequestExtra
	// turn ends when the tool call before this one is over or blocks.
	turn context.Context
	// yield takes the request out of the queue, and gives the next tool call its turn.
	yield     func()
	cancelled bool
	size      int64
}

// A requestTable follows a connection's requests from their reading to their answer.
type requestTable struct {
	backlog    *backlog
	unanswered sync.WaitGroup

	mu      sync.Mutex
	byID    map[jsonrpc.ID]*pending
	byExtra map[*mcp.RequestExtra]*pending
	// nextTurn is the turn of the next tool call to be read.
	nextTurn context.Context
}

func newRequestTable() *requestTable {
	first, pass := context.WithCancel(context.Background())
	pass()
	return &requestTable{
		backlog:  newBacklog(),
		byID:     map[jsonrpc.ID]*pending{},
		byExtra:  map[*mcp.RequestExtra]*pending{},
		nextTurn: first,
	}
}

// add takes note of a request that was read, or refuses it with a *protocolError.
func (t *requestTable) add(request *jsonrpc.Request) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	isToolCall := request.Method == "tools/call"
	switch {
	case request.Method == "notifications/cancelled":
		t.cancel(request.Params)
		return nil
	case !request.IsCall():
		return nil
	case request.Method == "subscriptions/listen": // which has no end to wait for
		return nil
	case t.byID[request.ID] != nil:
		return invalidRequest(nil, "a request with this id is still running: give each request its own id")
	case isToolCall && t.backlog.blocked.Load() > maxBlocked:
		return invalidRequest(logs.Encode(request.ID.Raw()), "too many calls are waiting: cancel some, or let them end")
	}
	p := &pending{extra: new(mcp.RequestExtra), turn: t.nextTurn, size: int64(len(request.Params)) + requestOverhead}
	t.backlog.queued.Add(p.size)
	pass := func() {}
	if isToolCall {
		t.nextTurn, pass = context.WithCancel(context.Background())
	}
	p.yield = sync.OnceFunc(func() {
		t.backlog.block(p.size)
		if p.turn.Err() != nil {
			pass()
		} else { // the SDK has refused it before its turn
			context.AfterFunc(p.turn, pass)
		}
	})
	request.Extra = p.extra
	t.byID[request.ID] = p
	t.byExtra[p.extra] = p
	t.unanswered.Add(1)
	return nil
}

// cancel passes over a request that is already answered, which some clients cancel too.
func (t *requestTable) cancel(rawParams json.RawMessage) {
	var params mcp.CancelledParams
	if err := json.Unmarshal(rawParams, &params); err != nil {
		return
	}
	id, err := jsonrpc.MakeID(params.RequestID)
	if err != nil {
		return
	}
	if p := t.byID[id]; p != nil {
		p.cancelled = true
	}
}

func (t *requestTable) find(extra *mcp.RequestExtra) *pending {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.byExtra[extra]
}

// take removes the request that is about to be answered, after which it cannot be cancelled.
// It returns nil for one that the table does not follow.
func (t *requestTable) take(id jsonrpc.ID) *pending {
	t.mu.Lock()
	defer t.mu.Unlock()
	p := t.byID[id]
	if p != nil {
		delete(t.byID, id)
		delete(t.byExtra, p.extra)
	}
	return p
}

// finish ends a request that take returned.
func (t *requestTable) finish(p *pending, handedOver bool) {
	p.exchange.Settle(handedOver)
	p.yield()
	t.backlog.blocked.Add(-p.size)
	t.unanswered.Done()
}
