package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"earshot/cmd/internal/launch"
	"earshot/cmd/internal/refusal"
	"earshot/cmd/internal/render"
	"earshot/cmd/internal/team"
	"earshot/mesh"
)

// lookEvery is how often a command that waits for an agent looks at it.
const lookEvery = 100 * time.Millisecond

type runOptions struct {
	wait, worktree, resume bool
	// role is nil if none was given, since "" takes the last one away.
	role *string
}

func (a *app) runCommand() *cobra.Command {
	var options runOptions
	command := &cobra.Command{
		Use:   "run NAME [-- COMMAND...]",
		Short: "Start an agent CLI under a name, in a tmux window",
		Long: "Start an agent CLI under a name, in a tmux window.\n" +
			"It gets this shell's folder and environment. `earshot attach` shows it, and `earshot stop` ends it.\n" +
			"Without a command, the name's last one is started again, in the folder and with the role that it had.",
		Example: `  earshot run reviewer --role "Review, and change nothing." -- codex
  earshot run --wait --worktree builder -- claude --model opus && earshot send builder "fix the build"
  earshot run reviewer --resume`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: a.completeName,
		RunE:              a.action(func(ctx context.Context, args []string) error { return a.run(ctx, args[0], args[1:], options) }),
	}
	command.Flags().BoolVar(&options.wait, "wait", false, "return once a message would wake the agent (exit 3 after 60 s)")
	command.Flags().BoolVar(&options.worktree, "worktree", false, "give it ../REPO.worktrees/NAME, on the branch earshot/NAME")
	command.Flags().BoolVar(&options.resume, "resume", false, "bring back its last conversation, and wait as --wait does")
	command.Flags().Func("role", "add this `text` to the CLI's own instructions", func(written string) error {
		role, err := team.ParseRole(written)
		options.role = &role
		return err
	})
	return command
}

func (a *app) run(ctx context.Context, written string, args []string, options runOptions) error {
	t, member, err := a.whatToRun(written, args)
	if err != nil {
		return err
	}
	if options.role != nil {
		member.Role = *options.role
		member.About = team.AboutFrom(member.Role)
	}
	if options.worktree && member.Worktree == "" {
		member.Worktree, err = t.Place.WorktreeOf(member.PlainName)
		member.Dir = member.Worktree
	}
	if err != nil {
		return err
	}
	ctx = interruptible(ctx)
	started, err := t.Run(ctx, member, team.Options{Resume: options.resume})
	if err != nil {
		return err
	}
	if options.resume {
		t.Tell(started.Name, started.Describe(true))
	}
	err = a.show(named{Name: started.Name}, func(out *strings.Builder) {
		fmt.Fprintf(out, "started %s in a tmux window of its own: %s\n", a.printer.Name(started.Name), a.wayToWindows(ctx))
	})
	// Only the wait shows whether the CLI still has the conversation.
	if err != nil || !options.wait && !options.resume {
		return err
	}
	if err := t.Await(ctx, &started); err != nil {
		return err
	}
	t.Tell(started.Name, "ready") // or the last line would be what was in the way meanwhile
	return nil
}

// whatToRun returns who is meant, with its command, and the team that it belongs to.
func (a *app) whatToRun(written string, args []string) (team.Team, team.Member, error) {
	dir, err := os.Getwd()
	t := a.teamAt(dir)
	if len(args) > 0 {
		name, nameErr := mesh.ParseAgent(written)
		command := launch.Command{Name: name, PlainName: t.Place.PlainName(name), Args: args, Dir: dir, Team: t.Place.Key}
		return t, team.Member{Command: command}, cmp.Or(err, nameErr)
	}
	member, err := a.lastCommand(t.Place, written)
	if err == nil && member.Team != t.Place.Key {
		t = a.teamAt(member.Dir)
	}
	if member.Worktree != "" && member.Team != t.Place.Key {
		err = refusal.Errorf("%s last ran in %s, which is gone: go to its repository, and give the command again", member.Name, member.Dir)
	}
	return t, member, err
}

// lastCommand returns what the person last ran under the written name in this place, or else what the agent that it means here ran.
// The private state comes first, so that earshot's folder cannot have another project's command started in its place.
func (a *app) lastCommand(place team.Place, written string) (team.Member, error) {
	const remedy = "give one after --, as `earshot run --help` shows"
	typed, _ := mesh.ParseName(written) // knownHere says what is wrong with it
	if command, found := a.launcher.LastCommandIn(place.Key, place.PlainName(typed)); found {
		return team.Member{Command: command}, nil
	}
	name, err := a.knownHere(written)
	if err != nil {
		return team.Member{}, fmt.Errorf("%w. A new agent needs a command: %s", err, remedy)
	}
	command, found := a.launcher.LastCommand(name)
	if old, isThere := a.launcher.UntrustedCommand(name); !found && isThere {
		return team.Member{}, refusal.Errorf("the last command of %s is only in earshot's folder, which sandboxes and containers can write to, so it was not started. "+
			"If it is yours, paste this once:\n  %s && %s",
			name, render.ShellWords("cd", "--", old.Dir), render.ShellWords(append([]string{"earshot", "run", name, "--"}, old.Args...)...))
	}
	if !found {
		return team.Member{}, refusal.Errorf("%s has no earlier command to start again: %s", name, remedy)
	}
	return team.Member{Command: command}, nil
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
