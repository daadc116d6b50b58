package mcphttp

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"sync"
	"time"

	"earshot/internal/clock"
)

const (
	// keepAliveEvery is well under the time after which clients and proxies give up on a silent stream.
	keepAliveEvery = 20 * time.Second
	// keepAliveEvent is a comment, which clients ignore.
	keepAliveEvent = ": ok\n\n"
)

// keepAlive sends a comment now and then, starting at once, until ctx ends or a write fails.
func keepAlive(ctx context.Context, send func(event string) error) {
	for ctx.Err() == nil {
		if err := send(keepAliveEvent); err != nil {
			return
		}
		clock.Sleep(ctx, keepAliveEvery)
	}
}

func writeAndFlush(w http.ResponseWriter, event []byte) error {
	if _, err := w.Write(event); err != nil {
		return err
	}
	return http.NewResponseController(w).Flush()
}

// An eventStream is a response of server-sent events.
type eventStream struct {
	w       http.ResponseWriter
	request context.Context

	mu    sync.Mutex
	ended bool
}

func newEventStream(w http.ResponseWriter, r *http.Request) *eventStream {
	w.Header().Set("Content-Type", "text/event-stream")
	return &eventStream{w: w, request: r.Context()}
}

// send fails if the client is known to be gone, although the system would still take the bytes.
func (s *eventStream) send(event string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ended || s.request.Err() != nil {
		return io.ErrClosedPipe
	}
	return writeAndFlush(s.w, []byte(event))
}

// Write sends a line as a message.
func (s *eventStream) Write(line []byte) (int, error) {
	return len(line), s.send("event: message\ndata: " + string(bytes.TrimSpace(line)) + "\n\n")
}

// holdOpen keeps the stream alive until ctx ends. Nothing can be sent afterwards.
func (s *eventStream) holdOpen(ctx context.Context) {
	keepAlive(ctx, s.send)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ended = true
}
