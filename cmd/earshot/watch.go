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
	"earshot/cmd/internal/tui"
	"earshot/mesh"
)

func (a *app) watchCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "watch [NAME]",
		Short: "Show messages live in this terminal, with no need for tmux",
		Long: `Show one agent's messages live, or without a name, everyone's. "changes" shows the pings.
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
			return a.runLive(ctx, func(ctx context.Context) error { return a.watch(ctx, name) })
		}),
	}
}

// runLive runs a live view, in a pane as that pane's program.
func (a *app) runLive(ctx context.Context, view func(context.Context) error) error {
	runtime.GOMAXPROCS(1) // a viewer only passes lines along, and handing them between threads costs more than the work
	if pane.Inside() {
		return a.panes.Occupy(interruptible(ctx), view)
	}
	return view(interruptible(ctx))
}

func (a *app) watch(ctx context.Context, name string) error {
	view := tui.View{
		Mesh:    a.mesh,
		Name:    name,
		Poll:    a.settings.panes.Poll,
		Project: currentProject(),
		Panes:   a.panes,
		InPane:  pane.Inside(),
		Linger:  a.settings.panes.Linger,
	}
	return unlessReaderLeft(view.Watch(ctx, os.Stdin, os.Stdout))
}

func unlessReaderLeft(err error) error {
	if errors.Is(err, syscall.EPIPE) {
		return nil // the reader has seen enough
	}
	return err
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
