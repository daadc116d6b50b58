package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/clis"
	"earshot/cmd/internal/clock"
	"earshot/cmd/internal/launch"
	"earshot/cmd/internal/refusal"
	"earshot/cmd/internal/render"
	"earshot/mesh"
)

const (
	// wakeableWithin is how long `run --wait` waits.
	wakeableWithin = time.Minute
	// lookEvery is how often a command that waits for an agent looks at it.
	lookEvery = 100 * time.Millisecond
)

func (a *app) runCommand() *cobra.Command {
	var wait bool
	command := &cobra.Command{
		Use:   "run NAME [-- COMMAND...]",
		Short: "Start an agent CLI under a name, in a tmux window",
		Long: "Start an agent CLI under a name, in a tmux window.\n" +
			"It gets this shell's folder and environment. `earshot attach` shows it, and `earshot stop` ends it.\n" +
			"Without a command, the name's last one is started again, in the folder that it had.",
		Example: `  earshot run reviewer -- codex
  earshot run --wait builder -- claude --model opus && earshot send builder "fix the build"
  earshot run reviewer`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: a.completeName,
		RunE:              a.action(func(ctx context.Context, args []string) error { return a.run(ctx, args[0], args[1:], wait) }),
	}
	command.Flags().BoolVar(&wait, "wait", false, "return once a message would wake the agent (exit 3 after 60 s)")
	return command
}

func (a *app) run(ctx context.Context, written string, args []string, wait bool) error {
	written, command, err := a.whatToRun(written, args)
	if err != nil {
		return err
	}
	if err := a.mesh.Writable(); err != nil {
		return err
	}
	if err := a.launcher.Check(); err != nil {
		return err
	}
	// On the roster at once, so that another project's run gets another name, and the next line of a script can write to it.
	name, err := a.mesh.Expect(mesh.FindProject(command.Dir), written)
	if err != nil {
		return err
	}
	ctx = interruptible(ctx)
	if err := a.launcher.Run(ctx, launch.Window{Name: name, Dir: command.Dir}, a.namedCommand(name, command)); err != nil {
		return err
	}
	if err := a.launcher.SaveCommand(name, command); err != nil {
		a.warn("the command was not saved for next time: " + err.Error())
	}
	err = a.show(named{Name: name}, func(out *strings.Builder) {
		fmt.Fprintf(out, "started %s in a tmux window of its own: %s\n", a.printer.Name(name), a.wayToWindows(ctx))
	})
	if err != nil || !wait {
		return err
	}
	return a.awaitWakeable(ctx, name)
}

// whatToRun returns who is meant, and its command if that can be started.
func (a *app) whatToRun(written string, args []string) (string, launch.Command, error) {
	command := launch.Command{Args: args}
	var err error
	if len(args) == 0 {
		written, command, err = a.lastCommand(written)
	} else {
		command.Dir, err = os.Getwd()
	}
	if err != nil {
		return "", command, err
	}
	if _, err := exec.LookPath(command.Args[0]); err != nil {
		return "", command, refusal.Errorf("cannot start %q (%v): give a program on the PATH or its path, then its arguments", command.Args[0], errors.Unwrap(err))
	}
	return written, command, nil
}

// lastCommand returns who is meant and what it last ran, and moves this process to that folder.
func (a *app) lastCommand(written string) (string, launch.Command, error) {
	const remedy = "give one after --, as `earshot run --help` shows"
	name, err := a.lastRunAs(written)
	if err != nil {
		return "", launch.Command{}, fmt.Errorf("%w. A new agent needs a command: %s", err, remedy)
	}
	command, found := a.launcher.LastCommand(name)
	if old, isThere := a.launcher.UntrustedCommand(name); !found && isThere {
		return "", command, refusal.Errorf("the last command of %s is only in earshot's folder, which sandboxes and containers can write to, so it was not started. "+
			"If it is yours, paste this once:\n  %s && %s",
			name, render.ShellWords("cd", "--", old.Dir), render.ShellWords(append([]string{"earshot", "run", name, "--"}, old.Args...)...))
	}
	if !found {
		return "", command, refusal.Errorf("%s has no earlier command to start again: %s", name, remedy)
	}
	// From there a relative path means what it meant.
	if err := os.Chdir(command.Dir); err != nil {
		return "", command, refusal.Errorf("%s last ran in %s (%v): go to its new folder, and give the command again", name, command.Dir, errors.Unwrap(err))
	}
	return name, command, nil
}

// lastRunAs returns the name under which the person last ran the written one in this project, or else whom it means here.
// The private state comes first, so that earshot's folder cannot have another project's command started in its place.
func (a *app) lastRunAs(written string) (string, error) {
	plain, err := mesh.ParseName(written)
	if err != nil {
		return "", err
	}
	project := currentProject()
	var name string
	var latest time.Time
	for _, candidate := range []string{plain, plain + "." + project.Name} {
		command, found := a.launcher.LastCommand(candidate)
		if found && command.Time.After(latest) && mesh.FindProject(command.Dir).Key == project.Key {
			name = candidate
			latest = command.Time
		}
	}
	if name != "" {
		return name, nil
	}
	return a.knownHere(written)
}

// awaitWakeable also ends if the command does.
func (a *app) awaitWakeable(ctx context.Context, name string) error {
	deadline := time.Now().Add(wakeableWithin)
	for {
		why := a.mesh.WhyNotWakeable(name)
		if why == "" {
			return nil
		}
		running, err := a.launcher.Started(ctx, []string{name})
		switch {
		case ctx.Err() != nil:
			return fmt.Errorf("%s was started, but the wait for it was interrupted", name)
		case err != nil:
			return err
		case len(running) == 0:
			return fmt.Errorf("the command of %s ended before it could be woken: if it failed, `earshot attach` shows why", name)
		case time.Now().After(deadline):
			message := fmt.Sprintf("%s runs, but after %.0f s a message would not wake it. %s `earshot attach` shows its window, where its CLI may be asking something", name, wakeableWithin.Seconds(), why)
			return exitError{code: exitTimedOut, message: message}
		}
		clock.Sleep(ctx, lookEvery)
	}
}

// namedCommand prepares a CLI to run as the named agent, in this shell's environment.
func (a *app) namedCommand(name string, command launch.Command) *exec.Cmd {
	program := command.Args[0]
	named := clis.ByProgram(program).WithName(command.Args[1:], name)
	child := exec.Command(program, named.Args...)
	child.Dir = command.Dir
	child.Env = slices.Concat(cli.AnonymousEnviron(), named.Env, []string{"EARSHOT_DIR=" + a.mesh.Dir(), "PWD=" + command.Dir})
	return child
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
		Use:    launch.TakeOverCommand + " FILE",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			a.started = true
			status, err := launch.TakeOver(args[0])
			if status != 0 {
				return exitError{code: status}
			}
			return err
		},
	}
}
