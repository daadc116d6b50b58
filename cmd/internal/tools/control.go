package tools

import (
	"context"
	"path/filepath"

	"earshot/cmd/internal/control"
	"earshot/cmd/internal/state"
)

// listenToPerson opens the person's channel to this session. Call it with c.mu held.
func (c *Client) listenToPerson() {
	var server *control.Server
	private, err := state.OfUser().Dir()
	if err == nil {
		server, err = control.Listen(filepath.Join(private, "control"), control.Agent{Name: c.Name, Dialogs: c.dialogs})
	}
	if err != nil {
		c.server.Log.Info().Err(err).Msg("only its terminal can answer or interrupt this session")
		return
	}
	c.identity.Control = server.Socket()
	c.following.Go(func() { server.Serve(c.open) })
}

func (c *Client) dialogs(ctx context.Context) ([]control.Open, error) {
	list := c.currentHost().Dialogs
	if list == nil {
		return nil, nil
	}
	return list(ctx)
}
