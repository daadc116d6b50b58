package tools

import (
	"slices"
	"time"

	"earshot/cmd/internal/report"
	"earshot/mesh"
)

// OracleTmux returns the tools of oracle-tmux-mcp.
func OracleTmux() Set {
	const historyTool = "tmux_history"
	return Set{
		instructions: guestInstructions,
		forGuests:    true,
		historyTool:  historyTool,
		tools: []tool{{
			name:        "tmux_register_agent",
			description: "Register an agent and give it a tmux pane.",
			handler:     handle(oracleRegister),
		}, {
			name:        "tmux_send",
			description: "Send a message, which shows in the recipient's pane. An unknown agent gets one.",
			handler:     handle(oracleSend),
		}, {
			name:        "tmux_broadcast",
			description: "Send a message to every other registered agent.",
			handler:     handle(oracleBroadcast),
		}, {
			name:        "tmux_list_agents",
			description: "List the registered agents.",
			traits:      readOnly,
			handler:     handle(oracleListAgents),
		}, {
			name:        historyTool,
			description: "The latest messages that an agent sent or received, oldest first." + readsTheRest,
			traits:      readOnly,
			handler:     handle(oracleHistory),
		}, {
			name:        "tmux_attach_info",
			description: "The command that shows the user an agent's pane.",
			traits:      readOnly,
			handler:     handle(attachInfo),
		}},
	}
}

type oracleEntry struct {
	ID   string    `json:"id"`
	Time time.Time `json:"time"`
	From string    `json:"from"`
	To   string    `json:"to"`
	Body string    `json:"body"`
	report.Cut
}

func oracleFormat(e *report.Entry) any {
	return oracleEntry{ID: e.ID, Time: e.Time, From: e.From, To: e.To, Body: e.Text, Cut: e.Cut}
}

type oracleAgent struct {
	Name string `json:"name"`
}

func oracleRegister(c *call, in oracleAgent) (oracleAgent, error) {
	name, err := c.Mesh.Register(mesh.Project{}, mesh.Request{Name: in.Name})
	if err != nil {
		return oracleAgent{}, err
	}
	c.Panes.Show(name)
	return oracleAgent{Name: name}, nil
}

type oracleSendInput struct {
	From string  `json:"from"`
	To   address `json:"to"`
	Body string  `json:"body"`
}

func oracleSend(c *call, in oracleSendInput) (report.Sent, error) {
	_, receipt, err := c.sendAs(in.From, mesh.Draft{To: string(in.To), Text: in.Body, AnyAge: true})
	return fitReceipt(receipt, receiptRoom), err
}

type oracleBroadcastInput struct {
	From string `json:"from"`
	Body string `json:"body"`
}

func oracleBroadcast(c *call, in oracleBroadcastInput) (report.Sent, error) {
	return oracleSend(c, oracleSendInput{From: in.From, To: "*", Body: in.Body})
}

func oracleListAgents(c *call, _ struct{}) (report.Roster, error) { return c.roster() }

func oracleHistory(c *call, in guestHistoryInput) (messageList, error) {
	list, err := c.guestHistory(in, oracleFormat)
	slices.Reverse(list.Messages)
	return list, err
}
