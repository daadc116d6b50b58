package main

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"earshot/cmd/internal/render"
	"earshot/cmd/internal/report"
	"earshot/mesh"
)

func (a *app) agentsCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "agents",
		Short:   "List the agents: who is online, what is unread, and how each wakes",
		Example: "  earshot agents\n  earshot agents --json | jq -r '.agents[] | select(.online) | .name'",
		Args:    cobra.NoArgs,
		RunE: a.action(func(context.Context, []string) error {
			you, err := mesh.ParseName(a.speaker())
			if err != nil {
				return err
			}
			agents, err := a.mesh.Agents()
			if err != nil {
				return err
			}
			if len(agents) == 0 {
				a.remark("Nobody is here yet. Run `earshot setup`, then tell an agent to join earshot.")
			}
			result := report.Agents{You: you, Roster: report.Roster{Agents: agents}}
			return a.show(result, func(out *strings.Builder) { a.writeRoster(out, agents) })
		}),
	}
}

func (a *app) writeRoster(out *strings.Builder, agents []mesh.Agent) {
	if len(agents) == 0 {
		return
	}
	rows := [][]string{{"NAME", "PRESENCE", "UNREAD", "WAKE", "GROUPS", "ABOUT"}}
	for _, agent := range agents {
		rows = append(rows, rosterRow(agent))
	}
	widths := columnWidths(rows)
	for i, row := range rows {
		var line strings.Builder
		for column, cell := range row {
			padding := strings.Repeat(" ", widths[column]-render.Width(cell)+2)
			switch {
			case i == 0:
				cell = a.printer.Dim(cell)
			case column == 0:
				cell = a.printer.Name(cell)
			case column == 1 && agents[i-1].Online:
				cell = a.printer.Good(cell)
			}
			line.WriteString(cell + padding)
		}
		fmt.Fprintln(out, strings.TrimRight(line.String(), " "))
	}
	for _, agent := range agents {
		if note := cmp.Or(agent.Held, agent.WakeNote); note != "" {
			fmt.Fprintf(out, "\n%s: %s\n", a.printer.Name(agent.Name), a.printer.Warn(render.Line(note)))
		}
	}
}

func rosterRow(agent mesh.Agent) []string {
	wake := agent.Wake
	if agent.Held != "" {
		wake += " (held)"
	}
	groups := cmp.Or(strings.Join(agent.Groups, ","), "-")
	row := []string{agent.Name, presence(agent), countOf(agent.Unread), wake, groups, agent.About}
	for column, cell := range row {
		row[column] = render.Line(cell)
	}
	return row
}

// columnWidths counts a terminal's cells, which text/tabwriter cannot do for wide characters.
func columnWidths(rows [][]string) []int {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for column, cell := range row {
			widths[column] = max(widths[column], render.Width(cell))
		}
	}
	return widths
}

func presence(agent mesh.Agent) string {
	switch {
	case agent.Waiting:
		return "listening"
	case agent.Online:
		return "online"
	case agent.Name == mesh.Human:
		return "-"
	case agent.LastSeen.IsZero():
		return "never seen"
	}
	return "seen " + render.Clock(agent.LastSeen, "15:04")
}

// countOf shows that a count stopped at its limit.
func countOf(n int) string {
	if n >= mesh.MaxCount {
		return strconv.Itoa(n) + "+"
	}
	return strconv.Itoa(n)
}
