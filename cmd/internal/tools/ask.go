package tools

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"earshot/cmd/internal/clis"
	"earshot/cmd/internal/report"
	"earshot/mesh"
)

func askTool() tool {
	return tool{
		name:        "ask",
		description: "One fresh, read-only run of a CLI, without any agent's context. To reach a running agent, use send.",
		traits:      needsApproval | runsCLI,
		help:        map[string]string{"cli": strings.Join(clis.Askable(), ", ")},
		handler:     handle(ask),
	}
}

type askInput struct {
	CLI    string  `json:"cli"`
	Prompt string  `json:"prompt"`
	Wait   float64 `json:"wait,omitempty" help:"Seconds, max 240"`
	Cwd    string  `json:"cwd,omitempty"`
	Model  string  `json:"model,omitempty"`
}

type askResult struct {
	Answer string `json:"answer"`
	// ID is the message under which history has the whole of an answer that was cut.
	ID string `json:"id,omitempty"`
	report.Cut
}

func ask(c *call, in askInput) (askResult, error) {
	return c.ask(clis.Question{CLI: in.CLI, Prompt: in.Prompt, Cwd: strings.TrimSpace(in.Cwd), Model: in.Model, Wait: c.waitOf(in.Wait)})
}

// ask runs a CLI once, and fits its answer into a result.
func (c *call) ask(question clis.Question) (askResult, error) {
	answer, err := c.runCLI(question)
	if err != nil {
		return askResult{}, err
	}
	result := askResult{Answer: answer}
	if len(encode(result)) <= listRoom {
		return result, nil
	}
	result.ID, err = c.storeAsRead(answer)
	if err != nil {
		return askResult{}, fmt.Errorf("the answer is too long for one result, and cannot be stored: %w\nIt begins: %s", err, answer)
	}
	c.Set.cutToFit(excerpt{item: &result, text: &result.Answer, cut: &result.Cut, id: result.ID}, listRoom)
	return result, nil
}

func (c *call) runCLI(question clis.Question) (string, error) {
	c.asking.RLock()
	defer c.asking.RUnlock()
	longest := c.longestWait()
	question.Wait = cmp.Or(question.Wait, longest)
	question.Env = c.Env
	ctx, done := c.block(question.Wait)
	defer done()
	answer, err := clis.Ask(ctx, question)
	if errors.Is(err, clis.ErrTimeout) && question.Wait == longest {
		return "", fmt.Errorf("%w\nYour CLI allows no longer call: for a longer wait, run `earshot ask --wait SECONDS` in a shell", err)
	}
	return answer, err
}

// storeAsRead stores a text as a message to oneself that is already read.
func (c *call) storeAsRead(text string) (id string, err error) {
	self := c.session
	if self.Name() == "" {
		self, err = c.Mesh.Guest(mesh.Script)
		if err != nil {
			return "", err
		}
	}
	receipt, err := self.Send(mesh.Draft{To: self.Name(), Text: text, Quiet: true, OneShot: true})
	if err != nil {
		return "", err
	}
	return receipt.ID, self.Ack([]string{receipt.ID})
}

// AwaitAsks returns once cancelled one-shot runs have ended their processes, which would outlive this one.
func (s *Server) AwaitAsks() {
	s.asking.Lock()
	defer s.asking.Unlock()
}
