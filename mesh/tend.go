package mesh

import "time"

// tendEvery is how often an owner looks at its activity and its requests, while there is anything to look at.
const tendEvery = time.Second

// startTending runs the owner's checks until it is idle and no request of or to it is open.
func (o *owner) startTending() {
	o.tendAgain = true
	if o.tending {
		return
	}
	o.tending = true
	go func() {
		ticker := time.NewTicker(tendEvery)
		defer ticker.Stop()
		for o.tend() {
			select {
			case <-ticker.C:
			case <-o.ctx.Done():
				return
			}
		}
	}()
}

// tend reports whether to go on.
func (o *owner) tend() bool {
	s := o.session
	s.mu.Lock()
	o.tendAgain = false
	s.mu.Unlock()

	o.probe()
	o.alertIfBlocked()
	owes := o.sendNotices()
	asks := o.checkAsked()

	s.mu.Lock()
	defer s.mu.Unlock()
	o.tending = owes || asks || o.tendAgain || s.activity.inTurn() || s.turnMayGoOn()
	return o.tending
}

// probe corrects the activity from the route's second source, or lets it lapse.
func (o *owner) probe() {
	s := o.session
	s.mu.Lock()
	probe := s.route.Probe
	mayBeWrong := s.activity.inTurn() && !s.route.ReportsEveryEnd || s.turnMayGoOn()
	s.mu.Unlock()
	if !mayBeWrong {
		return
	}
	began := time.Now()
	var found Activity
	if probe != nil {
		s.callingCLI.RLock()
		found = probe(o.ctx)
		s.callingCLI.RUnlock()
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	wasInTurn := s.activity.inTurn()
	s.activity.correct(found, began, o.mesh.now())
	if wasInTurn && s.activity.state == Idle {
		if s.route.StallsAfterInterrupt {
			s.activity.apply(Sign{Kind: TurnFailed}, o.mesh.now())
		}
		o.bell.endTurn(s.activity.turns)
		o.duties.endTurn("")
	}
	o.publishChanges()
}
