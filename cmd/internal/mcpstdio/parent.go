package mcpstdio

import (
	"context"
	"io"
	"sync/atomic"
	"time"

	"earshot/internal/clock"
)

const (
	parentPoll = 2 * time.Second
	// pingPatience is how long a client has to show that it outlives this process's parent.
	pingPatience = 4 * time.Second
)

// A parentWatch notices a client that died without closing this process's input,
// which happens when another process has inherited the pipe.
//
// The end of the parent alone proves nothing, since it may have been a launcher
// between the client and this process. So the watch also reads the input: anything
// that comes after the parent's end is from a client that lives.
type parentWatch struct {
	in          io.Reader
	parentEnded func() bool
	outlived    atomic.Bool
}

func newParentWatch(in io.Reader) *parentWatch {
	return &parentWatch{in: in, parentEnded: parentEndedFunc()}
}

func (w *parentWatch) Read(buffer []byte) (int, error) {
	n, err := w.in.Read(buffer)
	if n > 0 && w.parentEnded() {
		w.outlived.Store(true)
	}
	return n, err
}

// clientMayBeGone reports that the parent has ended, and nothing has come since.
func (w *parentWatch) clientMayBeGone() bool { return w.parentEnded() && !w.outlived.Load() }

// clientDied returns a channel that closes if the parent ends and a ping then gets no answer.
func (w *parentWatch) clientDied(ctx context.Context, ping func()) <-chan struct{} {
	died := make(chan struct{})
	go func() {
		for ctx.Err() == nil && !w.parentEnded() {
			clock.Sleep(ctx, parentPoll)
		}
		if ctx.Err() != nil || !w.clientMayBeGone() {
			return
		}
		go ping() // which blocks if the pipe is full and nobody reads it
		clock.Sleep(ctx, pingPatience)
		if w.clientMayBeGone() {
			close(died)
		}
	}()
	return died
}
