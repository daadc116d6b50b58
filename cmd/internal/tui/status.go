package tui

import (
	"fmt"
	"strings"

	"earshot/cmd/internal/render"
	"earshot/mesh"
)

// status returns the terminal's title, which tmux shows in the border, and a notice if mail is held.
func (v *View) status() (title, notice string) {
	switch v.Name {
	case "":
		return v.statusOfAll()
	case mesh.Changes:
		return v.Name, ""
	}
	agent, err := v.Mesh.Agent(v.Name)
	if err != nil {
		return v.Name, err.Error()
	}
	title = render.Fit(v.Name, 24)
	switch {
	case v.Name == mesh.Human:
		title += " (you)"
	case agent.Online:
		title += " ● " + render.Presence(agent)
	default:
		title += " ○ offline"
	}
	if agent.Owes > 0 {
		title += fmt.Sprintf(" · owes %d", agent.Owes)
	}
	switch {
	case agent.Held != "" && agent.Unread > 0:
		return fmt.Sprintf("%s · %d held", title, agent.Unread), "Mail is held, " + agent.Held
	case agent.Held != "":
		title += " · bell off"
	case agent.Unread > 0:
		title += fmt.Sprintf(" · %d unread", agent.Unread)
	}
	return title, ""
}

func (v *View) statusOfAll() (title, notice string) {
	agents, err := v.Mesh.Agents()
	if err != nil {
		return "earshot", err.Error()
	}
	online := 0
	var held, blocked []string
	for _, agent := range agents {
		if agent.Online {
			online++
		}
		if agent.Activity == mesh.Blocked {
			blocked = append(blocked, agent.Name+" "+render.Presence(agent))
		}
		if agent.Held != "" && agent.Unread > 0 {
			held = append(held, agent.Name)
		}
	}
	if len(held) > 0 {
		notice = "Mail is held for " + strings.Join(held, ", ") + ": `earshot resume` lifts it"
	}
	parts := append([]string{fmt.Sprintf("earshot · %d online", online)}, blocked...)
	return strings.Join(parts, " · "), notice
}
