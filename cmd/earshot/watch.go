package main

import (
	"context"
	"errors"
	"os"
	"runtime"
	"syscall"

	"github.com/spf13/cobra"

	"earshot/cmd/internal/pane"
	"earshot/cmd/internal/refusal"
	"earshot/mesh"
)

func (a *app) watchCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "watch [NAME]",
		Short: "Show messages live in this terminal, with no need for tmux",
		Long: `Show one agent's messages live, or without a name, everyone's.
A line that you type is sent from human. Ctrl-C leaves. Watching marks nothing read.`,
		Example: `  earshot watch
  earshot watch codex
  earshot watch changes`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeName,
		RunE: a.action(func(ctx context.Context, args []string) error {
			name, err := a.viewed(args)
			if err != nil {
				return err
			}
			runtime.GOMAXPROCS(1) // a viewer only passes lines along, and handing them between threads costs more than the work
			view := pane.View{Mesh: a.mesh, Manager: a.panes, Name: name}
			if err := view.Watch(interruptible(ctx), os.Stdin, os.Stdout); !errors.Is(err, syscall.EPIPE) {
				return err
			}
			return nil // the reader has seen enough
		}),
	}
}

// viewed returns the name that a command is to show, or "" for everyone.
func (a *app) viewed(args []string) (string, error) {
	if a.json {
		return "", refusal.Errorf("a live view has no JSON form: use `earshot history --json`, or follow the files in %s", a.mesh.Dir())
	}
	if len(args) == 0 || args[0] == "*" {
		return "", nil
	}
	name, err := mesh.ParseName(args[0])
	if name == "all" || name == "everyone" {
		return "", nil
	}
	return name, err
}
