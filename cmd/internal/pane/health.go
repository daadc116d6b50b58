package pane

import (
	"context"
	"errors"
	"fmt"
	"time"

	"earshot/tmuxctl"
)

const healthLimit = 2 * time.Second

var errOff = errors.New("panes are off: unset EARSHOT_TMUX to turn them on, or use `earshot watch` in any terminal")

// Health says in one sentence whether panes work, and if not, what to do.
func (k *Manager) Health(ctx context.Context) string {
	if err := k.unavailable(); err != nil {
		return err.Error()
	}
	limit := healthLimit
	if tmuxctl.InWSL {
		limit = checkLimit // WSL may have to boot
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	_, running, err := k.look(ctx)
	k.mu.Lock()
	defer k.mu.Unlock()
	if err == nil && running == 0 {
		err = k.failure
	}
	switch {
	case err != nil:
		return withRemedy(err).Error()
	case running == 0:
		return "tmux is ready: the next join or message opens a pane"
	}
	return fmt.Sprintf("tmux is running, panes open: %d; see them with `earshot attach`", running)
}

func (k *Manager) look(ctx context.Context) (site *site, running int, err error) {
	if site, err = k.site(ctx); err == nil {
		running, err = k.session.Running(ctx)
	}
	return site, running, err
}

// unavailable says why the settings keep this process away from tmux, if they do.
func (k *Manager) unavailable() error {
	switch {
	case k.settings.Off:
		return errOff
	case k.settings.OnHost:
		return errOnHost
	}
	return nil
}

func isAbsent(err error) bool {
	return errors.Is(err, tmuxctl.ErrNotInstalled) || errors.Is(err, tmuxctl.ErrNoWSL)
}

func withRemedy(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, tmuxctl.ErrNoWSL):
		return fmt.Errorf("%w, so there are no panes: run `wsl --install`, set EARSHOT_WSL_DISTRO to a name from `wsl --list`, or use `earshot watch`", err)
	case errors.Is(err, tmuxctl.ErrNotInstalled) && tmuxctl.InWSL:
		return fmt.Errorf("%w in WSL, so there are no panes: run `sudo apt install tmux` there, name another distribution in EARSHOT_WSL_DISTRO, or use `earshot watch`", err)
	case errors.Is(err, tmuxctl.ErrNotInstalled):
		return fmt.Errorf("%w, so there are no panes: install it (`apt install tmux`, `brew install tmux`), or use `earshot watch`", err)
	}
	return fmt.Errorf("%w; panes need a working server of tmux 3.2 or later: restart it, name another in EARSHOT_TMUX_SOCKET, or use `earshot watch`", err)
}
