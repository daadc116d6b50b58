package pane

import (
	"context"
	"errors"
	"fmt"

	"earshot/tmuxctl"
)

// GoToBoard takes the person to the board's window, which it opens if need be.
func (m *Manager) GoToBoard(ctx context.Context) error { return m.goToPane(ctx, boardKey) }

// GoToMail takes the person to an agent's mail pane, which it opens if need be.
func (m *Manager) GoToMail(ctx context.Context, name string) error {
	return m.goToPane(ctx, name, name)
}

func (m *Manager) goToPane(ctx context.Context, key string, open ...string) error {
	var location tmuxctl.Location
	err := m.Use(ctx, func(ctx context.Context, tmux *Tmux) (err error) {
		location, err = tmux.Locate(ctx, tmux.key(key))
		if !errors.Is(err, tmuxctl.ErrNoPane) {
			return err
		}
		if err := m.Ensure(ctx, open); err != nil {
			return err
		}
		location, err = tmux.Locate(ctx, tmux.key(key))
		return err
	})
	if err != nil {
		return err
	}
	if err := goTo(ctx, location); err != nil || key != boardKey {
		return err
	}
	return location.TellFocus(ctx) // the board rests while it is out of sight
}

// GoToTerminal takes the person to an agent's CLI: to the terminal that it reported, or else to the window that `run` gave it.
func (m *Manager) GoToTerminal(ctx context.Context, name string) error {
	location, err := m.locateTerminal(ctx, name, tmuxctl.Location(m.settings.Mesh.TerminalOf(name)))
	if errors.Is(err, tmuxctl.ErrNoPane) {
		return fmt.Errorf("no tmux pane is known to run %s: `earshot run` starts an agent in one", name)
	}
	if err != nil {
		return withRemedy(err)
	}
	return goTo(ctx, location)
}

// ScreenOf returns what the terminal that [Manager.GoToTerminal] leads to shows now, or "" if there is none.
func (m *Manager) ScreenOf(ctx context.Context, name string) string {
	ctx, cancel := context.WithTimeout(ctx, Patience())
	defer cancel()
	screen, err := tmuxctl.Location(m.settings.Mesh.TerminalOf(name)).Screen(ctx)
	if !errors.Is(err, tmuxctl.ErrNoPane) {
		return screen
	}
	location, _ := m.locateTerminal(ctx, name, tmuxctl.Location{}) // no location has no screen
	screen, _ = location.Screen(ctx)
	return screen
}

func (m *Manager) locateTerminal(ctx context.Context, name string, reported tmuxctl.Location) (tmuxctl.Location, error) {
	ctx, cancel := context.WithTimeout(ctx, Patience())
	defer cancel()
	if err := reported.Check(ctx); !errors.Is(err, tmuxctl.ErrNoPane) || m.unavailable() != nil {
		return reported, err
	}
	tmux, err := m.paths(ctx)
	if err != nil {
		return tmuxctl.Location{}, err
	}
	return m.session.Locate(ctx, tmux.WindowKey(name))
}

// GoBack takes the person from the board's window to the one that they came from.
func (m *Manager) GoBack(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, Patience())
	defer cancel()
	return m.session.Back(ctx)
}

// goTo switches the terminal to a pane. Outside earshot's own panes, it may instead use the terminal until the person detaches.
func goTo(ctx context.Context, location tmuxctl.Location) error {
	if !Inside() {
		return location.Visit(ctx)
	}
	err := location.Switch(ctx)
	if errors.Is(err, tmuxctl.ErrCannotSwitch) {
		return fmt.Errorf("%w: in another terminal, run `tmux -S %s attach -t %s`", err, location.Socket, location.Pane)
	}
	return err
}
