package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"earshot/cmd/internal/clis"
	"earshot/cmd/internal/host"
	"earshot/mesh"
)

// Hooks is middleware that answers the unlisted tool which a CLI's hooks call. That is
// no call of the agent's: it waits behind none, carries no mail, and never fails.
func (c *Client) Hooks(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		call, isCall := request.(*mcp.CallToolRequest)
		if !isCall || call.Params == nil || call.Params.Name != host.HookTool {
			return next(ctx, method, request)
		}
		defer c.server.noteWork()
		var event host.Event
		_ = json.Unmarshal(call.Params.Arguments, &event) // a field of another type stays empty
		answer := c.answerEvent(event, call.ClientInfo(), call.Params.Meta)
		if event.Input != "" {
			answer = c.holdDialog(ctx, call, event)
		}
		output := "" // which the CLI need not parse
		if answer != (host.Answer{}) {
			output = string(encode(answer))
		}
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: output}}}, nil
	}
}

func (c *Client) answerEvent(event host.Event, info *mcp.Implementation, meta mcp.Meta) host.Answer {
	if !c.server.Set.Joins() {
		return host.Answer{}
	}
	if c.options.AwaitMarks != nil {
		c.options.AwaitMarks()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	meaning := clis.Hosts.MeaningOf(cmp.Or(c.bell.Name, nameOf(info)), event)
	if meaning.NameFromRun != "" {
		c.turn.isFromRun = true
		c.greet(meaning.NameFromRun)
	}
	// An event without a sign may come before a greeting, for which the naming must wait.
	if meaning.Identifies || meaning.CanTellName || len(meaning.Signs) > 0 && event.Session != c.bell.Session {
		c.bell.Session = event.Session
		c.learnLocked(info, meta)
	}
	isBell := meaning.MayDropBell && mesh.IsBell(event.Text)
	isLeftOver := meaning.MayBeLeftOver && c.turn.isInterrupted && mesh.IsBell(event.Text)
	if isBell && c.isHidden() || (isLeftOver || isBell && event.Text == c.lastBell) && c.session.BellIsStale() {
		return host.DropPrompt("earshot dropped a bell that is no longer needed.")
	}
	for _, sign := range meaning.Signs {
		c.session.Observe(sign)
		c.turn.note(sign.Kind, event.Text)
	}
	if hasPrompt(meaning.Signs) {
		c.saveConversation()
	}
	c.noteDialogs(meaning)
	if meaning.Forgot {
		c.nameInContext = ""
	}
	if meaning.NameFromRun != "" {
		c.noteGreeting(meaning.NameFromRun)
		return host.DropPrompt("earshot has named this session " + c.Name() + ". Mail will wake it.")
	}
	var name, hint string
	if meaning.CanTellName {
		name = c.newsOfName()
	}
	if meaning.CanTellHint {
		hint = c.session.Hint()
	}
	return event.Tell(strings.TrimSpace(name + "\n" + hint))
}

// greet takes the name that the session was started with.
func (c *Client) greet(name string) {
	if c.Name() == name {
		return
	}
	if err := c.claim(mesh.Request{Name: name, OrNumbered: true, Remember: c.options.AutoName}); err != nil {
		c.server.Log.Error().Err(err).Msg("cannot take the name that the session was started with")
	}
}

// newsOfName returns the words about the agent's name and role, once for each name and context.
func (c *Client) newsOfName() string {
	name := c.Name()
	if name == "" || name == c.nameInContext {
		return ""
	}
	c.nameInContext = name
	return strings.TrimSpace(aboutName(name) + "\n" + c.untoldRole())
}

// noting returns the route with noteBell before each ring.
func (c *Client) noting(route mesh.Route) mesh.Route {
	ring := route.Ring
	if ring != nil {
		route.Ring = func(ctx context.Context, bell string) error {
			c.noteBell(bell)
			return ring(ctx, bell)
		}
	}
	return route
}

// noteBell remembers a bell that may ring, by which that is told from a prompt that only quotes one.
func (c *Client) noteBell(bell string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastBell = bell
}

// followEvents begins to take in the events of a CLI whose hooks cannot call a tool.
func (c *Client) followEvents(source host.EventSource) {
	c.following.Go(func() {
		err := source(c.open, func(event host.Event) host.Answer { return c.answerEvent(event, nil, nil) })
		if err != nil && c.open.Err() == nil {
			c.server.Log.Warn().Err(err).Msg("the CLI's hooks cannot reach this server")
		}
	})
}
