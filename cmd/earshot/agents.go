package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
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
		Short:   "List the agents: what each is doing, where, and what is unread or owed",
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
			if a.settings.autoName {
				agents = report.ProjectFirst(agents, currentProject())
			}
			if len(agents) == 0 {
				a.remark("Nobody is here yet. Run `earshot setup`, then tell an agent to join earshot.")
			}
			result := report.Agents{You: you, Roster: report.Roster{Agents: agents}}
			return a.show(result, func(out *strings.Builder) { a.writeRoster(out, agents) })
		}),
	}
}

// A rosterColumn is one column of the roster as text.
type rosterColumn struct {
	title string
	cell  func(mesh.Agent) string
	// optional columns are left out if they are empty for every agent.
	optional bool
}

// The first two are coloured, and the last is free text.
var rosterColumns = []rosterColumn{
	{title: "NAME", cell: func(agent mesh.Agent) string { return agent.Name }},
	{title: "PRESENCE", cell: presence},
	{title: "UNREAD", cell: func(agent mesh.Agent) string { return countOf(agent.Unread) }},
	{title: "OWES", cell: owes, optional: true},
	{title: "WAKE", cell: wake},
	{title: "PROJECT", cell: projectAndBranch, optional: true},
	{title: "GROUPS", cell: otherGroups, optional: true},
	{title: "ABOUT", cell: func(agent mesh.Agent) string { return agent.About }, optional: true},
}

func (a *app) writeRoster(out *strings.Builder, agents []mesh.Agent) {
	if len(agents) == 0 {
		return
	}
	rows := rosterTable(agents, rosterColumns)
	// A pipe gets one line for each agent, however long.
	aboutBelow := a.printer.Width > 0 && tableWidth(rows) > a.printer.Width
	if aboutBelow {
		rows = rosterTable(agents, rosterColumns[:len(rosterColumns)-1])
	}
	widths := columnWidths(rows)
	fmt.Fprintln(out, alignRow(rows[0], widths, func(_ int, cell string) string { return a.printer.Dim(cell) }))
	for i, agent := range agents {
		fmt.Fprintln(out, alignRow(rows[i+1], widths, func(column int, cell string) string { return a.colourCell(agent, column, cell) }))
		if aboutBelow && agent.About != "" {
			for _, row := range a.printer.Body("  ", render.Line(agent.About)) {
				fmt.Fprintln(out, a.printer.Dim(row))
			}
		}
	}
	for _, agent := range agents {
		if note := cmp.Or(agent.Held, agent.WakeNote); note != "" {
			fmt.Fprintf(out, "\n%s: %s\n", a.printer.Name(agent.Name), a.printer.Warn(render.Line(note)))
		}
	}
}

func (a *app) colourCell(agent mesh.Agent, column int, cell string) string {
	switch {
	case column == 0:
		return a.printer.Name(cell)
	case column == 1 && agent.Activity == mesh.Blocked:
		return a.printer.Warn(cell)
	case column == 1 && agent.Online:
		return a.printer.Good(cell)
	}
	return cell
}

// rosterTable returns the titles, and then a row for each agent.
func rosterTable(agents []mesh.Agent, columns []rosterColumn) [][]string {
	rows := make([][]string, 1+len(agents))
	for _, column := range columns {
		if column.optional && !slices.ContainsFunc(agents, func(agent mesh.Agent) bool { return column.cell(agent) != "" }) {
			continue
		}
		rows[0] = append(rows[0], column.title)
		for i, agent := range agents {
			rows[i+1] = append(rows[i+1], cmp.Or(render.Line(column.cell(agent)), "-"))
		}
	}
	return rows
}

func owes(agent mesh.Agent) string {
	if agent.Owes == 0 {
		return ""
	}
	return strconv.Itoa(agent.Owes)
}

func wake(agent mesh.Agent) string {
	if agent.Held != "" {
		return agent.Wake + " (held)"
	}
	return agent.Wake
}

func projectAndBranch(agent mesh.Agent) string {
	const branchWidth = 20
	if agent.Branch == "" {
		return agent.Project
	}
	return agent.Project + ":" + render.Fit(render.Line(agent.Branch), branchWidth)
}

// otherGroups leaves out the project, which has a column of its own.
func otherGroups(agent mesh.Agent) string {
	groups := slices.DeleteFunc(slices.Clone(agent.Groups), func(group string) bool { return group == agent.Project })
	return strings.Join(groups, ",")
}

func presence(agent mesh.Agent) string {
	switch {
	case agent.Online:
		return render.Presence(agent)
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
