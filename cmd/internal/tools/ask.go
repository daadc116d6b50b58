package tools

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"earshot/cmd/internal/ask"
	"earshot/cmd/internal/clis"
	"earshot/cmd/internal/report"
	"earshot/mesh"
)

func askTool() tool {
	return tool{
		name:        "ask",
		description: "A read-only run: fresh, of a cli, or a fork of an agent that knows what it knows and doesn't wake it. For work, use send.",
		traits:      needsApproval | runsCLI | spendsMoney,
		help:        map[string]string{"cli": strings.Join(clis.Asks.ReadOnly(), ",")},
		handler:     handle(askCLI),
	}
}

type askInput struct {
	CLI          string  `json:"cli,omitempty"`
	Agent        string  `json:"agent,omitempty"`
	Prompt       string  `json:"prompt"`
	Keep         bool    `json:"keep,omitempty" help:"Get a conversation to continue"`
	Conversation string  `json:"conversation,omitempty"`
	Wait         float64 `json:"wait,omitempty" help:"Seconds, max 240"`
	Cwd          string  `json:"cwd,omitempty"`
	Model        string  `json:"model,omitempty"`
}

type askResult struct {
	Answer       string `json:"answer"`
	Conversation string `json:"conversation,omitempty"`
	// ID is the one under which history has the whole of an answer that was cut.
	ID string `json:"id,omitempty"`
	report.Cut
}

func askCLI(c *call, in askInput) (askResult, error) {
	question := ask.Question{CLI: in.CLI, Prompt: in.Prompt, Cwd: strings.TrimSpace(in.Cwd), Model: in.Model, Wait: c.waitOf(in.Wait)}
	return c.ask(ask.Inquiry{Question: question, Agent: in.Agent, Conversation: in.Conversation, Keep: in.Keep})
}

// ask runs a CLI once, and fits its answer into a result.
func (c *call) ask(inquiry ask.Inquiry) (askResult, error) {
	reply, err := c.runCLI(inquiry)
	if err != nil {
		return askResult{}, err
	}
	if reply.NotStored != nil {
		c.Log.Warn().Err(reply.NotStored).Msg("cannot store the answer of an ask")
	}
	result := askResult{Answer: reply.Answer, Conversation: reply.Conversation}
	if len(encode(result)) <= listRoom {
		return result, nil
	}
	if reply.NotStored != nil {
		return askResult{}, fmt.Errorf("the answer is too long for one result, and cannot be stored: %w\nIt begins: %s", reply.NotStored, reply.Answer)
	}
	result.ID = reply.ID
	c.Set.cutToFit(excerpt{item: func() any { return result }, text: &result.Answer, cut: &result.Cut, id: result.ID}, listRoom)
	return result, nil
}

func (c *call) runCLI(inquiry ask.Inquiry) (ask.Reply, error) {
	c.asking.RLock()
	defer c.asking.RUnlock()
	longest := c.longestWait()
	inquiry.Wait = cmp.Or(inquiry.Wait, longest)
	inquiry.Env = c.Env
	ctx, done := c.block(inquiry.Wait)
	defer done()
	asker := ask.Asker{CLIs: clis.Asks, Mesh: c.Mesh, Name: cmp.Or(c.session.Name(), mesh.Script), Project: c.project, ShowPane: c.Panes.Show}
	reply, err := asker.Ask(ctx, inquiry)
	if errors.Is(err, ask.ErrTimeout) && inquiry.Wait == longest {
		return ask.Reply{}, fmt.Errorf("%w\nYour CLI allows no longer call: for a longer wait, run `earshot ask --wait SECONDS` in a shell", err)
	}
	return reply, err
}

// AwaitAsks returns once cancelled one-shot runs have ended their processes, which would outlive this one.
func (s *Server) AwaitAsks() {
	s.asking.Lock()
	defer s.asking.Unlock()
}
