package tools

import (
	"context"
	"time"

	"earshot/cmd/internal/host"
	"earshot/cmd/internal/refusal"
	"earshot/internal/clock"
	"earshot/mesh"
)

const (
	// terminalPoll is how often a session that can outlive its terminal looks for that.
	terminalPoll = time.Second
	// endPatience is how long one try to end a turn may take.
	endPatience = 10 * time.Second
)

// followScreen has the session work, and keep a name, only while a terminal shows it. Call it with c.mu held.
func (c *Client) followScreen(h host.Host) {
	if h.IsShown == nil || c.isShown != nil {
		return
	}
	c.isShown = h.IsShown
	c.following.Go(func() {
		for hasLeft := false; c.open.Err() == nil; clock.Sleep(c.open, terminalPoll) {
			shown := h.IsShown()
			switch {
			case shown && hasLeft: // it was resumed
				c.mu.Lock()
				c.nameSession()
				c.mu.Unlock()
				hasLeft = false
			case !shown && (!hasLeft || c.Name() != ""):
				hasLeft = c.leaveScreen(h)
			}
		}
	})
}

// leaveScreen keeps the name until the turn has ended, since `earshot stop` takes a free name for that.
func (c *Client) leaveScreen(h host.Host) (hasLeft bool) {
	ctx, cancel := context.WithTimeout(c.open, endPatience)
	defer cancel()
	isLeftRunning := h.MayBeLeftRunning != nil && c.isPersonsOwnTurn() && h.MayBeLeftRunning()
	if isLeftRunning {
		c.session.NoteLeftRunning()
	} else if h.EndTurn != nil {
		if err := h.EndTurn(ctx); err != nil {
			c.server.Log.Warn().Err(err).Msg("cannot yet end the turn of a session that no terminal shows")
			return false
		}
	}
	c.Leave()
	if h.NameSuccessor == nil {
		return true
	}
	if err := h.NameSuccessor(ctx); err != nil {
		c.server.Log.Info().Err(err).Msg("the terminal's new session gets its name at its first prompt")
	}
	return true
}

// A turnOrigin tells whether a session's last turn is the person's own: they typed it, and earshot had no part in it.
type turnOrigin struct {
	isFromRun, isRunning, involvesEarshot bool
	// isInterrupted is set from an `earshot interrupt` until the next turn.
	isInterrupted bool
}

func (t *turnOrigin) note(sign mesh.SignKind, prompt string) {
	switch sign {
	case mesh.PersonPrompted: // which may only steer a turn that mail began
		t.isInterrupted = false
		t.involvesEarshot = t.involvesEarshot && t.isRunning
		t.isRunning = true
	case mesh.OtherwisePrompted: // by a bell, or by the CLI to continue the last turn
		t.isInterrupted = false
		t.involvesEarshot = t.involvesEarshot || mesh.IsBell(prompt)
		t.isRunning = true
	case mesh.TurnEnded, mesh.TurnInterrupted:
		t.isRunning = false
	default:
	}
}

func (c *Client) isPersonsOwnTurn() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return !c.turn.isFromRun && !c.turn.involvesEarshot
}

// isHidden needs c.mu to be held.
func (c *Client) isHidden() bool { return c.isShown != nil && !c.isShown() }

// admitCall keeps a session that nobody sees from taking a name, and so mail.
func (c *Client) admitCall() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.isHidden() {
		return refusal.Errorf("no terminal shows this session, so it can neither send nor fetch mail until the user opens it again")
	}
	c.turn.involvesEarshot = true
	c.saveConversation() // for a CLI without hooks
	return nil
}
