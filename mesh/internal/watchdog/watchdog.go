// Package watchdog decides which open requests earn their askers the notices left and unreached: those
// that no session of the recipient's can write. The notices idle and blocked come from package agent.
//
// It does no I/O, reads no clock and starts no goroutine, so any process can keep the watch.
// A new kind gets a case in dueNotice, a constant in package mail, and a place in [mail.IsAskersNotice].
// Each rule has a scenario in mesh/testdata/scenarios.
package watchdog

import (
	"slices"
	"time"

	"earshot/mesh/internal/agent"
	"earshot/mesh/internal/ident"
	"earshot/mesh/mail"
)

const (
	// leftAfter gives a new session time to take the name.
	leftAfter = 15 * time.Second
	// longestGap is the most time between two steps that the watch counts as having seen.
	longestGap = 15 * time.Second
)

// A Request is one recipient's part in an open request, as the folder shows it now. Peer is the recipient.
type Request struct {
	agent.Request
	// Heard is when the recipient last wrote about it, and Notices has the kinds that the asker has had.
	Heard   time.Time
	Notices []string
	// IsMissing says that the recipient's log does not have it as open.
	IsMissing bool
	Reach     agent.Reach
}

// A Watch remembers what it has seen. The zero value has seen nothing, and goes by the times in the folder.
type Watch struct {
	steppedAt agent.Time
	// wokeAt is when the watch last went on after a gap, as when the machine has slept.
	wokeAt time.Time
	// outOfReach holds since when each recipient has been seen to be so.
	outOfReach map[part]agent.Time
}

type part struct{ id, recipient string }

// Step takes all the open requests, and returns the notices that are due.
func (w *Watch) Step(now agent.Time, open []Request) (due []agent.Notice) {
	if !w.steppedAt.IsZero() && now.Wall.Sub(w.steppedAt.Wall).Abs() > longestGap {
		w.wokeAt = now.Wall
		w.outOfReach = nil
	}
	w.steppedAt = now

	seenBefore := w.outOfReach
	w.outOfReach = map[part]agent.Time{}
	for _, request := range open {
		if !ident.IsAgent(request.Peer) {
			continue // the person answers in their own time
		}
		notice := w.dueNotice(now, request, seenBefore)
		if notice.Kind != "" && !slices.Contains(request.Notices, notice.Kind) {
			notice.Request = request.Request
			notice.Sentence = request.Peer + " " + notice.Sentence
			due = append(due, notice)
		}
	}
	return due
}

// dueNotice returns the first kind that holds, which hides the later ones even after the asker has had it.
func (w *Watch) dueNotice(now agent.Time, request Request, seenBefore map[part]agent.Time) agent.Notice {
	if request.hasLeft() {
		if now.Wall.Sub(request.Reach.QuitAt) < leftAfter {
			return agent.Notice{}
		}
		return agent.Notice{Kind: mail.NoticeLeft, Sentence: "has left without answering: its session quit, died or took another name. A new session under that name will be told of the request."}
	}
	why := request.whyOutOfReach()
	if why == "" || slices.Contains(request.Notices, mail.NoticeIdle) { // which has told the asker as much
		return agent.Notice{}
	}

	key := part{id: request.ID, recipient: request.Peer}
	firstSeen, wasSeen := seenBefore[key]
	if !wasSeen || firstSeen.Wall.Before(request.Heard) {
		firstSeen = now
	}
	w.outOfReach[key] = firstSeen
	// A minute counts if this watch saw it pass, or if the folder proves it. Only the sender knows when a send was cut short.
	proved := now.Wall.Sub(agent.Latest(request.Time, request.Heard, request.Reach.Since, w.wokeAt))
	if max(proved, now.Since(firstSeen)) < agent.UnreachedAfter {
		return agent.Notice{}
	}
	if request.IsMissing {
		return agent.Notice{Kind: mail.NoticeUnreached, Sentence: why}
	}
	return agent.Notice{Kind: mail.NoticeUnreached, Sentence: "has not answered, and for a minute it could be neither woken nor reminded: " + why + "."}
}

// hasLeft is false for a recipient that was gone before it was asked.
func (r Request) hasLeft() bool {
	return !r.IsMissing && !r.Reach.QuitAt.IsZero() && !r.Reach.QuitAt.Before(r.Time)
}

// whyOutOfReach is "" if the recipient is at work on the request, or can be brought to it.
func (r Request) whyOutOfReach() string {
	activity := r.Reach.Report.Activity
	switch {
	case r.IsMissing:
		return "does not have this request: its sending or its withdrawal was cut short, or a log was replaced. If the job is still needed, send it again."
	case r.Reach.IsWaiting, activity == agent.Blocked, r.Reach.Obstacle == agent.AtLimit: // which have notices of their own
		return ""
	case activity == agent.Working && !r.IsUnread:
		return ""
	case r.Reach.Obstacle != agent.NoObstacle && r.Reach.Obstacle != agent.Unfetched:
		return r.Reach.Obstacle.String()
	case activity != agent.Working && r.IsUnread:
		return "it has not fetched the request"
	}
	return ""
}
