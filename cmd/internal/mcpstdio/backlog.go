package mcpstdio

import (
	"context"
	"sync/atomic"
)

const (
	// maxQueued bounds the bytes of requests that await their turn.
	maxQueued = 4 << 20
	// maxBlocked bounds the bytes of calls that block.
	maxBlocked = 16 << 20
	// requestOverhead stands for a request's goroutine and bookkeeping.
	requestOverhead = 4 << 10
)

// A backlog counts the bytes of the requests that have no answer yet, so that a
// client which writes faster than they are served cannot fill the memory.
type backlog struct {
	// shrunk gets a value when queued has gone down.
	shrunk chan struct{}

	queued, blocked atomic.Int64
}

func newBacklog() *backlog { return &backlog{shrunk: make(chan struct{}, 1)} }

// awaitRoom holds back the reading of input. Calls that block do not count,
// since the input may hold their cancellation.
func (b *backlog) awaitRoom(ctx context.Context) {
	for b.queued.Load() > maxQueued && ctx.Err() == nil {
		select {
		case <-b.shrunk:
		case <-ctx.Done():
		}
	}
}

// block moves a request's bytes out of the queue.
func (b *backlog) block(size int64) {
	b.blocked.Add(size)
	b.queued.Add(-size)
	select {
	case b.shrunk <- struct{}{}:
	default:
	}
}
