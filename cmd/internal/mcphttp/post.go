package mcphttp

import (
	"bytes"
	"context"
	"crypto/rand"
	"io"
	"net/http"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"earshot/cmd/internal/host"
	"earshot/cmd/internal/tools"
)

// ticketHeader leads from a request to its post: the SDK hands a handler nothing else of the HTTP request.
const ticketHeader = "Earshot-Ticket"

// A post is one request on its way through the SDK, and the response to it.
type post struct {
	http.ResponseWriter
	lease *lease
	// connected ends when the client hangs up, and open also when the server ends.
	connected context.Context
	open      context.Context

	mu      sync.Mutex
	settled bool
	// exchange is set from the end of a tool call until its result is out.
	exchange *tools.Exchange
}

// servePost passes a message to the SDK.
func (h *Handlers) servePost(w http.ResponseWriter, r *http.Request, message []byte, l *lease) {
	open, done := h.whileOpen(r)
	defer done()
	p := &post{ResponseWriter: w, lease: l, connected: r.Context(), open: open}
	defer p.settle(false)

	ticket := rand.Text()
	h.posts.Store(ticket, p)
	defer h.posts.Delete(ticket)
	r.Header.Set(ticketHeader, ticket)
	r.Body = io.NopCloser(bytes.NewReader(message))
	if l.stateless {
		h.stateless.ServeHTTP(p, r)
	} else {
		h.stateful.ServeHTTP(p, r)
	}
}

// Write flushes, because the SDK ignores a flush that fails. It gets one whole event at a time.
func (p *post) Write(event []byte) (int, error) {
	p.lease.writing.Lock()
	defer p.lease.writing.Unlock()
	wasConnected := p.connected.Err() == nil
	err := writeAndFlush(p.ResponseWriter, event)
	if response := responseIn(event); response != nil {
		p.settle(wasConnected && err == nil && response.Error == nil)
	}
	return len(event), err
}

// responseIn returns nil for an event of another kind, such as progress.
func responseIn(event []byte) *jsonrpc.Response {
	_, data, _ := bytes.Cut(event, []byte("data: "))
	message, _ := jsonrpc.DecodeMessage(data)
	response, _ := message.(*jsonrpc.Response)
	return response
}

// sendBeforeResult writes an event between those of the SDK, unless the response is over.
func (p *post) sendBeforeResult(event string) error {
	p.lease.writing.Lock()
	defer p.lease.writing.Unlock()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.settled {
		return io.ErrClosedPipe
	}
	return writeAndFlush(p.ResponseWriter, []byte(event))
}

func (p *post) settle(handedOver bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.exchange != nil {
		p.exchange.Settle(handedOver)
	}
	p.exchange = nil
	p.settled = true
}

// routeToClient is the SDK middleware that ties each request to the client that posted it.
func (h *Handlers) routeToClient(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		found, known := h.posts.Load(request.GetExtra().Header.Get(ticketHeader))
		if !known { // a notification, or a request whose client is gone
			return next(ctx, method, request)
		}
		p := found.(*post)
		l := p.lease
		l.enter() // a call may outlive its request
		defer l.leave()
		if call, isCall := request.(*mcp.CallToolRequest); isCall {
			return h.callTool(ctx, p, next, call)
		}

		// Without a name in its URL a client needs a session to join.
		needsSession := func(cli host.Behavior) bool {
			return cli.InitializeOverStdio || cli.InitializeOverHTTP && l.urlName == ""
		}
		result, err := l.client.Handshake(needsSession)(next)(ctx, method, request)
		if err != nil {
			return nil, err
		}
		if method == "initialize" && !l.stateless {
			session := request.GetSession().(*mcp.ServerSession)
			h.leases.add(session.ID(), l)
			context.AfterFunc(l.alive, func() { session.Close() })
		}
		l.takeName()
		return result, nil
	}
}

type exchangeKey struct{}

// exchangeOf finds the exchange that callTool made. Without one, the client is gone.
func exchangeOf(ctx context.Context, _ *mcp.CallToolRequest) (*tools.Exchange, error) {
	exchange, found := ctx.Value(exchangeKey{}).(*tools.Exchange)
	if !found {
		return nil, context.Canceled
	}
	return exchange, nil
}

func (h *Handlers) callTool(ctx context.Context, p *post, next mcp.MethodHandler, request *mcp.CallToolRequest) (mcp.Result, error) {
	l := p.lease
	l.takeName()
	loss := l.takeLoss()
	if loss != nil && !tools.IsJoin(request.Params.Name) {
		return h.server.Failure(request.Params.Name, loss), nil
	}
	l.awaitMarks()

	// A proxy cuts a response that stays silent, and the SDK sends not even headers before the result.
	startKeepAlive := sync.OnceFunc(func() { go keepAlive(p.open, p.sendBeforeResult) })
	exchange := &tools.Exchange{Client: l.client, Open: p.open, Blocking: startKeepAlive}
	result, err := next(context.WithValue(ctx, exchangeKey{}, exchange), "tools/call", request)

	p.mu.Lock()
	defer p.mu.Unlock()
	if p.settled || ctx.Err() != nil {
		exchange.Settle(false)
		return nil, context.Canceled
	}
	p.exchange = exchange
	return result, err
}
