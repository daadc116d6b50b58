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
		Use:   "pause [NAME]",
		Short: "Stop mail from waking one agent, or all; the mail is kept",
		Long: "Stop mail from waking one agent, or all, until `earshot resume`.\n" +
			"The mail is kept, and an agent that looks for it or is waiting for it still gets it.",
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
		Use:   "resume [NAME]",
		Short: "Let mail wake agents again, after a pause or too many wakes in an hour",
		Long: "Let mail wake one agent again, or all. Unread mail does so at once.\n" +
			"This ends a pause, and renews the wake budget: EARSHOT_WAKES_PER_HOUR wakes (60) for each agent.",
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
