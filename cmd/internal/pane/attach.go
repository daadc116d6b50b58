package pane

import (
	"context"
	"strings"

	"earshot/mesh"
	"earshot/tmuxctl"
)

// AttachCommand returns a command for any shell that shows one agent, or with "" all of them.
func (k *Manager) AttachCommand(agent string) (string, error) {
	if k.settings.Off {
		return "", errOff
	}
	if k.settings.OnHost {
		return strings.TrimSpace("earshot attach " + agent), nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), checkLimit)
	defer cancel()
	site, err := k.site(ctx)
	if err != nil {
		return "", withRemedy(err)
	}
	return k.session.AttachCommand(k.only(site, agent)), nil
}

// Attach shows one agent, or with "" all of them, in this terminal until the person detaches.
func (k *Manager) Attach(ctx context.Context, agent string) error {
	if err := k.unavailable(); err != nil {
		return err
	}
	check, cancel := context.WithTimeout(ctx, checkLimit)
	defer cancel()
	site, running, err := k.look(check)
	if err == nil && agent == "" {
		var names []string
		if running == 0 {
			names = []string{mesh.Human} // a place to wait for the others
		}
		err = k.ensure(check, names)
	}
	if err != nil {
		return withRemedy(err)
	}
	return k.session.Attach(ctx, k.only(site, agent))
}

func (k *Manager) only(site *site, agent string) *tmuxctl.Pane {
	if agent == "" {
		return nil
	}
	return new(k.pane(site, agent))
}
