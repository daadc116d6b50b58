package mesh

import (
	"time"

	"earshot/mesh/internal/agent"
)

// The types in which a CLI's adapter speaks to a [Session]. `go doc -all earshot/mesh/internal/agent` describes them.
type (
	// A Route is the way to wake one agent's CLI.
	Route = agent.Route
	// Hooks is what is peculiar to a CLI's signs.
	Hooks = agent.Hooks
	// A Sign is one report from a CLI's hooks.
	Sign     = agent.Sign
	SignKind = agent.SignKind
	// A Failure is what a CLI says of an error.
	Failure     = agent.Failure
	FailureKind = agent.FailureKind
	// An Activity is what an agent's CLI is doing. It is "" when that is not known.
	Activity = agent.Activity
)

// The activities.
const (
	Working = agent.Working
	Idle    = agent.Idle
	Blocked = agent.Blocked
	Limited = agent.Limited
)

// The kinds of sign.
const (
	SessionStarted    = agent.SessionStarted
	PersonPrompted    = agent.PersonPrompted
	OtherwisePrompted = agent.OtherwisePrompted
	Progressed        = agent.Progressed
	DialogOpened      = agent.DialogOpened
	DialogClosed      = agent.DialogClosed
	TurnDelayed       = agent.TurnDelayed
	TurnEnded         = agent.TurnEnded
	TurnFailed        = agent.TurnFailed
	TurnInterrupted   = agent.TurnInterrupted
	BackgroundBegan   = agent.BackgroundBegan
	BackgroundEnded   = agent.BackgroundEnded
)

// The kinds of failure.
const (
	LimitReached   = agent.LimitReached
	NotSignedIn    = agent.NotSignedIn
	OutOfCredit    = agent.OutOfCredit
	ContextFull    = agent.ContextFull
	RequestRefused = agent.RequestRefused
	ServerFailed   = agent.ServerFailed
)

// Errors that a route can wrap, for a CLI that is at work or that waits for the person.
var (
	ErrBusy        = agent.ErrBusy
	ErrNeedsPerson = agent.ErrNeedsPerson
)

// Clock spells a time of day, with its date unless that is today's.
func Clock(t, now time.Time) string { return agent.Clock(t, now) }

// IsBell reports whether a prompt that a CLI was given holds a bell, and so is not the person's.
func IsBell(prompt string) bool { return agent.IsBell(prompt) }
