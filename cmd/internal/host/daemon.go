package host

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"earshot/cmd/internal/process"
	"earshot/logs"
)

// A DaemonSession is one that a CLI's daemon keeps running when its terminal ends.
// Its functions are as in [Host].
type DaemonSession struct {
	// ID is needed only by a CLI that also lists sessions which are not shown.
	ID      string
	IsShown func() bool
	EndTurn func(context.Context) error
}

// IsDaemonsVariable reports that this server has a variable from a CLI's daemon, and so from whichever terminal started that.
func (all CLIs) IsDaemonsVariable(name string) bool {
	isUnderDaemon := func(c *CLI) bool { return c.IsUnderDaemon != nil && c.IsUnderDaemon() }
	return slices.ContainsFunc(all, isUnderDaemon) && os.Getenv(name) == process.Variable(os.Getppid(), name)
}

// NoteShownSessions is for a command that is about to end terminals. It notes which sessions of the CLIs'
// daemons are on a terminal, and returns a function that ends the turns of those that no longer are.
// It asks only the daemons, so it also finds a session that has no name, or whose earshot server is dead.
// The sessions with the given ids count as if they were on a terminal now.
func (all CLIs) NoteShownSessions(ctx context.Context, ids []string) (endClosed func(context.Context) error) {
	var ends []func(context.Context) error
	for _, c := range all {
		if c.ShownSessions != nil {
			ends = append(ends, c.noteShownSessions(ctx, ids))
		}
	}
	return func(ctx context.Context) error {
		var errs []error
		for _, end := range ends {
			errs = append(errs, end(ctx))
		}
		return errors.Join(errs...)
	}
}

func (c *CLI) noteShownSessions(ctx context.Context, ids []string) func(context.Context) error {
	sessions, listErr := c.ShownSessions(ctx)
	sessions = slices.DeleteFunc(sessions, func(s DaemonSession) bool { return !s.IsShown() && !slices.Contains(ids, s.ID) })
	return func(ctx context.Context) error {
		err := listErr
		for _, session := range sessions {
			if !session.IsShown() {
				err = errors.Join(err, session.EndTurn(ctx))
			}
		}
		if err != nil {
			return fmt.Errorf("a turn may still run in the daemon of %s (%w): resume that session, and interrupt it", c.Title, err)
		}
		return nil
	}
}

// HasEnded is false in case of doubt.
func HasEnded(pid int) bool { return logs.ProcessOf(pid).Liveness() == logs.Dead }
