package tools

import (
	"cmp"
	"context"

	"earshot/cmd/internal/control"
	"earshot/cmd/internal/host"
)

// listenToPerson opens the person's channel to this session. Call it with c.mu held.
func (c *Client) listenToPerson() {
	var server *control.Server
	agent := control.Agent{Name: c.Name, Dialogs: c.dialogs, Answered: c.noteDecision, Interrupt: c.interrupt}
	folder, err := control.Folder()
	if err == nil {
		server, err = control.Listen(folder, agent)
	}
	if err != nil {
		c.server.Log.Info().Err(err).Msg("only its terminal can answer or interrupt this session")
		return
	}
	c.identity.Control = server.Socket()
	c.following.Go(func() { server.Serve(c.open) })
}

func (c *Client) interrupt(ctx context.Context) (wasWorking bool, err error) {
	c.mu.Lock()
	h := c.host
	c.turn.isInterrupted = true
	c.mu.Unlock()
	if h.Interrupt == nil {
		h.Interrupt = host.NoInterrupt("earshot has no way into a turn of " + cmp.Or(h.CLI, "this client"))
	}
	return c.session.Interrupt(ctx, h.Interrupt)
}
