package tools

import (
	"context"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"earshot/cmd/internal/clis"
	"earshot/cmd/internal/host"
	"earshot/internal/clock"
	"earshot/mesh"
)

const (
	// maxWait is the longest that a call blocks. Some clients allow less.
	maxWait       = 240 * time.Second
	progressEvery = 10 * time.Second
)

// A call is one use of a tool.
type call struct {
	*Server
	ctx      context.Context
	request  *mcp.CallToolRequest
	exchange *Exchange
	client   *Client
	session  *mesh.Session
	// project is the caller's. It is a copy, since a fetch asks for it under the session's mutex, where the client's must not be taken.
	project mesh.Project

	// mailRole and want are set by a tool that asks for mail.
	mailRole mailRole
	want     mesh.Want
	// onHandedOver, if set, runs once a result with mail has reached the client.
	onHandedOver func()
	// blocked says that the call has taken long enough for a person to give up on it.
	blocked bool
}

// behavior is what is known of the CLI that made the call.
func (c *call) behavior() host.Behavior {
	// Requests without a session can share a Client although they come from different programs.
	if info := c.request.ClientInfo(); info != nil {
		return clis.Hosts.BehaviorOf(info.Name)
	}
	return clis.Hosts.BehaviorOf(c.client.clientName())
}

// longestWait is how long the call may block before its client would give up on it.
func (c *call) longestWait() time.Duration {
	if limit := c.behavior().LongestWait; limit > 0 {
		return min(limit, maxWait)
	}
	return maxWait
}

// waitOf turns a wait argument into a span that the client will sit through.
func (c *call) waitOf(seconds float64) time.Duration {
	return min(time.Duration(seconds*float64(time.Second)), c.longestWait())
}

// block prepares for a long step: the transport is told, and the client hears of
// progress, which some need to keep the call alive. Call done afterwards.
func (c *call) block(limit time.Duration) (ctx context.Context, done func()) {
	c.blocked = true
	c.exchange.Blocking()
	ctx, cancel := context.WithCancel(c.ctx)
	unlink := context.AfterFunc(c.exchange.Open, cancel)
	if token := c.request.Params.GetProgressToken(); token != nil {
		go c.reportProgress(ctx, token, limit)
	}
	return ctx, func() {
		unlink()
		cancel()
	}
}

func (c *call) reportProgress(ctx context.Context, token any, limit time.Duration) {
	for waited := progressEvery; clock.Sleep(ctx, progressEvery); waited += progressEvery {
		progress := &mcp.ProgressNotificationParams{ProgressToken: token, Progress: waited.Seconds(), Total: limit.Seconds(), Message: "waiting"}
		_ = c.request.Session.NotifyProgress(ctx, progress) // a client that is gone ends ctx
	}
}
