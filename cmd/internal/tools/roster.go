package tools

import (
	"slices"
	"strings"
	"time"

	"earshot/cmd/internal/report"
	"earshot/mesh"
	"earshot/mesh/view"
)

const joinName = "join"

// IsJoin reports whether a tool takes a name. Such a call goes ahead after the loss of one, since it is the remedy.
func IsJoin(tool string) bool { return tool == joinName }

var joinTool = tool{
	name:        joinName,
	description: "Take a name, so others can message you. If you have one, call only to rename or set about.",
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
	listed, err := c.allAgents()
	if err != nil {
		return joinResult{}, err
	}
	total := len(listed)
	if c.client.options.AutoName {
		listed = whoIsHere(listed)
	}
	result.Roster = c.fitRoster(listed, listRoom-len(encode(result)))
	result.Omitted = total - len(result.Agents)
	return result, nil
}

// whoIsHere is for a folder in which every session gets a name, so that most names are yesterday's.
// It leaves out the times too, which say little of an agent that is online and are a quarter of its entry.
func whoIsHere(agents []view.Agent) (online []view.Agent) {
	for _, agent := range agents {
		if agent.Online {
			agent.LastSeen = time.Time{}
			agent.ActivitySince = time.Time{}
			online = append(online, agent)
		}
	}
	return online
}

func (in joinInput) request() mesh.Request {
	return mesh.Request{Name: in.Name, About: in.About, Groups: in.Groups, Force: in.Force}
}

var agentsTool = tool{
	name:        "agents",
	description: `Who is here: project, what each is good at, and its activity. cwd "." is your folder and branch.`,
	traits:      readOnly,
	handler:     handle(agents),
}

func agents(c *call, _ struct{}) (report.Agents, error) {
	roster, err := c.roster()
	return report.Agents{You: c.session.Name(), Roster: roster}, err
}

// roster lists the agents that fit beside the caller's name.
func (c *call) roster() (report.Roster, error) {
	all, err := c.allAgents()
	return c.fitRoster(all, listRoom-len(c.session.Name())), err
}

// allAgents returns the roster in the order and the form that suit the caller.
func (c *call) allAgents() ([]view.Agent, error) {
	all, err := c.Mesh.View().Roster()
	if c.client.options.AutoName {
		all = report.ProjectFirst(all, c.project)
	}
	shortenPlaces(all, c.session.Name())
	return all, err
}

// shortenPlaces puts "." for the folder, project and branch of each peer that shares all three with the caller.
func shortenPlaces(agents []view.Agent, caller string) {
	i := slices.IndexFunc(agents, func(agent view.Agent) bool { return agent.Name == caller })
	if i < 0 || agents[i].Cwd == "" {
		return
	}
	own := agents[i]
	for i := range agents {
		peer := &agents[i]
		isLocalPeer := peer.Name != caller && !strings.Contains(peer.Name, "@")
		if isLocalPeer && peer.Cwd == own.Cwd && peer.Project == own.Project && peer.Branch == own.Branch {
			peer.Cwd, peer.Project, peer.Branch = ".", "", ""
		}
	}
}

// fitRoster counts the mail of those agents that fit, and reads no other log.
func (c *call) fitRoster(agents []view.Agent, room int) report.Roster {
	kept := []view.Agent{}
	for _, agent := range agents {
		agent = c.Mesh.View().Counted(agent)
		room -= len(encode(agent)) + len(",")
		if room < 0 {
			break
		}
		kept = append(kept, agent)
	}
	return report.Roster{Agents: kept, Omitted: len(agents) - len(kept)}
}
