package web

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"earshot/cmd/internal/control"
)

// The calls in this file are for paired browsers only.

// listPatience keeps a server that is suspended from holding up the dialogs of the others.
const listPatience = 2 * time.Second

type dialogsRequest struct {
	Agents []string `json:"agents"`
	// Known has the ids of the dialogs that the page shows. Of those it gets only the id again.
	Known []string `json:"known"`
}

type agentDialogs struct {
	Agent   string           `json:"agent"`
	Dialogs []control.Dialog `json:"dialogs,omitempty"`
	// IsSilent says that its server did not tell in time, so that those that were open may still be.
	IsSilent bool `json:"is_silent,omitempty"`
}

func (a *api) person() control.Client { return control.Client{Mesh: a.mesh} }

func (a *api) dialogs(ctx context.Context, in dialogsRequest) ([]agentDialogs, error) {
	ctx, cancel := context.WithTimeout(ctx, listPatience)
	defer cancel()
	all := make([]agentDialogs, len(in.Agents))
	var calls errgroup.Group
	calls.SetLimit(16)
	for i, agent := range in.Agents {
		calls.Go(func() error {
			open, err := a.person().Dialogs(ctx, agent) // without them the page still says that the agent is blocked
			all[i] = agentDialogs{Agent: agent, Dialogs: abridged(open, in.Known), IsSilent: err != nil && ctx.Err() != nil}
			return nil
		})
	}
	return all, calls.Wait()
}

func abridged(open []control.Dialog, known []string) []control.Dialog {
	for i, dialog := range open {
		if slices.Contains(known, dialog.ID) {
			open[i] = control.Dialog{ID: dialog.ID}
		}
	}
	return open
}

type answerRequest struct {
	control.Answer
	Agent  string `json:"agent"`
	Dialog string `json:"dialog"`
}

// An answerOutcome is empty if the CLI has taken the answer.
type answerOutcome struct {
	IsGone bool `json:"is_gone,omitempty"`
	// Unconfirmed says why it is not known whether the CLI has taken an answer that it was sent.
	Unconfirmed string `json:"unconfirmed,omitempty"`
}

func (a *api) answer(ctx context.Context, in answerRequest) (answerOutcome, error) {
	err := a.person().Answer(ctx, in.Agent, in.Dialog, in.Answer)
	switch {
	case errors.Is(err, control.ErrGone):
		return answerOutcome{IsGone: true}, nil
	case errors.Is(err, control.ErrUnconfirmed):
		return answerOutcome{Unconfirmed: err.Error()}, nil
	}
	return answerOutcome{}, err
}

type interruptRequest struct {
	Agent string `json:"agent"`
}

type interruptOutcome struct {
	WasWorking bool `json:"was_working"`
}

func (a *api) interrupt(ctx context.Context, in interruptRequest) (interruptOutcome, error) {
	wasWorking, err := a.person().Interrupt(ctx, in.Agent)
	return interruptOutcome{WasWorking: wasWorking}, err
}
