package tools

import (
	"context"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"earshot/cmd/internal/control"
	"earshot/cmd/internal/host"
	"earshot/mesh"
)

// dialogs are only for the person's channel. No tool may return them.
func (c *Client) dialogs(ctx context.Context) ([]control.Open, error) {
	defer c.server.noteWork()
	c.mu.Lock()
	list, told := c.host.Dialogs, c.toldDialog
	c.mu.Unlock()
	switch {
	case list != nil:
		open, err := list(ctx)
		if len(open) == 1 {
			open[0].Answer = c.unblocking(open[0].Answer)
		}
		return open, err
	case told != nil && c.session.Activity() == mesh.Blocked:
		return []control.Open{{Dialog: *told}}, nil
	}
	return nil, nil
}

// unblocking has the answer to the only dialog end the blocked state, which a probe would take seconds to find.
func (c *Client) unblocking(give func(context.Context, control.Answer) error) func(context.Context, control.Answer) error {
	return func(ctx context.Context, answer control.Answer) error {
		c.mu.Lock()
		before := c.hookEvents
		c.mu.Unlock()
		err := give(ctx, answer)
		c.mu.Lock()
		defer c.mu.Unlock()
		if err == nil && c.hookEvents == before { // or a hook knows better, as of the next dialog
			c.session.Observe(mesh.Sign{Kind: mesh.Progressed, OnlyInTurn: true})
		}
		return err
	}
}

// noteDialogs follows a hook's signs, with c.mu held. It keeps what the hook has told of a dialog until the session moves on.
func (c *Client) noteDialogs(meaning host.Meaning) {
	c.hookEvents++
	hasMovedOn := slices.ContainsFunc(meaning.Signs, func(sign mesh.Sign) bool { return sign.Kind != mesh.DialogOpened })
	if hasMovedOn || meaning.Dialog != nil {
		c.toldDialog = meaning.Dialog
	}
	for _, id := range c.subagentDialogs { // which the end of a turn has not closed
		c.session.Observe(mesh.Sign{Kind: mesh.DialogOpened, ID: id})
	}
}

func (c *Client) noteSubagentDialog(id string, isOpen bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.Index(c.subagentDialogs, id)
	switch {
	case isOpen && i < 0:
		c.subagentDialogs = append(c.subagentDialogs, id)
		c.session.Observe(mesh.Sign{Kind: mesh.DialogOpened, ID: id})
	case !isOpen && i >= 0:
		c.subagentDialogs = slices.Delete(c.subagentDialogs, i, i+1)
		c.session.Observe(mesh.Sign{Kind: mesh.DialogClosed, ID: id})
	}
}

// holdDialog keeps a hook waiting for the person's answer, if that hook can answer. Other calls go on meanwhile.
func (c *Client) holdDialog(ctx context.Context, call *mcp.CallToolRequest, event host.Event) host.Answer {
	hold := c.currentHost().HoldDialog
	if hold == nil || c.options.Block == nil || c.currentIdentity().Control == "" {
		return host.Answer{}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stop := context.AfterFunc(c.options.Block(call), cancel)
	defer stop()
	return hold(ctx, event)
}

func (c *Client) noteDecision(decision control.Decision, tool string) {
	c.session.NoteDecision(string(decision), tool)
}
