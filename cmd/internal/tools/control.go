package tools

import (
	"earshot/cmd/internal/control"
)

// listenToPerson opens the person's channel to this session. Call it with c.mu held.
func (c *Client) listenToPerson() {
	var server *control.Server
	agent := control.Agent{Name: c.Name, Dialogs: c.dialogs, Answered: c.noteDecision}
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
