package agent

import "slices"

// ToolEnded asks for a [Hint]: a bell for the CLI to show its model in the middle of a turn. It is for a CLI
// whose own bell waits for the turn's end. One hint comes until the agent fetches, and it counts as a bell.
type ToolEnded struct{ Mailbox }

func (in ToolEnded) apply(a *Agent) {
	b := &a.bell
	a.catchUp(in.Mailbox)
	mail, _ := a.toAnnounce(in.Mailbox)
	if b.hinted || a.calls.Waiting || len(mail) == 0 {
		return
	}
	hint := a.newRing(mail)
	// If a bell for the same mail waits in the CLI's queue, the hint only brings that forward.
	isNews := hint.newest().ID != b.announced.ID
	if isNews && in.Muted != "" || !isNews && !b.outstanding {
		return
	}
	b.hinted = true
	if isNews {
		a.noteAnnounced(hint)
		b.rungByHint = true
		a.emit(SpendWake{})
	}
	a.explain("hinted: " + hint.news())
	a.emit(Hint{Sentence: hint.sentence()})
}

// BellArrived says that a bell has left the CLI's queue. The answer is [DropBell] if it would
// find nothing to do, as when a hint has led to the fetch meanwhile.
type BellArrived struct{ Mailbox }

func (in BellArrived) apply(a *Agent) {
	isReminderFor := func(request Request) bool {
		d := a.duties.of(request)
		remindedNow := !d.remindedAt.IsZero() && d.turnsAtReminder == a.activity.turns
		isDue := remindedNow || d.untold || a.activity.stoppedByLimit || a.isNeglected(request, in.Mailbox)
		return isDue && !a.isSetAside(request.Start)
	}
	mail, _ := a.toAnnounce(in.Mailbox)
	if !isWorthATurn(mail) && !slices.ContainsFunc(in.Owed, isReminderFor) {
		a.explain("dropped a queued bell: Its mail has been fetched, or set aside.")
		a.bell.outstanding = a.bell.outstanding && !a.bell.announced.IsQuiet // no fetch will follow
		a.emit(DropBell{})
	}
}
