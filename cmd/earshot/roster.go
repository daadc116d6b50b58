package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"earshot/cmd/internal/render"
	"earshot/mesh"
	"earshot/mesh/view"
)

// A rosterColumn is one column of the roster as text.
type rosterColumn struct {
	title string
	cell  func(view.Agent) string
	// optional columns are left out if they are empty for every agent.
	optional bool
	// below, if set, is what the line under an agent's row says when the terminal has no room for the column.
	below func(view.Agent) string
	// least, if set, is how narrow its cells may be cut to keep it in the table.
	least int
}

// The first two are coloured. A narrow terminal loses columns from the end.
var rosterColumns = []rosterColumn{
	{title: "NAME", cell: func(agent view.Agent) string { return agent.Name }},
	{title: "PRESENCE", cell: presence},
	{title: "UNREAD", cell: func(agent view.Agent) string { return render.Count(agent.Unread) }},
	{title: "OWES", cell: owes, optional: true},
	{title: "CLI", cell: cliOf, optional: true, below: cliOf},
	{title: "PROJECT", cell: projectAndBranch, optional: true, below: projectAndBranch, least: 16},
	{title: "WAKE", cell: wake, below: lackOfBell},
	{title: "GROUPS", cell: otherGroups, optional: true, below: labelledGroups},
	{title: "ABOUT", cell: about, optional: true, below: about},
}

func (a *app) writeRoster(out *strings.Builder, agents []view.Agent) {
	if len(agents) == 0 {
		return
	}
	rows, widths, below := a.fitRoster(agents)
	fmt.Fprintln(out, a.printer.Dim(render.Row(rows[0], widths)))
	for i, agent := range agents {
		fmt.Fprintln(out, render.Row(rows[i+1], widths))
		if rest := lineBelow(agent, below); rest != "" {
			a.writeWrapped(out, "  ", rest, a.printer.Dim)
		}
	}
	for _, agent := range agents {
		if note := cmp.Or(agent.Held, agent.WakeNote); note != "" {
			fmt.Fprintln(out)
			a.writeWrapped(out, "", agent.Name+": "+note, a.printer.Warn)
		}
	}
}

func (a *app) writeWrapped(out *strings.Builder, margin, text string, colour func(string) string) {
	fmt.Fprintln(out, strings.Join(render.Wrapped(margin, render.Line(text), a.printer.Width, colour), "\n"))
}

// fitRoster returns the titles and a row for each agent, the widths of the columns that the terminal
// has room for, and the other columns. A pipe, whose width is zero, gets one line for each agent however long.
func (a *app) fitRoster(agents []view.Agent) (rows [][]string, widths []int, below []rosterColumn) {
	columns := slices.DeleteFunc(slices.Clone(rosterColumns), func(column rosterColumn) bool {
		return column.optional && !slices.ContainsFunc(agents, func(agent view.Agent) bool { return column.cell(agent) != "" })
	})
	rows = make([][]string, 1+len(agents))
	for c, column := range columns {
		rows[0] = append(rows[0], column.title)
		widths = append(widths, len(column.title))
		for i, agent := range agents {
			cell := cmp.Or(render.Line(column.cell(agent)), "-")
			rows[i+1] = append(rows[i+1], a.colourCell(agent, c, cell))
			widths[c] = max(widths[c], render.Width(cell))
		}
	}
	for last := len(columns) - 1; a.printer.Width > 0 && columns[last].below != nil; last-- {
		room := widths[last] + a.printer.Width - render.TableWidth(widths)
		if room >= min(widths[last], cmp.Or(columns[last].least, widths[last])) {
			widths[last] = min(widths[last], room)
			break
		}
		widths = widths[:last]
	}
	return rows, widths, columns[len(widths):]
}

func lineBelow(agent view.Agent, columns []rosterColumn) string {
	var parts []string
	for _, column := range columns {
		parts = append(parts, column.below(agent))
	}
	return render.Join(" · ", parts...)
}

func (a *app) colourCell(agent view.Agent, column int, cell string) string {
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

func cliOf(agent view.Agent) string { return agent.CLI }
func about(agent view.Agent) string { return agent.About }

// lackOfBell is all of the WAKE column that is worth a line: a held or failing bell has a note of its own.
func lackOfBell(agent view.Agent) string {
	if agent.Online && agent.Wake == "none" && !agent.Waiting && agent.WakeNote == "" {
		return "no bell"
	}
	return ""
}

func labelledGroups(agent view.Agent) string {
	if groups := otherGroups(agent); groups != "" {
		return "groups: " + groups
	}
	return ""
}

func owes(agent view.Agent) string {
	if agent.Owes == 0 {
		return ""
	}
	return strconv.Itoa(agent.Owes)
}

func wake(agent view.Agent) string {
	if agent.Held != "" {
		return agent.Wake + " (held)"
	}
	return agent.Wake
}

func projectAndBranch(agent view.Agent) string {
	const branchWidth = 20
	if agent.Branch == "" {
		return agent.Project
	}
	return agent.Project + ":" + render.Fit(render.Line(agent.Branch), branchWidth)
}

// otherGroups leaves out the project, which has a column of its own.
func otherGroups(agent view.Agent) string {
	groups := slices.DeleteFunc(slices.Clone(agent.Groups), func(group string) bool { return group == agent.Project })
	return strings.Join(groups, ",")
}

func presence(agent view.Agent) string {
	switch {
	case agent.LimitedUntil.After(time.Now()):
		return "limited until " + mesh.Clock(agent.LimitedUntil, time.Now())
	case agent.Online && agent.Activity != "" && !agent.Waiting:
		return render.Presence(agent) + " " + render.Age(agent.ActivitySince, time.Now())
	case agent.Online:
		return render.Presence(agent)
	case agent.Name == mesh.Human:
		return "-"
	case agent.LastSeen.IsZero():
		return "never seen"
	}
	return "seen " + render.Clock(agent.LastSeen, "15:04")
}
