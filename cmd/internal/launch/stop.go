package launch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"earshot/cmd/internal/pane"
	"earshot/internal/clock"
	"earshot/tmuxctl"
)

// stopGrace is how long a command has to end by itself, once it has been told to.
const stopGrace = 5 * time.Second

// launchGlob matches the command of a window that [Launcher.Run] opened.
const launchGlob = "* " + TakeOverCommand + " *" + launchFiles + "*"

// Started returns those of the names whose command from [Launcher.Run] still runs.
func (l Launcher) Started(ctx context.Context, names []string) (running []string, err error) {
	if err := l.Check(); err != nil {
		return nil, err
	}
	err = l.Panes.Use(ctx, func(ctx context.Context, tmux *pane.Tmux) error {
		var keys []string
		for _, name := range names {
			keys = append(keys, tmux.WindowKey(name))
		}
		live, err := tmux.Live(ctx, launchGlob, keys)
		running = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !slices.Contains(live, tmux.WindowKey(name)) })
		return err
	})
	return running, err
}

// Stop ends the commands that [Launcher.Run] started under these names, and closes their windows.
// It only signals each window's [TakeOver], which knows its own child.
func (l Launcher) Stop(ctx context.Context, names []string) error {
	ctx, cancel := context.WithTimeout(ctx, tmuxctl.CheckLimit)
	defer cancel()
	// The caller may be in one of the windows, and then its own signal must not spare the others.
	err := l.Panes.Use(context.WithoutCancel(ctx), func(ctx context.Context, tmux *pane.Tmux) (err error) {
		for _, name := range names {
			err = errors.Join(err, tmux.Terminate(ctx, launchGlob, tmux.WindowKey(name)))
		}
		return err
	})
	for err == nil && len(names) > 0 {
		clock.Sleep(ctx, 50*time.Millisecond)
		told := strings.Join(names, ", ")
		names, err = l.Started(ctx, names)
		if ctx.Err() != nil {
			return fmt.Errorf("%s was told to end, and has not yet: `earshot attach` shows its window", told)
		}
	}
	return err
}

// CloseDeadWindow closes the window in which a name's command has failed, if there is one.
func (l Launcher) CloseDeadWindow(ctx context.Context, name string) (found bool, err error) {
	if l.Check() != nil {
		return false, nil
	}
	err = l.Panes.Use(ctx, func(ctx context.Context, tmux *pane.Tmux) (err error) {
		found, err = tmux.RemoveDead(ctx, tmux.WindowKey(name))
		return err
	})
	if pane.IsAbsent(err) {
		return false, nil
	}
	return found, err
}

// Screen returns the text of a name's window, also of one whose command has failed. It is "" if that cannot be seen.
func (l Launcher) Screen(ctx context.Context, name string) (text string) {
	_ = l.Panes.Use(ctx, func(ctx context.Context, tmux *pane.Tmux) (err error) {
		text, err = tmux.Text(ctx, tmux.WindowKey(name))
		return err
	})
	return text
}
