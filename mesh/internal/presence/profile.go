// Package presence keeps what is known of each name apart from its mail: who
// owns it, whether it is online or waiting, and whether its bell may ring.
//
// All of it lives outside logs/, so losing it loses no mail. [Store.Profile]
// reads a name's profile, and [Store.Update] changes it.
package presence

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"earshot/logs"
	"earshot/mesh/internal/agent"
	"earshot/mesh/internal/ident"
	"earshot/mesh/mail"
)

const (
	// Heartbeat is how often an owner rewrites its profile.
	Heartbeat = 5 * time.Second
	// OfflineAfter is how long an owner counts as online after a heartbeat.
	OfflineAfter = 15 * time.Second
	// Recently is how long after it was last seen a group or "*" still reaches an agent.
	Recently = 24 * time.Hour

	// MaxAbout is in characters.
	MaxAbout  = 500
	MaxGroups = 16
)

// A Profile is the file agents/NAME.json.
type Profile struct {
	// These are the public part of its session's identity.
	CLI     string       `json:"cli,omitempty"`
	Cwd     string       `json:"cwd,omitempty"`
	Project mail.Project `json:"project,omitzero"`

	About  string   `json:"about,omitempty"`
	Groups []string `json:"groups,omitempty"`

	// Seen is the last heartbeat, command or registration.
	Seen      time.Time `json:"seen,omitzero"`
	Joined    bool      `json:"joined,omitempty"`
	Forgotten bool      `json:"forgotten,omitempty"`
	// OnlyNamed is set from an automatic naming until the name's first mail or call.
	OnlyNamed bool `json:"only_named,omitempty"`
	// Expected is set from the start of an agent's CLI in Project until that joins.
	Expected bool `json:"expected,omitempty"`
	// StartedAt is when the person last started its CLI through earshot, and StartHasCalled says that they were told it has not come up.
	StartedAt      time.Time `json:"started_at,omitzero"`
	StartHasCalled bool      `json:"start_called,omitempty"`
	// StoppedAt is when the person stopped its last session.
	StoppedAt time.Time `json:"stopped_at,omitzero"`
	// DismissedDialog is when the last dialog opened that the person took off their list, since it may have closed unseen.
	DismissedDialog time.Time `json:"dismissed_dialog,omitzero"`
	// Branch is the one that was checked out in Cwd at the last heartbeat.
	Branch string `json:"branch,omitempty"`

	Owner *Owner `json:"owner,omitempty"`
	Wait  *Wait  `json:"wait,omitempty"`

	agent.Budget
	// Resumes counts the uses of `earshot resume`. When it changes, the owner rings again.
	Resumes int `json:"resumes,omitempty"`
	// PingsSeen is an offset in the log of pings.
	PingsSeen int64 `json:"pings_seen,omitempty"`

	// MutedThere says that a remote agent is paused, or over its budget, on its own machine.
	MutedThere bool `json:"held_there,omitempty"`
	// PausedThere says that it is the pause, and HelpedThere that its machine's watch lists it as helped.
	PausedThere bool `json:"paused_there,omitempty"`
	HelpedThere bool `json:"helped_there,omitempty"`
	// QuitThere says that a remote agent's session has quit or died, and is not just out of reach.
	QuitThere bool `json:"quit_there,omitempty"`
	// Link is the link's state. It is set only in the link's own profile.
	Link json.RawMessage `json:"link,omitempty"`

	// unreadable is why the file could not be read, if it is there. Anyone may then own the name.
	unreadable error
}

// An Owner is the session that has a name, or last had it.
type Owner struct {
	// Token is random, and known only to that session.
	Token string `json:"token"`
	// Version is that of the program behind the session.
	Version string `json:"version,omitempty"`
	logs.Process
	agent.Report
	// Left keeps the token after a clean exit, so that an earlier owner still learns that it lost the name.
	Left bool `json:"left,omitempty"`
	// LeftAt is when its session ended, if that was seen. A command moves the profile's Seen on.
	LeftAt time.Time `json:"left_at,omitzero"`
}

