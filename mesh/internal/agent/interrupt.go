package agent

import "time"

// An interruption is the person's last `earshot interrupt`. It sets aside all that the agent's log held by then.
type interruption struct {
	// at is when it succeeded, and upTo how long the log was when it began.
	at   time.Time
	upTo int64
	// isUnderWay is set while the CLI is being told, and upToNext is then the upTo that a success would bring.
	isUnderWay bool
	upToNext   int64
}

// isSetAside reports whether the mail at an offset of the log is from before an interruption, and so rings no more.
func (n *named) isSetAside(start int64) bool {
	i := n.interruption
	return start < i.upTo || i.isUnderWay && start < i.upToNext
}

// Interrupting says that the CLI is about to be told to end its turn. No bell rings until [Interrupted].
type Interrupting struct{ LogSize int64 }

func (in Interrupting) apply(a *Agent) {
	a.interruption.isUnderWay = true
	a.interruption.upToNext = in.LogSize
}

// MayStartTurn reports whether a bell is on its way to an idle CLI, whose turn an interruption would come too early for.
func (a *Agent) MayStartTurn(now Time) bool {
	b := &a.bell
	return b.trying != nil || !a.activity.inTurn() && a.activity.turns == b.turnsAtTry && now.Since(b.succeededAt) < turnStart
}

// IsToGoOn reports whether a limit has stopped work that a bell would take up again. An interruption ends that work, though no turn runs.
func (a *Agent) IsToGoOn(box Mailbox) bool {
	mail, _ := a.toAnnounce(box)
	return a.activity.state == Limited && len(mail)+len(a.cutShort(box)) > 0
}

// Interrupted is the outcome. Without an error, no turn runs any more.
type Interrupted struct {
	Err error
	// IsUntold says that the CLI could not be told, but is known to run none.
	IsUntold bool
}

func (in Interrupted) apply(a *Agent) {
	if in.Err != nil {
		a.interruption.isUnderWay = false
		return
	}
	a.interruption = interruption{at: a.now.Wall, upTo: a.interruption.upToNext}
	a.bell.outstanding = false
	c := &a.activity
	if c.inTurn() {
		c.signAt = a.now
		a.endTurn(Sign{Kind: TurnInterrupted})
	}
	c.interruptedByEarshot = !in.IsUntold
}
