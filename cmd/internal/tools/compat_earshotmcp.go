package tools

import (
	"earshot/cmd/internal/report"
	"earshot/mesh/view"
)

// oldListRoom is the room for one of earshot-mcp's own lists, which the standard result then does without.
const oldListRoom = listRoom / 2

// EarshotMCP returns the standard tools, whose results also have the fields of earshot-mcp's.
func EarshotMCP() Set {
	handlers := map[string]handler{
		joinTool.name:   handle(earshotMCPJoin),
		sendTool.name:   handle(earshotMCPSend),
		agentsTool.name: handle(earshotMCPAgents),
		healthTool.name: handle(earshotMCPHealth),
	}
	set := Standard()
	for i, t := range set.tools {
		if replacement, found := handlers[t.name]; found {
			set.tools[i].handler = replacement
		}
	}
	set.adaptMessage = func(message *report.Message) { message.At = message.Time }
	return set
}

type onlinePeer struct {
	Name  string `json:"name"`
	About string `json:"about"`
}

type earshotMCPRoster struct {
	// Name is the standard join's word for You.
	Name string `json:"name,omitempty"`
	// Online lists the others that are online.
	Online []onlinePeer `json:"online"`
	report.Owed
	report.Agents
}

func earshotMCPJoin(c *call, in joinInput) (earshotMCPRoster, error) {
	if err := c.client.Join(in.request()); err != nil {
		return earshotMCPRoster{}, err
	}
	return c.earshotMCPRoster(earshotMCPRoster{Name: c.session.Name(), Owed: c.owed()})
}

func earshotMCPAgents(c *call, _ struct{}) (earshotMCPRoster, error) {
	return c.earshotMCPRoster(earshotMCPRoster{})
}

// earshotMCPRoster fills in the caller's name and both lists of agents.
func (c *call) earshotMCPRoster(result earshotMCPRoster) (earshotMCPRoster, error) {
	all, err := c.Mesh.View().Roster()
	if err != nil {
		return earshotMCPRoster{}, err
	}
	result.You = c.session.Name()
	online := []onlinePeer{}
	for _, agent := range all {
		if agent.Online && agent.Name != result.You {
			online = append(online, onlinePeer{Name: agent.Name, About: agent.About})
		}
	}
	result.Online, _ = fitting(online, oldListRoom)
	result.Roster = c.fitRoster(all, listRoom-len(encode(result)))
	return result, nil
}

type earshotMCPSent struct {
	To []string `json:"to"`
	report.Sent
}

func earshotMCPSend(c *call, in sendInput) (earshotMCPSent, error) {
	receipt, err := c.send(in)
	if err != nil {
		return earshotMCPSent{}, err
	}
	to, _ := fitting(receipt.Stored(), receiptRoom/2)
	return earshotMCPSent{To: to, Sent: fitReceipt(receipt, receiptRoom-len(encode(to)))}, nil
}

type earshotMCPHealthResult struct {
	You   string `json:"you"`
	Dir   string `json:"dir"`
	Error string `json:"error,omitempty"`
	// Queued counts the unread mail of each agent that has any.
	Queued map[string]int `json:"queued"`
	report.Health
}

func earshotMCPHealth(c *call, _ struct{}) (earshotMCPHealthResult, error) {
	health := c.health(c.Mesh.View().Agents)
	result := earshotMCPHealthResult{You: health.Name, Dir: health.Folder, Error: health.Problem, Queued: queued(health.Agents)}
	result.Health = c.fitHealth(health, listRoom-len(encode(result)))
	return result, nil
}

func queued(agents []view.Agent) map[string]int {
	counts := map[string]int{}
	room := oldListRoom
	for _, agent := range agents {
		if agent.Unread == 0 {
			continue
		}
		room -= len(encode(agent.Name)) + len(":1000,")
		if room < 0 {
			break
		}
		counts[agent.Name] = agent.Unread
	}
	return counts
}
