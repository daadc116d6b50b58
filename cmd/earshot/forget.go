package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"earshot/cmd/internal/pane"
	"earshot/cmd/internal/refusal"
)

type forgetOptions struct {
	offline, force bool
}

// forgotten is what forget prints with --json.
type forgotten struct {
	// Name is set if exactly one was forgotten.
	Name       string   `json:"name,omitempty"`
	Forgotten  []string `json:"forgotten"`
	MarkedRead int      `json:"marked_read,omitempty"`
}

func (a *app) forgetCommand() *cobra.Command {
	var options forgetOptions
	command := &cobra.Command{
		Use:   "forget NAME...",
		Short: "Take names off the list of agents and close their panes; their messages stay",
		Long: "Take names off the list of agents and close their panes. Their messages stay, and new mail brings a name back.\n" +
			"One that is running or has unread mail is kept, and the others are still forgotten.",
		Example:           "  earshot forget claude-2 codex-3\n  earshot forget --offline --force",
		ValidArgsFunction: a.completeNames,
		RunE:              a.action(func(ctx context.Context, args []string) error { return a.forget(ctx, args, options) }),
	}
	command.Flags().BoolVar(&options.offline, "offline", false, "forget all that are offline")
	command.Flags().BoolVar(&options.force, "force", false, "also forget those with unread mail, and mark it as read")
	return command
}

func (a *app) forget(ctx context.Context, args []string, options forgetOptions) error {
	names, err := a.namesToForget(ctx, args, options)
	if err != nil {
		return err
	}
	result := forgotten{Forgotten: []string{}}
	var kept []error
	for _, name := range names {
		marked, err := a.mesh.Forget(name, options.force)
		result.MarkedRead += marked
		if err != nil {
			kept = append(kept, err)
			continue
		}
		result.Forgotten = append(result.Forgotten, name)
	}
	if len(result.Forgotten) == 0 && len(kept) > 0 {
		return errors.Join(kept...)
	}
	if len(result.Forgotten) == 1 {
		result.Name = result.Forgotten[0]
	}
	printErr := a.show(result, func(out *strings.Builder) { a.writeForgotten(out, result) })
	a.clearAway(ctx, result.Forgotten)
	return errors.Join(printErr, errors.Join(kept...))
}

// namesToForget refuses them all if one is unknown.
func (a *app) namesToForget(ctx context.Context, args []string, options forgetOptions) ([]string, error) {
	switch {
	case options.offline == (len(args) > 0):
		return nil, refusal.Errorf("give either names or --offline: see `earshot forget --help`")
	case options.offline:
		return a.offlineAndEnded(ctx)
	}
	return resolveNames(args, a.known)
}

// offlineAndEnded leaves out those whose command still runs: a CLI that has yet to join may have its first job waiting.
func (a *app) offlineAndEnded(ctx context.Context) ([]string, error) {
	offline, err := a.mesh.View().Offline()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, pane.Patience())
	defer cancel()
	running, _ := a.launcher.Started(ctx, offline) // without tmux, run has started nothing
	for _, name := range running {
		a.remark("Kept %s, whose command still runs: `earshot stop %s` ends it.", name, name)
	}
	return slices.DeleteFunc(offline, func(name string) bool { return slices.Contains(running, name) }), nil
}

func (a *app) writeForgotten(out *strings.Builder, result forgotten) {
	var names []string
	for _, name := range result.Forgotten {
		names = append(names, a.printer.Name(name))
	}
	switch len(names) {
	case 0:
		fmt.Fprintln(out, "nobody to forget")
	case 1:
		fmt.Fprintf(out, "forgot %s; its log stays\n", names[0])
	default:
		fmt.Fprintf(out, "forgot %d agents: %s; their logs stay\n", len(names), strings.Join(names, ", "))
	}
	if result.MarkedRead > 0 {
		fmt.Fprintf(out, "marked %s as read\n", plural(result.MarkedRead, "message"))
	}
}

// clearAway removes what is left of forgotten agents outside the mesh.
func (a *app) clearAway(ctx context.Context, names []string) {
	for _, name := range names {
		a.launcher.ForgetCommand(name)
	}
	for _, name := range names {
		if err := a.closePanes(ctx, name); err != nil {
			a.remark("The pane of %s, and any later ones, could not be closed: %v", name, err)
			return // a hung tmux would cost each of them the wait
		}
	}
}

func (a *app) closePanes(ctx context.Context, name string) error {
	ctx, cancel := context.WithTimeout(ctx, pane.Patience())
	defer cancel()
	if err := a.panes.Remove(ctx, name); err != nil {
		return err
	}
	_, err := a.launcher.CloseDeadWindow(ctx, name)
	return err
}
