package board

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"earshot/cmd/internal/render"
)

// margin is where the pointer stands.
const margin = "  "

// A screenRow is coloured text, and what a click on it chooses.
type screenRow struct {
	text     string
	of       choice
	isDialog bool
	// beside is the right half of a wide board's row, whose text is part of this one's.
	beside *screenRow
}

func (m *model) View() tea.View {
	footer, column := m.footer()
	footer = footer[max(len(footer)-max(m.height-1, 1), 0):]
	m.drawn = make([]screenRow, max(m.height-len(footer)-1, 0))
	if m.showsHelp {
		copy(m.drawn, slices.Concat([]screenRow{m.plainRow(m.now.headline(m.printer)), {}}, m.helpRows()))
	} else {
		copy(m.drawn, m.body(len(m.drawn)))
	}
	m.dialog.noteFrame()
	m.drawn = slices.Concat(m.drawn, footer, []screenRow{m.keysRow()}) // last, since the keys depend on what is shown

	var texts []string
	for _, r := range m.drawn {
		texts = append(texts, r.text)
	}
	view := tea.NewView(strings.Join(texts, "\n"))
	view.AltScreen = true
	view.ReportFocus = true
	view.MouseMode = tea.MouseModeCellMotion
	view.WindowTitle = strings.TrimSpace("board " + m.now.banner.Alert)
	if m.isWriting() {
		view.Cursor = tea.NewCursor(column, len(m.drawn)-2)
	}
	return view
}

func (m *model) plainRow(text string) screenRow {
	return screenRow{text: margin + render.Fit(text, m.innerWidth())}
}

func (m *model) dimRow(text string) screenRow { return m.plainRow(m.printer.Dim(text)) }

// wrappedRows makes a text inert, and gives it three rows at most.
func (m *model) wrappedRows(text string, paint func(string) string) (rows []screenRow) {
	for _, text := range render.Wrapped(margin, text, m.innerWidth()+len(margin), paint) {
		rows = append(rows, screenRow{text: text})
	}
	return rows[:min(len(rows), 3)]
}

// choosableRow has the pointer in its margin while it is chosen. That is dim unless the person put it there.
func (m *model) choosableRow(of choice, text string, width int) screenRow {
	pointer := margin
	switch {
	case of == m.chosen && m.pinned:
		pointer = m.printer.Bold("❯ ")
	case of == m.chosen:
		pointer = m.printer.Dim("❯ ")
	}
	return screenRow{text: pointer + render.Fit(text, width), of: of}
}

func (m *model) tableRows() (titles screenRow, rows []screenRow) {
	text, drawn := drawTable(m.printer, m.now.rows, m.innerWidth())
	for i, r := range m.now.rows {
		rows = append(rows, m.choosableRow(choice{agent: r.Name}, drawn[i], m.innerWidth()))
	}
	if m.now.folded > 0 {
		rows = append(rows, m.dimRow(m.now.foldedNote()))
	}
	if len(rows) == 0 {
		rows = append(rows, m.dimRow("Nobody is here yet. Run `earshot setup`, then start an agent CLI."))
	}
	return m.plainRow(text), rows
}

func (m *model) stallRows() (rows []screenRow) {
	for _, stall := range m.now.stalls {
		texts := render.Wrapped("", stall.describe(), m.innerWidth(), plain)
		rows = append(rows, m.choosableRow(stall.choice(), m.printer.Bad("▲ ")+texts[0], m.innerWidth()))
		for _, text := range texts[1:] {
			rows = append(rows, screenRow{text: margin + "  " + text, of: stall.choice()})
		}
	}
	return rows
}

// listWindow returns as many rows as there is room for, among them the chosen ones.
func (m *model) listWindow(rows []screenRow, room int) []screenRow {
	if len(rows) <= room || room == 0 {
		return rows[:min(len(rows), room)]
	}
	shown := room
	if room > 2 {
		shown--
	}
	first := slices.IndexFunc(rows, func(r screenRow) bool { return r.of == m.chosen })
	end := first + 1
	for first >= 0 && end < len(rows) && rows[end].of == m.chosen {
		end++
	}
	start := max(min(end-shown, first), 0)
	window := slices.Clone(rows[start : start+shown])
	if shown == room {
		return window
	}
	above, below := "", ""
	if start > 0 {
		above = fmt.Sprintf("↑ %d more", start)
	}
	if left := len(rows) - start - shown; left > 0 {
		below = fmt.Sprintf("↓ %d more", left)
	}
	return append(window, m.dimRow(render.Join("  ", above, below)))
}

// footer returns the rows above the keys, and the cursor's column in the last of them. It always
// has one, so that nothing moves when an outcome comes and goes.
func (m *model) footer() (rows []screenRow, column int) {
	switch p := m.printer; {
	case m.outcome.text == "":
	case m.outcome.failed:
		rows = m.wrappedRows(m.outcomeText(), p.Warn)
	case m.outcome.isPending:
		rows = m.wrappedRows(m.outcomeText(), p.Dim)
	default:
		rows = m.wrappedRows(m.outcomeText(), p.Good)
	}
	switch {
	case m.withdrawing != nil:
		return append(rows, m.withdrawalRows()...), 0
	case m.isWriting():
		line, column := m.lineRow()
		return slices.Concat(rows, m.caption(), []screenRow{line}), column
	case rows == nil:
		return []screenRow{{}}, 0
	}
	return rows, 0
}
