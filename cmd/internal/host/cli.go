// Package host knows the session of an agent CLI that stands behind a server: who it is, what its
// hooks mean, and the route by which a bell reaches it. A [CLI] tells that, with the parts that are here.
package host

import (
	"context"
	"encoding/json"
	"time"

	"earshot/cmd/internal/cli"
)

// A CLI says how a server knows one agent CLI, wakes it and reads its hooks.
type CLI struct {
	*cli.Info
	// Client is a pattern for its name in MCP's client info.
	Client string
	// PlainClient is another name of it, for which only Behavior holds.
	PlainClient string
	Behavior    Behavior
	// LongestWait takes the place of its Behavior's, if that depends on its settings.
	LongestWait func() time.Duration
	// Host tells which session started this server, and how to wake it.
	Host func(Client) Host
	// TerminalProcess returns the pid of the program that shows this server's session, if that is not its parent, or 0.
	TerminalProcess func() int
	// IsUnderDaemon reports that this server's variables are not those of its session's terminal.
	IsUnderDaemon func() bool
	// ShownSessions lists the sessions of its daemon that a terminal shows, and may list others. Without a daemon there are none, and no error.
	ShownSessions func(context.Context) ([]DaemonSession, error)
	// ReadHook decodes the input of a hook that is a command.
	ReadHook func(*json.Decoder) (HookCall, error)
	// InterpretHook translates an event of its hooks into signs, and what earshot may answer.
	InterpretHook func(Event) Meaning
}

// CLIs are all that a server can know.
type CLIs []*CLI

// ByClientName returns the CLI with this name in its MCP client info, or nil.
func (all CLIs) ByClientName(name string) *CLI {
	return cli.Find(all, func(c *CLI) bool { return c.Client != "" && cli.MatchesAny([]string{c.Client}, name) })
}

// HookProblem says why the hooks of the client with this name do not run, or "" if they should.
func (all CLIs) HookProblem(clientName string) string {
	c := all.ByClientName(clientName)
	if c == nil || c.HookProblem == nil {
		return ""
	}
	return c.HookProblem()
}
