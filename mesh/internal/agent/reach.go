package agent

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"earshot/mesh/internal/ident"
)

// A Report is what a session tells other processes, through its profile.
type Report struct {
	// Wake names the route of its bell, if it has one, and WakeNote says why it has none.
	Wake     string `json:"wake,omitempty"`
	WakeNote string `json:"wake_note,omitempty"`
	// Stalled says why the bell cannot ring without the person's help.
	Stalled string `json:"stalled,omitempty"`
	// NextBell is set at a limit, and while a bell has not been followed by a fetch. Before then, another agent's mail rings none.
	NextBell time.Time `json:"next_bell,omitzero"`
	Doing
	// Error is the kind of error that ended its last turn, if its CLI has told that.
	Error FailureKind `json:"error,omitempty"`
	// MayBeLimited says that the running turn follows a limit, and has yet to show that this is over.
	MayBeLimited bool `json:"may_be_limited,omitempty"`
	// Interrupted is when the person last interrupted the session through earshot, unless it has had a turn since.
	Interrupted time.Time `json:"interrupted,omitzero"`
	// Changed is when the session last joined, ended a wait, or changed in anything but NextBell.
	Changed time.Time `json:"changed,omitzero"`
}

// Report returns what other processes should know of the session.
func (a *Agent) Report() Report { return a.report }

func (a *Agent) renewReport() {
	if a.named == nil {
		return
	}
	before := a.report
	report := Report{WakeNote: a.route.Why, Doing: a.doing(), NextBell: before.NextBell, Changed: before.Changed}
	if a.activity.interruptedByEarshot {
		report.Interrupted = a.interruption.at
	}
	if a.activity.failed {
		report.Error = a.activity.failure
	}
	if a.route.Ring != nil {
		report.Wake = a.route.Name
		report.WakeNote = ""
		report.Stalled = a.whyStalled()
	}
	report.MayBeLimited = a.activity.inTurn() && !a.limit.since.IsZero()
	report.HasTasks = report.Activity == Idle && a.hasBackground()
	if report != before || before.Changed.IsZero() {
		report.Changed = a.now.Wall
	}
	report.NextBell = a.nextBell()
	a.report = report
}

func (a *Agent) whyStalled() string {
	obstacle := cmp.Or(a.check.found, a.bell.obstacle)
	switch {
	case a.route.StallsAfterInterrupt && a.activity.interrupted && !a.activity.interruptedByEarshot:
		return "its turn was interrupted, and its CLI holds bells back until the person's next prompt"
	case obstacle != nil && !errors.Is(obstacle, ErrBusy):
		return obstacle.Error()
	}
	return ""
}

// Facts are what the folder says of a name. Any process can gather them, also when no session runs.
type Facts struct {
	Name string
	// Unreadable is why the profile could not be read, if it could not.
	Unreadable error
	// HasJoined says that somebody once had the name, IsOnline that a session or a command is there for
	// its mail, and IsWaiting that this blocks for mail.
	HasJoined, IsOnline, IsWaiting bool
	// Report is its session's, while that is online.
	Report Report
	// IsDismissed says that it may be blocked, and that the person wants to hear no more of that.
	IsDismissed bool
	// Seen is when the name was last used, at the latest.
	Seen time.Time
	// QuitAt is when its last session quit or died, at the latest. It is zero unless that is known to have happened.
	QuitAt time.Time

	Pause  Pause
	Budget Budget
}

// A Pause is the person's stop to an agent's bell.
type Pause struct {
	// There says that an agent on another machine is paused, or over its budget, on that one.
	ByName, OfAll, There bool
	// Since is when it began, at the latest.
	Since time.Time
}

// An Obstacle is what keeps mail from starting a turn.
type Obstacle int

// The obstacles. Where several hold, the first one counts.
const (
	NoObstacle Obstacle = iota
	Unknown
	NeverJoined
	Offline
	Muted
	NoBell
	OnDialog
	Stalled
	AtLimit
	Unfetched
)

// String is a fixed phrase, and so can be given as earshot's own word about an agent on any machine.
func (o Obstacle) String() string {
	return [...]string{
		NoObstacle:  "nothing is in the way",
		Unknown:     "its profile cannot be read",
		NeverJoined: "no agent has that name",
		Offline:     "it is offline",
		Muted:       "it is paused or over its wake budget, which `earshot resume` lifts",
		NoBell:      "it has no bell",
		OnDialog:    "it is on a dialog",
		Stalled:     "its bell cannot ring without the person's help",
		AtLimit:     "it has reached a usage or rate limit",
		Unfetched:   "it has not fetched its mail",
	}[o]
}

// A Reach is the one answer to whether mail would wake an agent. Statuses, notices, the roster and health all quote it.
type Reach struct {
	Obstacle Obstacle
	// Why is a sentence or two about the obstacle, with its remedy. It is empty for a client that never has a bell.
	Why string
	// Since is a time from which the answer has certainly been the same.
	Since time.Time
	// Muted says why a pause or the budget stops the bell, whatever else is in the way. Users see that as "held".
	Muted string

	Facts
}

