package pane

import (
	"context"
	"errors"
	"fmt"
	"time"

	"earshot/tmuxctl"
)

// Patience is how long a person is kept waiting for tmux's answer.
func Patience() time.Duration {
	if tmuxctl.InWSL {
		return tmuxctl.CheckLimit // each call starts wsl.exe, and WSL may have to boot
	}
	return 2 * time.Second
}

var errOff = errors.New("panes are off: unset EARSHOT_TMUX and take `tmux` out of the settings file to turn them on, or use `earshot watch` in any terminal")

// Health says in one sentence whether panes work, and if not, what to do.
func (m *Manager) Health(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, Patience())
	defer cancel()
	var running int
	err := m.Use(ctx, func(ctx context.Context, tmux *Tmux) (err error) {
		running, err = tmux.Running(ctx)
		if err != nil || running > 0 {
			return err
		}
		return m.whyNoPanes(ctx)
	})
	switch {
	case err != nil:
		return err.Error()
	case running > 0:
		return fmt.Sprintf("tmux is running, panes open: %d; see them with `earshot attach`", running)
	}
	return "tmux is ready: the next join or message opens a pane"
}

// whyNoPanes returns what keeps panes from opening, if anything does.
func (m *Manager) whyNoPanes(ctx context.Context) error {
	// A server that takes long to load the user's plugins is not at fault.
	if err := m.session.Check(ctx); err != nil && ctx.Err() == nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if errors.Is(m.failure, tmuxctl.ErrExitsUnattached) || errors.Is(m.failure, errBinaryGone) {
		return nil // it has been put right since
	}
	return m.failure
}

// unavailable says why the settings keep this process away from tmux, if they do.
func (m *Manager) unavailable() error {
	switch {
	case m.settings.Off:
		return errOff
	case m.settings.OnHost:
		return errOnHost
	}
	return nil
}

// IsAbsent tells the errors that say that there is no tmux at all.
func IsAbsent(err error) bool {
	return errors.Is(err, tmuxctl.ErrNotInstalled) || errors.Is(err, tmuxctl.ErrNoWSL)
}

func withRemedy(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, errBinaryGone):
		return fmt.Errorf("%w, so no pane can open: install earshot again, then restart this process", err)
	case errors.Is(err, tmuxctl.ErrExitsUnattached):
		return fmt.Errorf("%w, so panes close at once: keep a terminal attached to tmux, put `set -s exit-unattached off` in its settings, or use `earshot watch`", err)
	case errors.Is(err, tmuxctl.ErrNoWSL):
		return fmt.Errorf("%w, so there are no panes: run `wsl --install`, set EARSHOT_WSL_DISTRO to a name from `wsl --list`, or use `earshot watch`", err)
	case errors.Is(err, tmuxctl.ErrNotInstalled) && tmuxctl.InWSL:
		return fmt.Errorf("%w in WSL, so there are no panes: run `sudo apt install tmux` there, name another distribution in EARSHOT_WSL_DISTRO, or use `earshot watch`", err)
	case errors.Is(err, tmuxctl.ErrNotInstalled):
		return fmt.Errorf("%w, so there are no panes: install it (`apt install tmux`, `brew install tmux`), or use `earshot watch`", err)
	}
	return fmt.Errorf("%w; panes need a working server of tmux 3.2 or later: restart it, name another in EARSHOT_TMUX_SOCKET, or use `earshot watch`", err)
}
