package tools

import (
	"context"
	"time"

	"earshot/cmd/internal/clis"
	"earshot/cmd/internal/clock"
)

const (
	// terminalPoll is how often a session that can outlive its terminal looks for that.
	terminalPoll = time.Second
	// endPatience is how long one try to end a turn may take.
	endPatience = 10 * time.Second
)

// followScreen has the session work, and keep a name, only while a terminal shows it.
func (c *Client) followScreen(host clis.Host) {
	c.following.Go(func() {
		for hasLeft := false; c.open.Err() == nil; clock.Sleep(c.open, terminalPoll) {
			shown := host.IsShown()
			switch {
			case shown && hasLeft: // it was resumed
				c.mu.Lock()
				c.nameSession()
				c.mu.Unlock()
				hasLeft = false
			case !shown && (!hasLeft || c.Name() != ""):
				hasLeft = c.leaveScreen(host)
			}
		}
	})
}

// leaveScreen keeps the name until the turn has ended, since `earshot stop` takes a free name for that.
func (c *Client) leaveScreen(host clis.Host) (hasLeft bool) {
	if host.EndTurn != nil {
		ctx, cancel := context.WithTimeout(c.open, endPatience)
		defer cancel()
		if err := host.EndTurn(ctx); err != nil {
			c.server.Log.Warn().Err(err).Msg("cannot yet end the turn of a session that no terminal shows")
			return false
		}
	}
	c.Leave()
	return true
}
