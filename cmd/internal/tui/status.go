package tui

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"earshot/cmd/internal/render"
	"earshot/mesh"
	"earshot/mesh/view"
	"earshot/tmuxctl"
)

// A status is the terminal's title, which tmux shows in the border, and a notice if mail is held.
type status struct {
	title, notice string
}

// readStatus also notes whether the agent is there.
func (t *terminal) readStatus() status {
	switch t.Name {
	case "":
		if all := t.statusOfAll.Load(); all != nil {
			return *all
		}
		return status{title: "earshot"}
	case mesh.Changes:
		return status{title: t.Name}
	}
	agent, err := t.Mesh.View().Agent(t.Name)
	if agent.Online {
		t.lastAlive = time.Now()
	}
	if err != nil {
		return status{title: t.Name, notice: err.Error()}
	}
	calls := slices.DeleteFunc(t.transcript.waiting(), func(e *entry) bool { return !e.calls() })
	if t.Name == mesh.Human {
		return statusOfPerson(agent, len(calls))
	}
	return statusOfAgent(agent, calls)
}

func statusOfPerson(person view.Agent, calls int) status {
	title := mesh.Human + " (you)"
	switch {
	case calls > 0:
		title += fmt.Sprintf(" %s %d waiting", tmuxctl.MarkAlert, calls)
	case person.Unread > 0:
		title += fmt.Sprintf(" · %d unread", person.Unread)
	}
	return status{title: title}
}

// statusOfAgent puts first what matters most, since a narrow border cuts the end off.
func statusOfAgent(agent view.Agent, calls []*entry) status {
	title := render.Fit(agent.Name, 24)
	if len(calls) > 0 && agent.Activity != mesh.Blocked {
		loudest := calls[max(slices.IndexFunc(calls, (*entry).asks), 0)]
		title += " " + render.Call(loudest.Entry)
	}
	title += " " + render.State(agent)
	if agent.Owes > 0 {
		title += fmt.Sprintf(" %s owes %d", tmuxctl.MarkPending, agent.Owes)
	}
	switch {
	case agent.Held != "" && agent.Unread > 0:
		return status{title: fmt.Sprintf("%s · %d held", title, agent.Unread), notice: "Mail is held, " + agent.Held}
	case agent.Held != "":
		title += " · bell off"
	case agent.Unread > 0:
		title += fmt.Sprintf(" · %d unread", agent.Unread)
	}
	return status{title: title}
}

func statusOfRoster(agents []view.Agent) *status {
	online := 0
	var held, blocked []string
	for i := range agents {
		agent := &agents[i]
		if agent.Online {
			online++
		}
		if agent.Activity == mesh.Blocked {
			blocked = append(blocked, agent.Name+" "+render.Presence(*agent))
		}
		if agent.Held != "" && agent.Unread > 0 {
			held = append(held, agent.Name)
		}
	}
	parts := append([]string{fmt.Sprintf("earshot · %d online", online)}, blocked...)
	all := &status{title: strings.Join(parts, " · ")}
	if len(held) > 0 {
		all.notice = "Mail is held for " + strings.Join(held, ", ") + ": `earshot resume` lifts it"
	}
	return all
}

// hasLingered reports whether the view has shown a departed agent for long enough.
func (t *terminal) hasLingered() bool {
	isInUse := !t.draft.IsEmpty() || time.Since(t.lastAlive) < t.Linger
	return t.InPane && !isInUse && t.Panes.Closes(t.Name)
}
