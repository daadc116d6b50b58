package mesh

import (
	"context"
	"errors"
	"time"

	"earshot/mesh/internal/agent"
)

// An Interrupter ends a CLI's running turn and that turn's command. It returns no error only once no turn is known to run.
// Its error matches [errors.ErrUnsupported] if it has no way to do so, nor to tell whether one runs.
type Interrupter func(context.Context) (wasWorking bool, err error)

// Interrupt ends the session's turn for the person. If that succeeds, nothing that its log
// holds so far rings it again, and those whom it owes an answer get a quiet notice.
// An agent that was to go on after a limit counts as working.
func (s *Session) Interrupt(ctx context.Context, interrupt Interrupter) (wasWorking bool, err error) {
	s.interrupting.Lock()
	defer s.interrupting.Unlock()
	o, wasToGoOn, err := s.beginInterrupt()
	if err != nil {
		return false, err
	}
	for s.mayStartTurn() && ctx.Err() == nil {
		time.Sleep(20 * time.Millisecond)
	}
	wasWorking, err = interrupt(ctx)

	s.mu.Lock()
	defer s.mu.Unlock()
	isUntold := errors.Is(err, errors.ErrUnsupported) && s.agent.IsAtRest()
	if isUntold {
		err = nil
	}
	o.step(agent.Interrupted{Err: err, IsUntold: isUntold})
	o.look()
	return wasWorking || wasToGoOn, err
}

func (s *Session) beginInterrupt() (o *owner, wasToGoOn bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	o = s.owner()
	if o == nil {
		return nil, false, errNoName
	}
	box, _ := o.readMailbox()
	wasToGoOn = s.agent.IsToGoOn(box)
	size, err := s.mesh.mail.Size(o.name)
	if err == nil {
		o.step(agent.Interrupting{LogSize: size})
	}
	return o, wasToGoOn, err
}

func (s *Session) mayStartTurn() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.owner() != nil && s.agent.MayStartTurn(s.mesh.clock())
}
