package main

import (
	"context"

	"github.com/spf13/cobra"

	"earshot/cmd/internal/keeper"
)

// keepWatchCommand is the process that keeps the watch. Other earshot processes start it.
func (a *app) keepWatchCommand() *cobra.Command {
	var detach bool
	command := &cobra.Command{
		Use:    keeper.Command,
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: a.action(func(ctx context.Context, _ []string) error {
			if detach {
				return a.keeper.StartChild()
			}
			return a.keeper.Keep(interruptible(ctx), a.mesh, a.notifier.Tend)
		}),
	}
	command.Flags().BoolVar(&detach, keeper.DetachFlag, false, "")
	return command
}
