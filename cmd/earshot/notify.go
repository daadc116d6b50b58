package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"earshot/cmd/internal/alert"
	"earshot/mesh"
)

func (a *app) expectAlert(reason mesh.Alert) { a.notifier.Expect(reason) }
func (a *app) notify(reason mesh.Alert)      { a.notifier.Notify(reason) }

// notifyCommand is the process that delivers the alerts that are due.
func (a *app) notifyCommand() *cobra.Command {
	return &cobra.Command{
		Use:    alert.Command,
		Hidden: true,
		RunE: a.action(func(ctx context.Context, _ []string) error {
			return alert.Run(interruptible(ctx), a.mesh, os.Stdin)
		}),
	}
}
