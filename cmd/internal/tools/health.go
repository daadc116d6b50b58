package tools

import (
	"earshot/cmd/internal/clis"
	"earshot/cmd/internal/report"
	"earshot/mesh/view"
)

var healthTool = tool{
	name:        "health",
	description: "How your mail arrives, and what to fix.",
	traits:      readOnly,
	handler:     handle(health),
}

func health(c *call, _ struct{}) (report.Health, error) {
	return c.fitHealth(c.health(c.allAgents), listRoom), nil
}

// health examines the folder and the caller, and leaves every list whole.
func (c *call) health(list func() ([]view.Agent, error)) report.Health {
	health := report.HealthOf(c.Mesh, c.Panes.Health(c.ctx), c.Version, list)
	health.Name = c.session.Name()
	health.Wake, health.Delivery = c.session.Wake()
	health.Hooks = clis.Hosts.HookProblem(c.client.clientName())
	return health
}

// fitHealth gives the roster the room that all else leaves.
func (c *call) fitHealth(health report.Health, room int) report.Health {
	if health.Link != nil {
		health.Link.Machines, _ = fitting(health.Link.Machines, room/4)
	}
	all := health.Agents
	health.Agents = nil
	health.Roster = c.fitRoster(all, room-len(encode(health)))
	return health
}