// ReachOf works out the answer.
func ReachOf(f Facts, now time.Time) Reach {
	r := Reach{Facts: f, Since: f.Report.Changed}
	var mutedSince time.Time
	r.Muted, mutedSince = f.whyMuted(now)
	switch {
	case f.Unreadable != nil:
		r.Obstacle, r.Why = Unknown, "Its profile cannot be read: "+f.Unreadable.Error()
		r.Since = now
	case !f.HasJoined:
		r.Obstacle, r.Why = NeverJoined, "It has not joined."
	case !f.IsOnline:
		r.Obstacle, r.Why = Offline, "It is offline."
		r.Since = f.Seen
	case r.Muted != "":
		r.Obstacle, r.Why = Muted, "It is "+r.Muted+"."
		r.Since = Latest(r.Since, mutedSince)
	case f.Report.Wake == "":
		r.Obstacle, r.Why = NoBell, f.Report.WakeNote
	case f.Report.Activity == Blocked:
		r.Obstacle, r.Why = OnDialog, "It "+f.Report.dialog()+", and gets its mail once the person has answered that."
	case f.Report.Stalled != "":
		r.Obstacle, r.Why = Stalled, "Its bell cannot ring: "+f.Report.Stalled
	case f.Report.Activity == Limited && (f.Report.Retries || now.Before(f.Report.NextBell)):
		r.Obstacle, r.Why = AtLimit, "It "+f.Report.DescribeLimit(now)
	case now.Before(f.Report.NextBell):
		r.Obstacle = Unfetched
		r.Why = "It was rung for earlier mail and has not fetched it yet. It gets this with that fetch, and is not rung again before " +
			f.Report.NextBell.Local().Format("15:04") + "."
	}
	return r
}

// From returns the answer for mail from one sender. The person's rings even at a limit, or while an earlier bell is unanswered.
func (r Reach) From(sender string) Reach {
	if isPerson(sender) && (r.Obstacle == Unfetched || r.Obstacle == AtLimit && !r.Report.Retries) {
		r.Obstacle, r.Why = NoObstacle, ""
	}
	return r
}

// IsOnDialog reports whether a dialog calls the person.
func (f Facts) IsOnDialog() bool { return f.Report.Activity == Blocked && !f.IsDismissed }

// IsPausedHere tells the person's pause on this machine from a spent budget.
func (r Reach) IsPausedHere() bool { return r.Muted != "" && (r.Pause.ByName || r.Pause.OfAll) }

// Latest returns the last of some times.
func Latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

func (f Facts) whyMuted(now time.Time) (why string, since time.Time) {
	local, machine := ident.Split(f.Name)
	switch {
	case f.Pause.There:
		return fmt.Sprintf("paused or over its wake budget: `earshot resume %s` on %s lifts it", local, machine), time.Time{}
	case !ident.IsAgent(f.Name) || machine != "":
		return "", time.Time{}
	case f.Pause.ByName:
		return fmt.Sprintf("paused: `earshot resume %s` lifts it", f.Name), f.Pause.Since
	case f.Pause.OfAll:
		return "paused: `earshot resume` lifts it", f.Pause.Since
	case f.Budget.isSpent(now):
		until := f.Budget.SpentUntil.Local().Format("15:04")
		return fmt.Sprintf("over its wake budget until %s: `earshot resume %s` lifts it", until, f.Name), f.Budget.lastBell()
	}
	return "", time.Time{}
}

// A Budget limits an agent's bells, so that agents that keep waking each other stop by themselves.
type Budget struct {
	// Bells holds the Unix times of the last hour's bells, and SpentUntil is when the budget allows the next.
	Bells      []int64   `json:"bells,omitempty"`
	SpentUntil time.Time `json:"spent_until,omitzero"`
}

// Spend counts a bell. A budget of zero is no limit.
func (b *Budget) Spend(perHour int, now time.Time) {
	if perHour <= 0 {
		return
	}
	b.Bells = slices.DeleteFunc(b.Bells, func(rung int64) bool { return now.Sub(time.Unix(rung, 0)).Abs() >= time.Hour })
	b.Bells = append(b.Bells, now.Unix())
	b.Limit(perHour)
}

// Limit holds the bells so far against a budget, which may have changed since they rang.
func (b *Budget) Limit(perHour int) {
	b.SpentUntil = time.Time{}
	if over := len(b.Bells) - perHour; perHour > 0 && over >= 0 {
		b.SpentUntil = time.Unix(b.Bells[over], 0).UTC().Add(time.Hour)
	}
}

// isSpent disregards a time that a clock which was set back has left far in the future.
func (b Budget) isSpent(now time.Time) bool {
	return now.Before(b.SpentUntil) && b.SpentUntil.Sub(now) < time.Hour+time.Minute
}

func (b Budget) lastBell() time.Time {
	if len(b.Bells) == 0 {
		return time.Time{}
	}
	return time.Unix(b.Bells[len(b.Bells)-1]+1, 0)
}
