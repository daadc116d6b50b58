package mcpstdio

import (
	"bufio"
	"context"
	"errors"
	"io"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"earshot/cmd/internal/refusal"
	"earshot/cmd/internal/tools"
	"earshot/logs"
)

// A Connection is an [mcp.Transport] of lines. Unlike the SDK's, it lives through
// bad lines, answers what it read before the input ended, runs tool calls in the
// order in which they came, and knows when a result has been written.
type Connection struct {
	in       *bufio.Reader
	out      io.Writer
	requests *requestTable
	// clientMayBeGone reports that a write which succeeds may still reach nobody.
	clientMayBeGone func() bool

	// inputOpen ends with the input, and closed with the whole connection.
	inputOpen context.Context
	endInput  context.CancelFunc
	closed    context.Context
	close     context.CancelFunc

	// writing is a lock, held from a result's first byte until its mail is marked. It guards writeErr.
	writing  chan struct{}
	writeErr error
}

// NewConnection returns a connection for an SDK server to connect to.
func NewConnection(in io.Reader, out io.Writer) *Connection {
	c := &Connection{
		in:              bufio.NewReaderSize(in, 32<<10),
		out:             out,
		requests:        newRequestTable(),
		clientMayBeGone: func() bool { return false },
		writing:         make(chan struct{}, 1),
	}
	c.closed, c.close = context.WithCancel(context.Background())
	c.inputOpen, c.endInput = context.WithCancel(c.closed)
	return c
}

// Connect implements [mcp.Transport].
func (c *Connection) Connect(context.Context) (mcp.Connection, error) { return c, nil }

// SessionID implements [mcp.Connection].
func (c *Connection) SessionID() string { return "" }

// Close ends the waits of the connection's calls.
func (c *Connection) Close() error {
	c.close()
	return nil
}

// Closed returns a context that ends once all input is answered, or the output has failed.
func (c *Connection) Closed() context.Context { return c.closed }

// Read returns the next request, and answers bad lines itself. It holds back the
// end of the input until all requests are answered, since the SDK would drop them.
func (c *Connection) Read(context.Context) (jsonrpc.Message, error) {
	for {
		c.requests.backlog.awaitRoom(c.closed)
		request, err := readRequest(c.in)
		if err == nil {
			err = c.requests.add(request)
		}
		if err == nil {
			return request, nil
		}
		if bad, isProtocolError := errors.AsType[*protocolError](err); isProtocolError {
			_ = c.send(bad.line()) // a failure closes the connection
			continue
		}
		c.endInput()
		c.requests.unanswered.Wait()
		c.close()
		return nil, err
	}
}

// Begin returns the function that admits a client's calls. Each waits for its
// turn, and for the mark of any result that the client may have seen.
func (c *Connection) Begin(client *tools.Client) tools.BeginFunc {
	return func(_ context.Context, request *mcp.CallToolRequest) (*tools.Exchange, error) {
		p := c.requests.find(request.Extra)
		if p == nil {
			return nil, refusal.Errorf("a tool call needs an id")
		}
		<-p.turn.Done()
		c.awaitMarks()
		if err := c.closed.Err(); err != nil {
			return nil, err
		}
		p.exchange = tools.Exchange{Client: client, Open: c.inputOpen, Blocking: p.yield}
		return &p.exchange, nil
	}
}

// block gives up the turn of a call that Begin does not admit.
func (c *Connection) block(request *mcp.CallToolRequest) context.Context {
	if p := c.requests.find(request.Extra); p != nil {
		p.yield()
	}
	return c.inputOpen
}

// Write sends a message. It reports no failure of the output, which closes the
// connection instead: after one failure the SDK would pass on no more results,
// and their calls would never be settled.
func (c *Connection) Write(_ context.Context, message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	line = append(line, '\n')
	c.lockWriting()
	defer c.unlockWriting()
	response, isResponse := message.(*jsonrpc.Response)
	var p *pending
	if isResponse {
		p = c.requests.take(response.ID)
	}
	switch {
	case p == nil:
		_ = c.writeLocked(line)
	case p.cancelled: // so the client expects no result
		c.requests.finish(p, false)
	default:
		err := c.writeLocked(line)
		c.requests.finish(p, err == nil && response.Error == nil && !c.clientMayBeGone())
	}
	return nil
}

// notify sends a notification that the SDK does not know.
func (c *Connection) notify(_ context.Context, method string, params any) error {
	type notification struct {
		Version string `json:"jsonrpc"`
		Method  string `json:"method"`
		Params  any    `json:"params"`
	}
	return c.send(logs.Encode(notification{Version: "2.0", Method: method, Params: params}))
}

// ping asks the client for a sign of life.
func (c *Connection) ping() {
	_ = c.send([]byte(`{"jsonrpc":"2.0","id":"earshot-ping","method":"ping"}` + "\n")) // a failure closes the connection
}

// send writes a line that answers no pending request.
func (c *Connection) send(line []byte) error {
	c.lockWriting()
	defer c.unlockWriting()
	return c.writeLocked(line)
}

// writeLocked writes nothing after a failure, which may have left half a line.
func (c *Connection) writeLocked(line []byte) error {
	if c.writeErr == nil {
		_, c.writeErr = c.out.Write(line)
	}
	if c.writeErr != nil {
		c.close()
	}
	return c.writeErr
}

func (c *Connection) lockWriting()   { c.writing <- struct{}{} }
func (c *Connection) unlockWriting() { <-c.writing }

// awaitMarks returns once the mail of any result that the client may have seen is marked.
func (c *Connection) awaitMarks() {
	c.lockWriting()
	c.unlockWriting()
}

// stopWriting lets a result on its way out get its mark, and lets no other follow it.
func (c *Connection) stopWriting() {
	select {
	case c.writing <- struct{}{}:
	case <-time.After(time.Second): // the client is not reading, so that mail stays unread
	}
}
