package mcphttp

import (
	"context"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"earshot/cmd/internal/tools"
	"earshot/mesh"
)

// How long a client keeps its name after its last request.
const (
	statelessLinger = 15 * time.Second
	sessionLinger   = 5 * time.Minute
)

// notIdle is a lease's idleSince while it has a request open.
const notIdle = math.MaxInt64

// A lease holds a name for a client of /mcp, where nothing tells that a client
// is gone. It gives the name up after a silence, and takes it back with the next
// request, so a model that thinks for an hour finds its session as it left it.
//
// Locks are taken in this order: mu, writing, a post's mu.
type lease struct {
	client    *tools.Client
	stateless bool
	// urlName is the name in the client's URL, or "".
	urlName string
	// alive ends when the lease has ended for good.
	alive  context.Context
	cancel context.CancelFunc
	// writing is held from a result's first byte until its mail is marked.
	writing sync.Mutex
	// idleSince is in Unix nanoseconds.
	idleSince atomic.Int64

	mu     sync.Mutex
	open   int // requests, streams and calls
	timer  *time.Timer
	hungUp bool         // its stream ended and nothing has come since, which is how most clients leave
	claim  mesh.Request // the name to take with the next request
	loss   error        // why that failed, until the client has been told
}

func newLease(server *tools.Server, client tools.ClientOptions) *lease {
	l := &lease{client: server.NewClient(client), stateless: client.Stateless, urlName: client.Wanted.Name}
	l.alive, l.cancel = context.WithCancel(context.Background())
	l.idleSince.Store(notIdle)
	if server.Set.Joins() {
		l.claim = mesh.Request{Name: l.urlName, OrNumbered: true}
	}
	return l
}

// enter keeps the name at least until the matching leave.
func (l *lease) enter() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.open++
	l.hungUp = false
	l.idleSince.Store(notIdle)
	if l.timer != nil {
		l.timer.Stop()
	}
}

func (l *lease) leave() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.open--
	if l.open > 0 {
		return
	}
	since := time.Now().UnixNano()
	l.idleSince.Store(since)
	cannotReturn := l.alive.Err() != nil || l.stateless && l.urlName == ""
	if l.hungUp || cannotReturn {
		l.releaseName()
		return
	}
	l.timer = time.AfterFunc(l.linger(), func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.idleSince.Load() == since {
			l.releaseName()
		}
	})
}

func (l *lease) linger() time.Duration {
	if l.stateless {
		return statelessLinger
	}
	return sessionLinger
}

func (l *lease) noteHangUp() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.hungUp = true
}

// awaitMarks returns once the mail of any result that the client may have seen is marked.
func (l *lease) awaitMarks() {
	l.writing.Lock()
	defer l.writing.Unlock()
}

// releaseName gives up the name, and notes which to take if the client comes back. The caller holds mu.
func (l *lease) releaseName() {
	l.writing.Lock()
	defer l.writing.Unlock()
	name := l.client.Name()
	switch {
	case name == "":
	case l.stateless:
		l.claim = mesh.Request{Name: l.urlName, OrNumbered: true}
	default:
		l.claim = mesh.Request{Name: name}
	}
	l.client.Leave()
}

// end gives up the name for good, which also ends the client's waits.
func (l *lease) end() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cancel()
	l.releaseName()
}

// takeName takes the name in the client's URL, or the one that it had before a silence.
func (l *lease) takeName() {
	l.mu.Lock()
	defer l.mu.Unlock()
	claim := l.claim
	l.claim = mesh.Request{}
	if claim.Name == "" {
		return
	}
	if err := l.client.Join(claim); err != nil {
		l.loss = fmt.Errorf("you are not %q now, so this call did nothing: %w", claim.Name, err)
	}
}

// takeLoss returns, once, why takeName failed.
func (l *lease) takeLoss() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	loss := l.loss
	l.loss = nil
	return loss
}
