package board

import (
	"slices"
	"strings"

	"earshot/cmd/internal/render"
	"earshot/mesh"
)

// A column is left out if it is empty in every row.
type column struct {
	title string
	cell  func(*render.Printer, row) string
	// least is the width that it keeps in a narrow terminal, for as long as others can give way.
	least int
}

// Columns give way from the last to the first.
var columns = []column{
	{title: "AGENT", cell: nameCell, least: 14},
	{title: "DOING", cell: stateCell, least: 21},
	{title: "WAITING", cell: waitingCell, least: 20},
	{title: "CLI", cell: cliCell, least: 8},
	{title: "PROJECT", cell: projectCell, least: 8},
	{title: "MAIL", cell: unreadCell},
	{title: "ABOUT", cell: aboutCell},
}

func nameCell(p *render.Printer, r row) string {
	if !r.Online {
		return p.Dim(render.Line(r.Name))
	}
	return p.Name(r.Name)
}

func stateCell(p *render.Printer, r row) string {
	state := strings.TrimSpace(render.State(r.Agent) + " " + r.age)
	switch r.Activity {
	case mesh.Blocked:
		return p.Alert(state)
	case mesh.Working:
		return p.Good(state)
	}
	return p.Dim(state)
}

func waitingCell(p *render.Printer, r row) string {
	paused := ""
	if r.Held != "" {
		paused = "bell off"
	}
	return render.Join(" ", p.Alert(r.call), p.Warn(paused), p.Warn(r.debts))
}

func cliCell(p *render.Printer, r row) string { return p.Dim(render.Line(r.CLI)) }

func projectCell(p *render.Printer, r row) string {
	return render.Join(":", render.Line(r.Project), p.Dim(render.Line(r.Branch)))
}

func unreadCell(_ *render.Printer, r row) string {
	if r.Unread == 0 {
		return ""
	}
	return render.Count(r.Unread) + " unread"
}

func aboutCell(p *render.Printer, r row) string { return p.Dim(render.Line(r.About)) }

// drawTable returns the titles, and a line for each row, within width columns unless that is zero.
func drawTable(p *render.Printer, rows []row, width int) (titles string, drawn []string) {
	cells := make([][]string, 1+len(rows))
	widths := make([]int, len(columns))
	for c, column := range columns {
		cells[0] = append(cells[0], p.Dim(column.title))
		for i, r := range rows {
			cell := column.cell(p, r)
			cells[1+i] = append(cells[1+i], cell)
			if cell != "" {
				widths[c] = max(widths[c], render.Width(cell), len(column.title))
			}
		}
	}
	if width > 0 {
		narrow(widths, width)
	}
	for _, row := range cells {
		drawn = append(drawn, render.Row(row, widths))
	}
	return drawn[0], drawn[1:]
}

// narrow takes room from the columns until they fit: first what they can spare, and then whole columns.
func narrow(widths []int, room int) {
	const narrowest = 8
	excess := func() int { return render.TableWidth(widths) - room }
	for _, mayDrop := range []bool{false, true} {
		for c, column := range slices.Backward(columns) {
			if excess() <= 0 {
				return
			}
			switch left := widths[c] - excess(); {
			case left >= max(column.least, narrowest):
				widths[c] = left
			case column.least == 0 || mayDrop && c > 1:
				widths[c] = 0
			default:
				widths[c] = min(widths[c], column.least)
			}
		}
	}
}
