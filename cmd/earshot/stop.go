package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"earshot/cmd/internal/clis"
	"earshot/cmd/internal/refusal"
	"earshot/internal/clock"
)

// leavePatience is how long a stopped CLI's turn has to end, and its server to give up its name.
const leavePatience = 15 * time.Second

// stopped is what stop prints with --json.
type stopped struct {
	Stopped []string `json:"stopped"`
}

func (a *app) stopCommand() *cobra.Command {
	var all bool
	command := &cobra.Command{
		Use:   "stop NAME...",
		Short: "End agent CLIs that `earshot run` started",
		Long: "End agent CLIs that `earshot run` started, and close their windows. It ends nothing else.\n" +
			"A turn that runs in a CLI's daemon is ended too, and stop fails if it cannot be.\n" +
			"A command gets SIGTERM, and SIGKILL after 5 s. Its mail stays, and `earshot run NAME` starts it again.",
		Example:           "  earshot stop reviewer builder\n  earshot stop --all",
		ValidArgsFunction: a.completeNames,
		RunE:              a.action(func(ctx context.Context, args []string) error { return a.stop(ctx, args, all) }),
	}
	command.Flags().BoolVar(&all, "all", false, "stop all that run started with this EARSHOT_DIR")
	return command
}

func (a *app) stop(ctx context.Context, args []string, all bool) error {
	if all == (len(args) > 0) {
		return refusal.Errorf("give either names or --all: see `earshot stop --help`")
	}
	names, running, err := a.runningAmong(ctx, args)
	if err != nil {
		return err
	}
	failed, err := a.stopAndClose(interruptible(ctx), names, running)
	if err != nil {
		return err
	}
	return a.show(stopped{Stopped: append([]string{}, running...)}, func(out *strings.Builder) { a.writeStopped(out, running, failed) })
}

func (a *app) writeStopped(out *strings.Builder, stopped, failed []string) {
	for _, name := range stopped {
		fmt.Fprintln(out, "stopped", a.printer.Name(name))
	}
	for _, name := range failed {
		fmt.Fprintf(out, "closed the window of %s, whose command had failed\n", a.printer.Name(name))
	}
	if len(stopped)+len(failed) == 0 {
		fmt.Fprintln(out, "nothing to stop")
	}
}

// runningAmong lists the named agents, or all, and those of them whose commands run. One that run did not start refuses them all.
func (a *app) runningAmong(ctx context.Context, args []string) (names, running []string, err error) {
	if len(args) == 0 {
		names, err = a.mesh.Names()
		// The folder may have been emptied.
		names = slices.Compact(slices.Sorted(slices.Values(append(names, a.launcher.NamesRun()...))))
	} else {
		names, err = resolveNames(args, a.knownHere)
	}
	if err != nil {
		return nil, nil, err
	}
	running, err = a.launcher.Started(ctx, names)
	if err != nil || len(args) == 0 {
		return names, running, err
	}
	for _, name := range names {
		_, wasRun := a.launcher.LastCommand(name)
		hasEnded := wasRun && a.isVacant(name)
		if !slices.Contains(running, name) && !hasEnded {
			return nil, nil, refusal.Errorf("%s has no window from `earshot run`, so nothing was stopped: end it in its own terminal", name)
		}
	}
	return names, running, nil
}

// stopAndClose ends those of the names that are running. It then closes the windows that stayed open to show a command's
// failure, and returns whose they were. From then on the end of a command that had already died is the person's doing too.
func (a *app) stopAndClose(ctx context.Context, names, running []string) (closed []string, err error) {
	if err := a.endSessions(ctx, running, a.orphanedSessions(names)); err != nil {
		return nil, err
	}
	for _, name := range names {
		if _, wasRun := a.launcher.LastCommand(name); !wasRun {
			continue
		}
		if a.isVacant(name) {
			a.noteStopped(name)
		}
		found, err := a.launcher.CloseDeadWindow(ctx, name)
		if err != nil {
			return nil, err
		}
		if found {
			closed = append(closed, name)
		}
	}
	return closed, nil
}

func (a *app) noteStopped(name string) {
	if err := a.mesh.NoteStopped(name); err != nil {
		a.warn("its end may call you: " + err.Error())
	}
}

func (a *app) isVacant(name string) bool {
	_, err := a.mesh.Vacant(name)
	return err == nil
}

// orphanedSessions lists the sessions of those that run had started. If one's server and window were killed, nobody else ends its turn.
func (a *app) orphanedSessions(names []string) (ids []string) {
	for _, name := range names {
		_, wasRun := a.launcher.LastCommand(name)
		if id := a.mesh.SessionToEnd(name); wasRun && id != "" {
			ids = append(ids, id)
		}
	}
	return ids
}

// endSessions ends the names' commands, and then the turns that they and the orphans have left running in a daemon.
func (a *app) endSessions(ctx context.Context, names, orphans []string) error {
	if len(names)+len(orphans) == 0 {
		return nil
	}
	for _, name := range names {
		a.noteStopped(name)
	}
	endClosed := clis.Hosts.NoteShownSessions(ctx, orphans)
	if err := a.launcher.Stop(ctx, names); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, leavePatience)
	defer cancel()
	err := endClosed(ctx)
	for _, name := range names {
		err = errors.Join(err, a.awaitLeaving(ctx, name))
	}
	if err != nil {
		return fmt.Errorf("the commands have ended, but %w", err)
	}
	return nil
}

// awaitLeaving waits for the sign that a session does no more work. It also lets the next line of a script start the name again.
func (a *app) awaitLeaving(ctx context.Context, name string) error {
	for !a.isVacant(name) {
		if ctx.Err() != nil {
			return fmt.Errorf("%s is still online, and may be working: its session lives in a process that run did not start, such as its CLI's daemon. Resume it there, and end it", name)
		}
		clock.Sleep(ctx, lookEvery)
	}
	return nil
}
