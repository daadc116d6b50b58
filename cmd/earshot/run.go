package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"earshot/cmd/internal/clis"
	"earshot/cmd/internal/pane"
	"earshot/cmd/internal/refusal"
	"earshot/cmd/internal/render"
	"earshot/mesh"
	"earshot/tmuxctl"
)

func (a *app) runCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "run NAME -- COMMAND...",
		Short: "Start an agent CLI under a name, in a tmux window",
		Long:  "Start an agent CLI under a name, in a tmux window.\nIt gets this shell's folder and environment. `earshot attach` shows it.",
		Example: `  earshot run reviewer -- codex
  earshot run builder -- claude --model opus`,
		Args:              cobra.MinimumNArgs(2),
		ValidArgsFunction: a.completeName,
		RunE: a.action(func(ctx context.Context, args []string) error {
			name, err := a.nameToRun(args[0])
			if err != nil {
				return err
			}
			if err := a.mesh.Writable(); err != nil {
				return err
			}
			cli, err := a.namedCommand(name, args[1:])
			if err != nil {
				return err
			}
			ctx = interruptible(ctx)
			err = a.panes.Run(ctx, name, cli)
			if errors.Is(err, tmuxctl.ErrRunning) {
				return refusal.Errorf("%v", err)
			}
			if err != nil {
				return err
			}
			// On the roster at once, so that the next line of a script can write to it.
			if _, err := a.mesh.Register(mesh.Request{Name: name}); err != nil {
				return err
			}
			return a.show(named{Name: name}, func(out *strings.Builder) {
				fmt.Fprintf(out, "started %s in a tmux window of its own: %s\n", a.printer.Name(name), a.wayToWindows(ctx))
			})
		}),
	}
}

// nameToRun returns the name that an agent started here gets, if that is free.
func (a *app) nameToRun(written string) (string, error) {
	dir, _ := os.Getwd() // without one, there is no project
	name, err := a.mesh.NameIn(mesh.FindProject(dir), written)
	if err != nil {
		return "", err
	}
	return a.mesh.Vacant(name)
}

// namedCommand prepares a CLI to run as the named agent, in this shell's folder and environment.
func (a *app) namedCommand(name string, args []string) (*exec.Cmd, error) {
	program := args[0]
	if _, err := exec.LookPath(program); err != nil {
		return nil, refusal.Errorf("cannot start %q (%v): give a program on the PATH or its path, then its arguments", program, errors.Unwrap(err))
	}
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	named := clis.Named(program, args[1:], name)
	cli := exec.Command(program, named.Args...)
	cli.Dir = dir
	cli.Env = slices.Concat(clis.AnonymousEnviron(), named.Env, []string{"EARSHOT_DIR=" + a.mesh.Dir()})
	return cli, nil
}

// wayToWindows says how to reach a window, with the person's own keys.
func (a *app) wayToWindows(ctx context.Context) string {
	keys := a.panes.Keys(ctx).ListWindows
	if keys == "" {
		return "`earshot attach`, then choose that window"
	}
	return "`earshot attach`, then " + render.Line(keys) + " lists the windows"
}

// launchCommand is what runs first in the window that run opens.
func (a *app) launchCommand() *cobra.Command {
	return &cobra.Command{
		Use:    pane.LaunchCommand + " FILE",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			a.started = true
			status, err := pane.Launch(args[0])
			if status != 0 {
				return exitError{code: status}
			}
			return err
		},
	}
}
