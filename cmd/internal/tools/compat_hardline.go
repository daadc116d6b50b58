package tools

import (
	"slices"

	"earshot/cmd/internal/ask"
	"earshot/cmd/internal/clis"
	"earshot/cmd/internal/report"
)

// HardlineAgents are the only agents that hardline-mcp knows. Each has an ask tool and a variable for its program.
var HardlineAgents = []string{"claude", "codex", "hermes"}

// Hardline returns the tools of hardline-mcp.
func Hardline() Set {
	const historyTool = "history"
	set := Set{
		instructions: guestInstructions,
		forGuests:    true,
		historyTool:  historyTool,
		tools: []tool{{
			name:        "send",
			description: "Store a message for another agent. With deliver, its CLI is started once if no live session will wake; a run of hermes can write.",
			traits:      needsApproval,
			handler:     handle(hardlineSend),
		}, {
			name:        "inbox",
			description: "An agent's messages, oldest first. They stay unread until ack.",
			traits:      readOnly,
			handler:     handle(hardlineInbox),
		}, {
			name:        "ack",
			description: "Mark a message as read.",
			handler:     handle(hardlineAck),
		}, {
			name:        historyTool,
			description: "Recent messages, newest first; with agent, those it sent or received." + readsTheRest,
			traits:      readOnly,
			handler:     handle(hardlineHistory),
		}},
	}
	for _, cli := range HardlineAgents {
		set.tools = append(set.tools, hardlineAskTool(cli))
	}
	return set
}

type hardlineAskInput struct {
	Prompt string `json:"prompt"`
}

type hardlineAskResult struct {
	OK       bool   `json:"ok"`
	Reply    string `json:"reply"`
	CanWrite bool   `json:"can_write,omitempty"`
	ID       string `json:"id,omitempty"`
	report.Cut
}

func hardlineAskTool(cli string) tool {
	canWrite := !slices.Contains(clis.Asks.ReadOnly(), cli)
	description := "Start " + cli + " once with a prompt and return its reply."
	if canWrite {
		description += " The run can write: it may change files and run commands."
	}
	ask := func(c *call, in hardlineAskInput) (hardlineAskResult, error) {
		result, err := c.ask(ask.Inquiry{Question: ask.Question{CLI: cli, Prompt: in.Prompt, MayWrite: canWrite}})
		return hardlineAskResult{OK: true, Reply: result.Answer, CanWrite: canWrite, ID: result.ID, Cut: result.Cut}, err
	}
	return tool{
		name:        "ask_" + cli,
		description: description,
		traits:      needsApproval | runsCLI,
		handler:     handle(ask),
	}
}
