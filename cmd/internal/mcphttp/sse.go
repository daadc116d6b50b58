package mcphttp

import (
	"context"
	"crypto/rand"
	"io"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"earshot/cmd/internal/host"
	"earshot/cmd/internal/mcpstdio"
)

// ServeSSE serves a legacy session for as long as its stream is open. It is a
// stdio connection whose lines come as posts and leave as events.
func (h *Handlers) ServeSSE(w http.ResponseWriter, r *http.Request) {
	options, ok := clientOf(w, r)
	if !ok || r.Method == http.MethodHead {
		return
	}
	client := h.server.NewClient(options)
	defer client.Leave()
	if err := client.JoinAsWanted(); err != nil {
		h.server.Log.Error().Err(err).Msg("cannot join yet")
	}

	in, posts := io.Pipe()
	defer in.Close()
	open, endInput := h.whileOpen(r)
	defer endInput()
	context.AfterFunc(open, func() { posts.Close() })

	stream := newEventStream(w, r)
	conn := mcpstdio.NewConnection(in, stream)
	protocol := h.server.MCP(mcp.ServerCapabilities{}, conn.Begin(client))
	protocol.AddReceivingMiddleware(client.Handshake(func(cli host.Behavior) bool { return cli.InitializeOverStdio }))
	session, err := protocol.Connect(context.WithoutCancel(open), conn, nil)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}

	id := rand.Text()
	h.streams.Store(id, posts)
	defer h.streams.Delete(id)
	if err := stream.send("event: endpoint\ndata: /sse?sessionid=" + id + "\n\n"); err != nil {
		conn.Close()
	}
	stream.holdOpen(conn.Closed())
	endInput()
	_ = session.Wait() // for the calls to be settled; the error is the end of the input
}

// PostSSE takes a message for a legacy session. Its unguessable id is all that such a client shows.
func (h *Handlers) PostSSE(w http.ResponseWriter, r *http.Request) {
	const sessionOver = "this session is over, or the server was restarted: open /sse again"
	posts, known := h.streams.Load(r.URL.Query().Get("sessionid"))
	if !known {
		http.Error(w, sessionOver, http.StatusNotFound)
		return
	}
	message, ok := readMessage(w, r)
	if !ok {
		return
	}
	if _, err := posts.(*io.PipeWriter).Write(append(message, '\n')); err != nil {
		http.Error(w, sessionOver, http.StatusNotFound)
		return
	}
	w.WriteHeader(http.StatusAccepted)
}
