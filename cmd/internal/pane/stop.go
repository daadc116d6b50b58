package pane

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"earshot/cmd/internal/clock"
)

// stopGrace is how long a command has to end by itself, once it has been told to.
const stopGrace = 5 * time.Second

// launchGlob matches the command of a window that [Manager.Run] opened.
const launchGlob = "* " + LaunchCommand + " *" + launchFiles + "*"

func (p *tmuxPaths) windowKey(name string) string { return p.key("run " + name) }

// Started returns those of the names whose command from [Manager.Run] still runs.
func (m *Manager) Started(ctx context.Context, names []string) ([]string, error) {
	if err := m.CheckCanRun(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, checkLimit)
	defer cancel()
	paths, err := m.paths(ctx)
	if err != nil {
		return nil, withRemedy(err)
	}
	var keys []string
	for _, name := range names {
		keys = append(keys, paths.windowKey(name))
	}
	live, err := m.session.Live(ctx, launchGlob, keys)
	if err != nil {
		return nil, withRemedy(err)
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !slices.Contains(live, paths.windowKey(name)) }), nil
}

// Stop ends the commands that [Manager.Run] started under these names, and closes their windows.
// It only signals each window's [Launch], which knows its own child.
func (m *Manager) Stop(ctx context.Context, names []string) error {
	ctx, cancel := context.WithTimeout(ctx, checkLimit)
	defer cancel()
	paths, err := m.paths(ctx)
	if err != nil {
		return withRemedy(err)
	}
	// The caller may be in one of the windows, and then its own signal must not spare the others.
	signalling, cancel := context.WithTimeout(context.WithoutCancel(ctx), checkLimit)
	defer cancel()
	var errs []error
	for _, name := range names {
		errs = append(errs, m.session.Terminate(signalling, launchGlob, paths.windowKey(name)))
	}
	if err := errors.Join(errs...); err != nil {
		return withRemedy(err)
	}
	return m.awaitEnd(ctx, names)
}

func (m *Manager) awaitEnd(ctx context.Context, names []string) error {
	for len(names) > 0 {
		clock.Sleep(ctx, 50*time.Millisecond)
		left, err := m.Started(ctx, names)
		if ctx.Err() != nil {
			return fmt.Errorf("%s was told to end, and has not yet: `earshot attach` shows its window", strings.Join(names, ", "))
		}
		if err != nil {
			return err
		}
		names = left
	}
	return nil
}

// CloseDeadWindow closes the window in which a name's command has failed, if there is one.
func (m *Manager) CloseDeadWindow(ctx context.Context, name string) (found bool, err error) {
	if m.CheckCanRun() != nil {
		return false, nil
	}
	paths, err := m.paths(ctx)
	if err == nil {
		found, err = m.session.RemoveDead(ctx, paths.windowKey(name))
	}
	if isAbsent(err) {
		return false, nil
	}
	return found, err
}