// A Wait tells senders that a process is blocked, waiting for the name's mail.
type Wait struct {
	logs.Process
	Until time.Time `json:"until"`
	// ForAnswer is set for a wait that quiet mail does not end.
	ForAnswer bool `json:"for_answer,omitempty"`
	// OnlyFrom, if set, names the senders whose mail the wait takes.
	OnlyFrom []string `json:"only_from,omitempty"`
}

// EndsFor reports whether a message would end the wait.
func (w *Wait) EndsFor(from string, quiet bool) bool {
	if len(w.OnlyFrom) > 0 {
		return slices.Contains(w.OnlyFrom, from)
	}
	return !quiet || !w.ForAnswer
}

// Within reports whether two times are less than span apart. It looks both
// ways, since a clock that was set back leaves times in the future.
func Within(span time.Duration, then, now time.Time) bool { return now.Sub(then).Abs() < span }

// HasOwner reports whether a session took the name and has not given it up. It may have died since.
func (p *Profile) HasOwner() bool { return p.Owner != nil && !p.Owner.Left }

// Beating reports whether the owner's heartbeats still come.
func (p *Profile) Beating(now time.Time) bool {
	return p.HasOwner() && Within(OfflineAfter, p.Seen, now) && p.Owner.Liveness() != logs.Dead
}

// Owned reports whether the name is taken. A suspended owner is offline but keeps it.
func (p *Profile) Owned(now time.Time) bool {
	return p.unreadable != nil || p.Beating(now) || p.HasOwner() && p.Owner.Liveness() == logs.Alive
}

// Waiting reports whether a session or a command is blocked, waiting for the name's mail.
func (p *Profile) Waiting(now time.Time) bool {
	return p.Wait != nil && now.Before(p.Wait.Until) && Within(OfflineAfter, p.Seen, now) && p.Wait.Liveness() != logs.Dead
}

// Online reports whether anyone is there to read the name's mail.
func (p *Profile) Online(now time.Time) bool { return p.Beating(now) || p.Waiting(now) }

// Claimed tells a name that has joined or is registered from one that was only written to.
func (p *Profile) Claimed() bool { return !p.Forgotten && (p.Joined || !p.Seen.IsZero()) }

// IsExpected reports whether a session that was started under the name may still join.
func (p *Profile) IsExpected(now time.Time) bool { return p.Expected && Within(Recently, p.Seen, now) }

// IsStarting reports whether the person has started its CLI, and that has neither joined nor been stopped.
func (p *Profile) IsStarting(now time.Time) bool {
	return p.Expected && Within(Recently, p.StartedAt, now) && p.StoppedAt.IsZero() && !p.Forgotten
}

// WasForgotten tells a name that the person took off the roster from one that left it because it was only named.
func (p *Profile) WasForgotten() bool { return p.Forgotten && !p.OnlyNamed }

// HasQuit reports whether the name's last session has quit or provably died, and nobody reads its mail now.
func (p *Profile) HasQuit(name string, now time.Time) bool {
	if ident.IsRemote(name) {
		return p.QuitThere // here its owner is the link
	}
	return p.Owner != nil && (p.Owner.Left || p.Owner.Liveness() == logs.Dead) && !p.Waiting(now)
}

// AllGroups adds its repository's groups to those that the agent named.
func (p *Profile) AllGroups() []string {
	groups := slices.Concat(p.Groups, p.Project.Groups())
	slices.Sort(groups)
	return slices.Compact(groups)
}

// Touch notes that someone who does not own the name has used it.
func (p *Profile) Touch(now time.Time) {
	if p.Owned(now) {
		return // Seen is the owner's heartbeat
	}
	if p.Owner != nil {
		p.Owner.LeftAt = p.endOfOwner()
		p.Owner.Left = true
	}
	p.Seen = now
	p.Forgotten = false
	p.OnlyNamed = false
}

// DescribeOwner names the owner, for an error message. The name must be owned.
func (p *Profile) DescribeOwner() string {
	if p.unreadable != nil {
		return fmt.Sprintf("whoever is in its profile, which cannot be read (%v)", p.unreadable)
	}
	owner := fmt.Sprintf("a live session (pid %d", p.Owner.PID)
	if p.CLI != "" {
		owner += ", " + p.CLI
	}
	if p.Cwd != "" {
		owner += ", in " + p.Cwd
	}
	return owner + ")"
}
