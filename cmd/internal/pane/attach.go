package pane

import (
	"context"
	"errors"
	"slices"
	"strings"

	"earshot/mesh"
	"earshot/tmuxctl"
)

// AttachCommand returns a command for any shell that shows one agent, or with "" all of them.
func (m *Manager) AttachCommand(agent string) (command string, err error) {
	err = m.Use(context.Background(), func(_ context.Context, tmux *Tmux) error {
		command = tmux.AttachCommand(m.onlyPane(tmux, agent))
		return nil
	})
	if errors.Is(err, errOnHost) {
		return strings.TrimSpace("earshot attach " + agent), nil
	}
	return command, err
}

// Attach shows one agent, or with "" all of them, in this terminal until the person detaches.
// For the latter it opens the panes of those online, since an agent that was only named has none yet.
func (m *Manager) Attach(ctx context.Context, agent string) error {
	var only *tmuxctl.Pane
	err := m.Use(ctx, func(ctx context.Context, tmux *Tmux) error {
		only = m.onlyPane(tmux, agent)
		running, err := tmux.Running(ctx)
		if err != nil || agent != "" {
			return err
		}
		online := m.settings.Mesh.View().Online()
		if running == 0 {
			online = append([]string{mesh.Human}, online...) // a place to wait for the others
		}
		return m.Ensure(ctx, online)
	})
	if err != nil {
		return err
	}
	return m.session.Attach(ctx, only)
}

// onlyPane returns the agent's pane, or nil for the whole session.
func (m *Manager) onlyPane(tmux *Tmux, agent string) *tmuxctl.Pane {
	if agent == "" {
		return nil
	}
	pane := m.pane(tmux, agent)
	pane.Env = slices.DeleteFunc(pane.Env, func(pair string) bool { return strings.HasPrefix(pair, lingerVariable+"=") })
	pane.Env = append(pane.Env, lingerVariable+"=0") // it was asked for, so it stays
	return &pane
}

// Keys returns what the person presses in tmux. It is empty if tmux does not tell.
func (m *Manager) Keys(ctx context.Context) tmuxctl.Keys {
	ctx, cancel := context.WithTimeout(ctx, tmuxctl.CheckLimit)
	defer cancel()
	return m.session.Keys(ctx)
}
