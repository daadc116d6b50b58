package host

import (
	"context"

	"earshot/mesh"
)

// channelRoute rings through Claude Code's channels. A client that has not
// enabled them for this server drops the notification without a sign.
func channelRoute(notify Notifier) mesh.Route {
	type meta struct {
		Kind string `json:"kind"`
	}
	type params struct {
		Content string `json:"content"`
		Meta    meta   `json:"meta"`
	}
	return mesh.Route{
		Name: "channel",
		Why: "A channel notification starts a turn, if Claude Code was started with " +
			"--dangerously-load-development-channels server:earshot.",
		Unconfirmed: true,
		Ring: func(ctx context.Context, bell string) error {
			return notify(ctx, "notifications/claude/channel", params{Content: bell, Meta: meta{Kind: "bell"}})
		},
	}
}

// A Notifier sends an MCP notification to the client.
type Notifier func(ctx context.Context, method string, params any) error
