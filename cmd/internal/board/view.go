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
	text string
	of   choice
}

func (m *model) View() tea.View {
	footer, column := m.footer()
	m.drawn = append(m.body(m.height-len(footer)), footer...)
	var texts []string
	for _, r := range m.drawn {
		texts = append(texts, r.text)
	}
	view := tea.NewView(strings.Join(texts, "\n"))
	view.AltScreen = true
	view.MouseMode = tea.MouseModeCellMotion
	view.WindowTitle = strings.TrimSpace("board " + m.now.banner.Alert)
	if m.isWriting() {
		view.Cursor = tea.NewCursor(column, len(m.drawn)-2)
	}
	return view
}

func (m *model) innerWidth() int { return max(m.printer.Width-len(margin)-1, 8) }

func (m *model) plainRow(text string) screenRow {
	return screenRow{text: margin + render.Fit(text, m.innerWidth())}
}

func (m *model) dimRow(text string) screenRow { return m.plainRow(m.printer.Dim(text)) }

// choosableRow has the pointer in its margin while it is chosen.
func (m *model) choosableRow(of choice, text string) screenRow {
	pointer := margin
	if of == m.chosen {
		pointer = m.printer.Bold("❯ ")
	}
	return screenRow{text: pointer + render.Fit(text, m.innerWidth()), of: of}
}

// body returns exactly height rows: the headline, the table, and the mail.
func (m *model) body(height int) []screenRow {
	top := []screenRow{m.plainRow(m.now.headline(m.printer))}
	titles, agents := m.tableRows()
	divider := []screenRow{m.divider()}
	if height > len(agents)+12 {
		top = append(top, screenRow{})
		divider = slices.Insert(divider, 0, screenRow{})
	}
	top = append(top, titles)

	// The table has first call on the room, but the mail gets a share, and most of it while it is read or answered.
	room := max(height-len(top)-len(divider), 0)
	share := room / 4
	if m.isWriting() || m.chosen.letter != "" {
		share = room * 2 / 3
	}
	mailRoom := max(room-len(agents), share)
	mail, openAt := m.mailRows(mailRoom)
	mailRoom = min(mailRoom, max(len(mail), 1))

	rows := slices.Concat(top, m.tableWindow(agents, room-mailRoom), divider, m.mailWindow(mail, openAt, mailRoom))
	filled := make([]screenRow, max(height, 0))
	copy(filled, rows)
	return filled
}

func (m *model) tableRows() (titles screenRow, rows []screenRow) {
	text, drawn := drawTable(m.printer, m.now.rows, m.innerWidth())
	for i, r := range m.now.rows {
		rows = append(rows, m.choosableRow(choice{agent: r.Name}, drawn[i]))
	}
	if m.now.folded > 0 {
		rows = append(rows, m.dimRow(m.now.foldedNote()))
	}
	if len(rows) == 0 {
		rows = append(rows, m.dimRow("Nobody is here yet. Run `earshot setup`, then start an agent CLI."))
	}
	return m.plainRow(text), rows
}

// tableWindow returns as many rows as there is room for, among them the chosen one.
func (m *model) tableWindow(rows []screenRow, room int) []screenRow {
	if len(rows) <= room {
		return rows
	}
	if room < 2 {
		return rows[:room]
	}
	shown := room - 1
	chosen := slices.IndexFunc(rows, func(r screenRow) bool { return r.of == m.chosen })
	start := max(chosen+1-shown, 0)
	return append(rows[start:start+shown], m.dimRow(fmt.Sprintf("… %d more", len(rows)-shown)))
}

// mailWindow returns as many rows as there is room for, with as much as it can of the open letter.
func (m *model) mailWindow(rows []screenRow, openAt, room int) []screenRow {
	if len(rows) == 0 {
		return []screenRow{m.dimRow("Nothing yet. Agents reach you as `human`.")}
	}
	if len(rows) <= room || room < 2 {
		m.scrolled = 0
		return rows[min(openAt, max(len(rows)-room, 0)):]
	}
	shown := room - 1
	openEnd := openAt
	for openEnd < len(rows) && rows[openEnd].of == rows[openAt].of {
		openEnd++
	}
	start := min(max(openEnd-shown, 0), openAt, len(rows)-room)
	m.scrolled = min(m.scrolled, len(rows)-room-start)
	rows = rows[start+m.scrolled:]
	if len(rows) == room {
		return rows
	}
	return append(rows[:shown], m.dimRow(fmt.Sprintf("… %d more rows: PgDn", len(rows)-shown)))
}

func (m *model) divider() screenRow {
	title := "── Mail to you "
	if waiting := len(m.now.waiting); waiting > 0 {
		title += fmt.Sprintf("· %d waiting ", waiting)
	}
	return m.dimRow(title + strings.Repeat("─", max(m.innerWidth()-render.Width(title), 0)))
}

// footer returns the last rows, and the cursor's column in the one before the last.
func (m *model) footer() (rows []screenRow, column int) {
	p := m.printer
	if m.outcome.text != "" {
		paint := p.Good
		if m.outcome.failed {
			paint = p.Warn
		}
		for _, text := range render.Wrapped(margin, m.outcome.text, m.innerWidth(), paint) {
			rows = append(rows, screenRow{text: text})
		}
		rows = rows[:min(len(rows), 3)]
	}
	if !m.isWriting() {
		return append(rows, m.keysRow()), 0
	}
	prompt := render.Fit(p.Name(m.writing.agent), m.innerWidth()/3) + " › "
	typed, column := m.draft.Window(max(m.innerWidth()-render.Width(prompt), 2))
	rows = append(rows, screenRow{text: margin + prompt + typed}, m.keysRow())
	return rows, len(margin) + render.Width(prompt) + column
}
