package mcpstdio

import (
	"context"
	"sync"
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

	mu      sync.Mutex
	queued  int
	blocked int
}

func newBacklog() *backlog { return &backlog{shrunk: make(chan struct{}, 1)} }

// awaitRoom holds back the reading of input. Calls that block do not count,
// since the input may hold their cancellation.
func (b *backlog) awaitRoom(ctx context.Context) {
	for b.tooManyQueued() && ctx.Err() == nil {
		select {
		case <-b.shrunk:
		case <-ctx.Done():
		}
	}
}

func (b *backlog) tooManyQueued() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.queued > maxQueued
}

func (b *backlog) tooManyBlocked() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.blocked > maxBlocked
}

// A reservation is one request's part of a backlog, whose mutex guards it.
type reservation struct {
	backlog *backlog
	queued  int
	blocked int
}

func (b *backlog) reserve(size int) *reservation {
	b.mu.Lock()
	defer b.mu.Unlock()
	r := &reservation{backlog: b, queued: size + requestOverhead}
	b.queued += r.queued
	return r
}

// block counts the request among those that block.
func (r *reservation) block() {
	r.backlog.mu.Lock()
	defer r.backlog.mu.Unlock()
	r.backlog.blocked += r.queued
	r.blocked += r.queued
	r.leaveQueue()
}

func (r *reservation) release() {
	r.backlog.mu.Lock()
	defer r.backlog.mu.Unlock()
	r.backlog.blocked -= r.blocked
	r.blocked = 0
	r.leaveQueue()
}

func (r *reservation) leaveQueue() {
	r.backlog.queued -= r.queued
	r.queued = 0
	select {
	case r.backlog.shrunk <- struct{}{}:
	default:
	}
}
