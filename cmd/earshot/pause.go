package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"earshot/mesh"
)

// pauseState is the result of pause and resume.
type pauseState struct {
	Name   string `json:"name,omitempty"`
	Paused bool   `json:"paused"`
}

func (a *app) pauseCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "pause [NAME]",
		Short:             "Stop one agent's bell, or all; mail is kept",
		Example:           "  earshot pause\n  earshot pause codex",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeName,
		RunE: a.action(func(_ context.Context, args []string) error {
			if err := a.mesh.Pause(optional(args)); err != nil {
				return err
			}
			return a.showPauseState("paused", pauseState{Name: optional(args), Paused: true})
		}),
	}
}

func (a *app) resumeCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "resume [NAME]",
		Short:             "Let bells ring again, after a pause or a spent wake budget",
		Example:           "  earshot resume\n  earshot resume codex",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeName,
		RunE: a.action(func(_ context.Context, args []string) error {
			if err := a.mesh.Resume(optional(args)); err != nil {
				return err
			}
			return a.showPauseState("resumed", pauseState{Name: optional(args)})
		}),
	}
}

func (a *app) showPauseState(verb string, state pauseState) error {
	state.Name, _ = mesh.ParseName(state.Name) // no name stays empty, and means everyone
	return a.show(state, func(out *strings.Builder) {
		fmt.Fprintf(out, "%s bells for %s\n", verb, cmp.Or(state.Name, "everyone"))
	})
}
