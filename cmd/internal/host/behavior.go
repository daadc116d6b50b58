package host

import (
	"time"

	"earshot/cmd/internal/cli"
)

// A Behavior is what an MCP server has to allow for in one client.
// The zero value suits a client that follows the protocol.
type Behavior struct {
	// InitializeOverStdio asks a stdio server to refuse server/discover, so that the client falls back to initialize.
	InitializeOverStdio bool
	// InitializeOverHTTP asks an HTTP server for the same when the URL has no name, since joining then needs a session.
	InitializeOverHTTP bool
	// LongestWait is how long a call may block before the client gives up on it, less a margin.
	// Zero means that the client outlasts every wait that earshot offers.
	LongestWait time.Duration
	// NeverCancels says that the client abandons a call without telling the server,
	// so a result that was written may never reach the model.
	NeverCancels bool
	// AsksNoApproval says that, as it comes, the client runs any tool without asking the person.
	AsksNoApproval bool
	// KeepsInstructions says that a server's instructions outlast compaction, and what its hooks add does not.
	KeepsInstructions bool
}

// BehaviorOf returns the behavior of the client with this name in its MCP client info.
func (all CLIs) BehaviorOf(clientName string) Behavior {
	c := all.ByClientName(clientName)
	if c == nil && clientName != "" {
		c = cli.Find(all, func(c *CLI) bool { return c.PlainClient == clientName })
	}
	if c == nil {
		return Behavior{}
	}
	behavior := c.Behavior
	if c.LongestWait != nil {
		behavior.LongestWait = c.LongestWait()
	}
	return behavior
}
