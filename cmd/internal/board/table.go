package board

import (
	"fmt"
	"slices"
	"strings"

	"earshot/cmd/internal/render"
	"earshot/mesh"
)

const columnGap = 2

// A column is left out if it is empty in every row.
type column struct {
	title string
	cell  func(*render.Printer, row) line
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

func nameCell(p *render.Printer, r row) line {
	if !r.Online {
		return line{{text: render.Line(r.Name), paint: p.Dim}}
	}
	return line{nameSpan(p, r.Name)}
}

func stateCell(p *render.Printer, r row) line {
	state := span{text: strings.TrimSpace(render.State(r.Agent) + " " + r.age), paint: p.Dim}
	switch r.Activity {
	case mesh.Blocked:
		state.paint = p.Alert
	case mesh.Working:
		state.paint = p.Good
	}
	return line{state}
}

func waitingCell(p *render.Printer, r row) line {
	paused := span{paint: p.Warn}
	if r.Held != "" {
		paused.text = "bell off"
	}
	return join(" ", span{text: r.call, paint: p.Alert}, paused, span{text: r.debts, paint: p.Warn})
}

func cliCell(p *render.Printer, r row) line { return line{{text: render.Line(r.CLI), paint: p.Dim}} }

func projectCell(p *render.Printer, r row) line {
	return join(":", span{text: render.Line(r.Project)}, span{text: render.Line(r.Branch), paint: p.Dim})
}

func unreadCell(_ *render.Printer, r row) line {
	switch {
	case r.Unread >= mesh.MaxCount:
		return line{{text: fmt.Sprintf("%d+ unread", r.Unread)}}
	case r.Unread > 0:
		return line{{text: fmt.Sprintf("%d unread", r.Unread)}}
	}
	return nil
}

func aboutCell(p *render.Printer, r row) line {
	return line{{text: render.Line(r.About), paint: p.Dim}}
}

// drawTable returns the titles, and a line for each row, within width columns unless that is zero.
func drawTable(p *render.Printer, rows []row, width int) (titles string, drawn []string) {
	cells := make([][]line, len(columns))
	widths := make([]int, len(columns))
	for c, column := range columns {
		cells[c] = []line{{{text: column.title, paint: p.Dim}}}
		for _, r := range rows {
			cell := column.cell(p, r)
			cells[c] = append(cells[c], cell)
			if cell.width() > 0 {
				widths[c] = max(widths[c], cell.width(), len(column.title))
			}
		}
	}
	if width > 0 {
		narrow(widths, width)
	}
	for i := range 1 + len(rows) {
		var whole line
		for c := range columns {
			if widths[c] > 0 {
				whole = append(whole, cells[c][i].pad(widths[c])...)
				whole = append(whole, span{text: strings.Repeat(" ", columnGap)})
			}
		}
		drawn = append(drawn, whole.draw(width))
	}
	return drawn[0], drawn[1:]
}

// narrow takes room from the columns until they fit: first what they can spare, and then whole columns.
func narrow(widths []int, room int) {
	const narrowest = 8
	excess := func() int {
		total := -columnGap
		for _, width := range widths {
			if width > 0 {
				total += width + columnGap
			}
		}
		return total - room
	}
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
