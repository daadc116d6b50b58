package watchdog

import (
	"fmt"
	"slices"
	"time"

	"earshot/mesh/internal/agent"
	"earshot/mesh/internal/ident"
	"earshot/mesh/mail"
)

// A new kind gets a case in dueNotice, a constant in package mail, and a place in [mail.IsAskersNotice].

const (
	// leftAfter gives a new session time to take the name.
	leftAfter = 15 * time.Second
	// overdueAfter is the silence that makes a request without a due time overdue.
	overdueAfter = time.Hour
)

// A Notice is one that is due.
type Notice struct {
	agent.Notice
	Asker string
}

func (w *Watch) findNotices(team Team, chains *chains) {
	for i := range team.Open {
		request := &team.Open[i]
		if !ident.IsAgent(request.Peer) {
			continue // the person answers in their own time
		}
		if request.To.IsOnline || request.To.IsRunning { // it may yet die, or fall silent
			w.stepWithin(StepEvery)
		}
		w.give(request, w.dueNotice(request))
		w.give(request, w.overdueNotice(request, chains))
	}
}

func (w *Watch) give(request *Request, notice agent.Notice) {
	if notice.Kind == "" || slices.Contains(request.Notices, notice.Kind) {
		return
	}
	w.stepWithin(StepEvery) // it may fail to be written
	request.expectsNotice = true
	if w.isSettling {
		return
	}
	notice.Request = request.Request
	notice.Sentence = request.Peer + " " + notice.Sentence
	// The person is not called about what they did themselves, or have long forgotten. One that does not come up calls by itself.
	isOwnDoing := request.To.wasStopped(request) || request.To.IsStarting || request.To.IsOnline && request.To.isHeld(request)
	notice.IsQuiet = request.From.Name == ident.Human && (isOwnDoing || request.isForgotten)
	w.outcome.Notices = append(w.outcome.Notices, Notice{Notice: notice, Asker: request.From.Name})
}

// dueNotice returns the first kind that holds, which hides the later ones even after the asker has had it.
func (w *Watch) dueNotice(request *Request) agent.Notice {
	firstSeen := request.outOfReachAt
	request.outOfReachAt = agent.Time{}
	if request.hasLeft() {
		return w.leftNotice(request)
	}
	why := request.whyOutOfReach()
	if why == "" || request.hasHad(mail.NoticeUnreached) || request.hasHad(mail.NoticeIdle) { // which has told the asker as much
		return agent.Notice{}
	}

	// A short turn can fall between two steps.
	mayHaveWorked := !request.IsUnread && firstSeen.Wall.Before(request.To.Report.Since)
	if firstSeen.IsZero() || firstSeen.Wall.Before(request.Heard) || mayHaveWorked {
		firstSeen = w.now
	}
	request.outOfReachAt = firstSeen
	request.expectsNotice = true
	// A minute counts if this watch saw it pass, or if the folder proves it. Only the sender knows when a send was cut short.
	proved := w.now.Wall.Sub(agent.Latest(request.Time, request.Heard, request.To.Since, w.wokeAt.Wall))
	if !w.hasPassed(max(proved, w.now.Since(firstSeen)), agent.UnreachedAfter) {
		return agent.Notice{}
	}
	if !request.IsMissing {
		return agent.Notice{Kind: mail.NoticeUnreached, Sentence: "has not answered, and for a minute it could be neither woken nor reminded: " + why + "."}
	}
	// Another process may be between the two copies of a withdrawal.
	if !w.isAlone && !w.hasPassed(w.now.Since(firstSeen), StepEvery) {
		return agent.Notice{}
	}
	return agent.Notice{Kind: mail.NoticeUnreached, Sentence: why}
}

func (w *Watch) leftNotice(request *Request) agent.Notice {
	if request.hasHad(mail.NoticeLeft) {
		return agent.Notice{}
	}
	request.expectsNotice = true
	if !w.hasPassed(w.now.Wall.Sub(request.To.QuitAt), leftAfter) {
		return agent.Notice{}
	}
	how := "its session quit, died or took another name"
	if request.To.wasStopped(request) {
		how = "the person stopped it"
	}
	return agent.Notice{Kind: mail.NoticeLeft, Sentence: "has left without answering: " + how + ". A new session under that name will be told of the request."}
}

func (r *Request) hasHad(notice string) bool { return slices.Contains(r.Notices, notice) }

// hasLeft is false for a recipient that was gone before it was asked.
func (r *Request) hasLeft() bool {
	return !r.IsMissing && !r.To.QuitAt.IsZero() && !r.To.QuitAt.Before(r.Time)
}

// whyOutOfReach is "" if the recipient is at work on the request, or can be brought to it.
func (r *Request) whyOutOfReach() string {
	activity := r.To.Report.Activity
	switch {
	case r.IsMissing:
		return "does not have this request: its sending or its withdrawal was cut short, or a log was replaced. If the job is still needed, send it again."
	case r.To.IsWaiting, activity == agent.Blocked, activity == agent.Limited: // which have notices of their own
		return ""
	case activity == agent.Working && !r.IsUnread:
		return ""
	case r.To.Obstacle != agent.NoObstacle && r.To.Obstacle != agent.Unfetched:
		return r.To.Obstacle.String()
	case activity != agent.Working && r.IsUnread:
		return "it has not fetched the request"
	}
	return ""
}

// overdueNotice also notes whether the request is overdue now, which a word from its recipient can end.
func (w *Watch) overdueNotice(request *Request, chains *chains) agent.Notice {
	sentence := "has sent you nothing for an hour."
	if request.Due.IsZero() {
		w.countSilence(request, chains)
		request.isOverdue = request.silence >= overdueAfter
	} else {
		request.isOverdue = w.hasPassed(w.now.Wall.Sub(request.Due), 0)
		sentence = fmt.Sprintf("has not answered, and the answer was due at %s.", agent.Clock(request.Due, w.now.Wall))
	}
	if !request.isOverdue {
		return agent.Notice{}
	}
	w.outcome.Findings.Overdue = append(w.outcome.Findings.Overdue, request.part())
	if request.To.isWorking() {
		sentence += " It is still in a turn, which this does not end."
	}
	return agent.Notice{Kind: mail.NoticeOverdue, Sentence: sentence}
}

// countSilence leaves out the time in which a recipient cannot be expected to speak.
func (w *Watch) countSilence(request *Request, chains *chains) {
	to := request.To
	switch {
	case request.LastWord != request.lastWord:
		request.lastWord = request.LastWord
		request.silence = 0
	case request.isForgotten || !to.IsOnline || to.isHeld(request) || to.Report.Activity == agent.Limited:
	case chains.awaitsOwn(request):
	default:
		request.silence += min(w.seen, max(0, w.now.Wall.Sub(request.Time)))
	}
}
