package tools

import (
	"earshot/cmd/internal/report"
	"earshot/mesh"
)

const joinName = "join"

// IsJoin reports whether a tool takes a name. Such a call goes ahead after the loss of one, since it is the remedy.
func IsJoin(tool string) bool { return tool == joinName }

var joinTool = tool{
	name:        joinName,
	description: "Take a name, so that other agents can message you.",
	traits:      alwaysLoaded,
	handler:     handle(join),
}

type joinInput struct {
	Name   string   `json:"name"`
	About  string   `json:"about,omitempty" help:"What you are good at"`
	Groups []string `json:"groups,omitempty"`
	Force  bool     `json:"force,omitempty" help:"Take a held name"`
}

type joinResult struct {
	Name string `json:"name"`
	report.Owed
	report.Roster
}

func join(c *call, in joinInput) (joinResult, error) {
	if err := c.client.Join(in.request()); err != nil {
		return joinResult{}, err
	}
	result := joinResult{Name: c.session.Name(), Owed: c.owed()}
	all, err := c.Mesh.Agents()
	result.Roster = fitRoster(all, listRoom-len(encode(result)))
	return result, err
}

func (in joinInput) request() mesh.Request {
	return mesh.Request{Name: in.Name, About: in.About, Groups: in.Groups, Force: in.Force}
}

var agentsTool = tool{
	name:        "agents",
	description: "Who is here, who is online, and what each is good at.",
	traits:      readOnly,
	handler:     handle(agents),
}

func agents(c *call, _ struct{}) (report.Agents, error) {
	roster, err := c.roster()
	return report.Agents{You: c.session.Name(), Roster: roster}, err
}

// roster lists the agents that fit beside the caller's name.
func (c *call) roster() (report.Roster, error) {
	all, err := c.Mesh.Agents()
	return fitRoster(all, listRoom-len(c.session.Name())), err
}

func fitRoster(agents []mesh.Agent, room int) report.Roster {
	kept, omitted := fitting(agents, room)
	return report.Roster{Agents: kept, Omitted: omitted}
}
