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
	c.mu.Lock()
	list, told := c.host.Dialogs, c.toldDialog
	c.mu.Unlock()
	switch {
	case list != nil:
		return list(ctx)
	case told != nil && c.session.Activity() == mesh.Blocked:
		return []control.Open{{Dialog: *told}}, nil
	}
	return nil, nil
}

// noteDialog keeps what a hook has told of a dialog, until the session has moved on. Call it with c.mu held.
func (c *Client) noteDialog(meaning host.Meaning) {
	hasMovedOn := slices.ContainsFunc(meaning.Signs, func(sign mesh.Sign) bool { return sign.Kind != mesh.DialogOpened })
	if hasMovedOn || meaning.Dialog != nil {
		c.toldDialog = meaning.Dialog
	}
}

// holdDialog keeps a hook waiting for the person's answer, if that hook can answer. Other calls go on meanwhile.
func (c *Client) holdDialog(ctx context.Context, call *mcp.CallToolRequest, event host.Event) host.Answer {
	hold := c.currentHost().HoldDialog
	if hold == nil || c.block == nil || c.currentIdentity().Control == "" {
		return host.Answer{}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stop := context.AfterFunc(c.block(call), cancel)
	defer stop()
	return hold(ctx, event)
}

func (c *Client) noteDecision(decision control.Decision, tool string) {
	c.session.NoteDecision(string(decision), tool)
}
