package pane

import (
	"context"
	"slices"
	"strings"

	"earshot/mesh"
	"earshot/tmuxctl"
)

// AttachCommand returns a command for any shell that shows one agent, or with "" all of them.
func (m *Manager) AttachCommand(agent string) (string, error) {
	if m.settings.Off {
		return "", errOff
	}
	if m.settings.OnHost {
		return strings.TrimSpace("earshot attach " + agent), nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), checkLimit)
	defer cancel()
	paths, err := m.paths(ctx)
	if err != nil {
		return "", withRemedy(err)
	}
	return m.session.AttachCommand(m.onlyPane(paths, agent)), nil
}

// Attach shows one agent, or with "" all of them, in this terminal until the person detaches.
// For the latter it opens the panes of those online, since an agent that was only named has none yet.
func (m *Manager) Attach(ctx context.Context, agent string, online []string) error {
	if err := m.unavailable(); err != nil {
		return err
	}
	paths, err := m.prepareAttach(ctx, agent, online)
	if err != nil {
		return withRemedy(err)
	}
	return m.session.Attach(ctx, m.onlyPane(paths, agent))
}

// prepareAttach makes sure that tmux answers and has something to show.
func (m *Manager) prepareAttach(ctx context.Context, agent string, online []string) (*tmuxPaths, error) {
	ctx, cancel := context.WithTimeout(ctx, checkLimit)
	defer cancel()
	paths, err := m.paths(ctx)
	if err != nil {
		return nil, err
	}
	running, err := m.session.Running(ctx)
	if err != nil || agent != "" {
		return paths, err
	}
	var names []string
	if running == 0 {
		names = []string{mesh.Human} // a place to wait for the others
	}
	return paths, m.ensure(ctx, append(names, online...))
}

// onlyPane returns the agent's pane, or nil for the whole session.
func (m *Manager) onlyPane(paths *tmuxPaths, agent string) *tmuxctl.Pane {
	if agent == "" {
		return nil
	}
	pane := m.pane(paths, agent)
	pane.Env = slices.DeleteFunc(pane.Env, func(pair string) bool { return strings.HasPrefix(pair, lingerVariable+"=") })
	pane.Env = append(pane.Env, lingerVariable+"=0") // it was asked for, so it stays
	return &pane
}

// Keys returns what the person presses in tmux. It is empty if tmux does not tell.
func (m *Manager) Keys(ctx context.Context) tmuxctl.Keys {
	ctx, cancel := context.WithTimeout(ctx, checkLimit)
	defer cancel()
	keys, _ := m.session.Keys(ctx)
	return keys
}
