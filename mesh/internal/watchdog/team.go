package watchdog

import (
	"time"

	"earshot/mesh/internal/agent"
	"earshot/mesh/mail"
)

// A Team is what the folder shows now.
type Team struct {
	// Open has the open requests that were made on this machine.
	Open []Request
	// Parties has their askers and recipients, and the agents that are being started.
	Parties map[string]*Party
}

// A Party is an agent, the person or a script.
type Party struct {
	agent.Reach
	// IsRunning says that a session has its name, even if that is suspended.
	IsRunning bool
	// MailAt is the time of its newest unread mail that is not quiet, and Answer is its oldest unread answer. Only an asker has them.
	MailAt time.Time
	Answer agent.Mail
	// StartedAt is when the person last started it, and StoppedAt when they stopped it since.
	StartedAt, StoppedAt time.Time
	// IsStarting says that it has not joined since StartedAt, and HasCalled that the person has been told so.
	IsStarting, HasCalled bool
	// IsPaused tells the person's pause from a spent budget.
	IsPaused bool
	// AwaitsReset is that of its Report.
	AwaitsReset bool
	// IsHelpedThere says that its own machine lists it in [mail.Findings.Helped].
	IsHelpedThere bool
}

// A Request is one recipient's part in an open request. Peer is the recipient's name.
type Request struct {
	agent.Request
	From, To *Party
	// Due is zero unless the asker gave one.
	Due time.Time
	// Heard is when the recipient last wrote about it, and Notices has the kinds that the asker has had.
	Heard   time.Time
	Notices []string
	// LastWord changes with each message or notice from the recipient to the asker, whatever it is about.
	LastWord string
	// IsMissing says that the recipient's log does not have it as open.
	IsMissing bool
	// CalledAt is the time of the newest notice about it that waits for the person.
	CalledAt time.Time

	*memory
	// expectsNotice says that one is due now, or will be unless something changes.
	expectsNotice bool
}

func (r *Request) part() mail.Part { return mail.Part{Request: r.ID, Recipient: r.Peer} }

// isWorking is false for a turn that only waits for mail.
func (p *Party) isWorking() bool { return p.Report.Activity == agent.Working && !p.IsWaiting }

func (p *Party) canBeWoken() bool {
	return p.IsWaiting || p.Obstacle == agent.NoObstacle || p.Obstacle == agent.Unfetched
}

// wasStopped reports whether the person has stopped it since a request was made.
func (p *Party) wasStopped(r *Request) bool { return p.StoppedAt.After(r.Time) }

// isHeld reports whether the person themselves keeps it from a request.
func (p *Party) isHeld(r *Request) bool {
	return p.wasStopped(r) || !p.isWorking() && (p.IsPaused || p.Report.Interrupted.After(r.Time))
}
