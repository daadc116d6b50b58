package host

import (
	"context"
	"os"
	"sync"
	"time"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/control"
	"earshot/cmd/internal/process"
	"earshot/logs"
	"earshot/mesh"
)

// A Client is what an earshot server has learned about the program it serves.
type Client struct {
	// Open ends when the client is gone, and with it every wait on its behalf.
	Open context.Context
	Name string         // from its MCP client info
	Meta map[string]any // the _meta of a tool call; nil before the first
	// Session is the id that its hooks last gave.
	Session string
	// SessionWithBell is the [Host.Resume] of the session whose bell is already set, if there is one.
	SessionWithBell string
	// Parent says that the client started this process, whose environment is then its own.
	// Any other client gets no bell.
	Parent bool
	// Channel sends it an MCP notification. It is nil without --channel.
	Channel Notifier
	// NoteSubagentDialog is for a subagent's dialog, which can outlast its parent's turn. It must not be called while identifying.
	NoteSubagentDialog func(id string, isOpen bool)
	// Program takes the place of its CLI's own bell. It is nil without --bell.
	Program *BellProgram
}

// HasBellFor reports that no Route is needed for a session, since a bell stays with it.
// A client is identified at every call, so this spares reading the CLI's settings each time.
func (c Client) HasBellFor(session string) bool { return session != "" && session == c.SessionWithBell }

// A Host is the session of an agent CLI that a server belongs to.
type Host struct {
	CLI    string // empty if the client is none that this package knows
	Resume string // an id that the session keeps when it is resumed
	// Interactive says that a person works in it: it is no one-shot run, subagent or listing of servers.
	Interactive bool
	// Process identifies the CLI's process, if that has only this session.
	Process string
	// Replaces says that it takes the place of the last session of that process, whose server may still run.
	Replaces bool
	Route    mesh.Route
	// Events is empty if the CLI's hooks call [HookTool], or if it has none.
	Events []EventSource
	// IsShown is set if the session can outlive its terminal, and the CLI says whether one shows it.
	// It is true in case of doubt. A session that is not shown is not rung.
	IsShown func() bool
	// EndTurn ends the turn of a session that is not shown, with its commands and any bell that waits
	// in a queue. It returns nil only once nothing is known to run, also if nothing did.
	EndTurn func(context.Context) error
	// Interrupt, if set, ends the running turn for the person, and leaves the session as it is.
	Interrupt mesh.Interrupter
	// MayBeLeftRunning reports that the person may have closed the terminal in a way that is meant to leave the turn running.
	MayBeLeftRunning func() bool
	// NameSuccessor has the session that the terminal now shows take a name, if that would wait for a prompt.
	NameSuccessor func(context.Context) error
	// Dialogs lists the open dialogs, in a CLI whose dialogs can be answered from elsewhere.
	Dialogs func(context.Context) ([]control.Open, error)
	// HoldDialog takes an event that has an Input, and returns once the person has answered that dialog or it has closed.
	HoldDialog func(context.Context, Event) Answer
	// Name is the one that its terminal was started with, if that does not reach its server as a variable.
	Name string
	// Terminal is the session's tmux pane, if that is not its server's parent's.
	Terminal mesh.Terminal
}

// Identify tells which session a client is, and how to wake it.
func (all CLIs) Identify(client Client) Host {
	var host Host
	if c := all.ByClientName(client.Name); c != nil && c.Host != nil {
		if client.Parent {
			host = c.Host(client)
		}
		host.CLI = c.Name
	}
	native := host.Route
	switch {
	case client.Program != nil:
		host.Route = client.Program.route()
	case client.Channel != nil:
		host.Route = channelRoute(client.Channel)
	}
	host.Route.Hooks = native.Hooks
	if host.IsShown != nil && host.Route.Ring != nil {
		host.Route.Ring = onlyIfShown(host.IsShown, host.Route.Ring)
	}
	return host
}

func onlyIfShown(isShown func() bool, ring func(context.Context, string) error) func(context.Context, string) error {
	return func(ctx context.Context, bell string) error {
		if !isShown() {
			return NeedsPerson("no terminal shows this session; the bell rings once it is resumed")
		}
		return ring(ctx, bell)
	}
}

// ParentArgs returns the arguments of the CLI that started this server, without its program.
var ParentArgs = sync.OnceValue(func() []string { return process.Args(os.Getppid()) })

// ParentHasOption reports whether the CLI was started with any of these, with or without a value.
func ParentHasOption(options ...string) bool { return cli.HasOption(ParentArgs(), options...) }

// ParentID is the [ProcessID] of the CLI that started this server.
var ParentID = sync.OnceValue(func() string { return ProcessID(os.Getppid()) })

// ProcessID is short, and differs from that of a process with the same pid in another container or at another time.
func ProcessID(pid int) string { return cli.ShortID(cli.JSONText(logs.ProcessOf(pid))) }

// NoBell is the route of a session that cannot be woken.
func NoBell(reason string) mesh.Route {
	return mesh.Route{Why: "No bell: " + reason + ". Mail rides on the next tool result, or ends a messages wait."}
}

// SlowCheck is how often a route is checked whose check starts a program or parses files.
const SlowCheck = 5 * time.Second

// A notNow is the reason why a bell was not rung. It matches [mesh.ErrBusy] or
// [mesh.ErrNeedsPerson], which decides what senders are told.
type notNow struct {
	kind   error
	reason string
}

func (e notNow) Error() string { return e.reason }
func (e notNow) Unwrap() error { return e.kind }

// Busy says that a bell has to wait, but for nothing that the person must do.
func Busy(reason string) error { return notNow{kind: mesh.ErrBusy, reason: reason} }

// NeedsPerson says that a bell has to wait until the person acts.
func NeedsPerson(reason string) error { return notNow{kind: mesh.ErrNeedsPerson, reason: reason} }
