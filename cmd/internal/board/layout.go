package board

import (
	"slices"
	"strings"

	"earshot/cmd/internal/render"
)

// From wideWidth columns on, the panel and the mail stand side by side.
const wideWidth = 150

func (m *model) isWide() bool { return m.printer.Width >= wideWidth }

func (m *model) innerWidth() int { return max(m.printer.Width-len(margin)-1, 8) }

func (m *model) panelWidth() int {
	if m.isWide() {
		return m.innerWidth() * 3 / 5
	}
	return m.innerWidth()
}

// A layout shares rows out among the sections. Each section's count includes its title.
type layout struct {
	table, stalls, panel, mail int
	// room is how many there are in all, and left how many of those are not given yet.
	room, left int
	// title is the height of one, with the blank row above it where there is room for that.
	title int
}

// growSection lets a section have so many rows below its title, but never a title alone.
func (l *layout) growSection(section *int, rows int) {
	if rows > 0 && *section+l.left > l.title {
		l.grow(section, l.title+rows)
	}
}

func (l *layout) grow(section *int, rows int) {
	more := min(max(rows-*section, 0), l.left)
	*section += more
	l.left -= more
}

// body returns the headline, the table, the stalls, the panel and the mail, in height rows at most.
func (m *model) body(height int) []screenRow {
	titles, agents := m.tableRows()
	stalls := m.stallRows()
	top := []screenRow{m.plainRow(m.now.headline(m.printer))}
	l := layout{title: 1}
	if height > len(agents)+len(stalls)+12 {
		top = append(top, screenRow{})
		l.title = 2
	}
	top = append(top, titles)
	l.room = max(height-len(top), 0)
	l.left = l.room

	l.grow(&l.table, min(len(agents), max(l.room/3, 1)))
	l.growSection(&l.stalls, min(len(stalls), 2))
	var lower []screenRow
	if m.isWide() {
		l.growSection(&l.panel, l.room/3)
		l.growSection(&l.stalls, min(len(stalls), l.room/4))
		l.grow(&l.table, len(agents))
		l.growSection(&l.panel, l.room)
		lower = m.sideBySide(l)
	} else {
		lower = m.stacked(&l, len(agents), len(stalls))
	}
	stallSection := m.section(l, l.stalls, m.printer.Dim("Stalled"), m.innerWidth(), func(room int) []screenRow { return m.listWindow(stalls, room) })
	return slices.Concat(top, m.listWindow(agents, l.table), stallSection, lower)
}

// stacked shares out the rest of the rows, first to what the person attends to, and returns the panel above the mail.
func (m *model) stacked(l *layout, agents, stalls int) []screenRow {
	var dialog, screen, facts, open int // the rows that each would take
	mail := m.now.mail
	switch {
	case m.dialog != nil:
		dialog = len(m.dialogRows())
	case m.chosen.letter != "" || m.writing.letter != "" || m.chosenRow().Name == "":
	case m.peek.showsScreen():
		screen = l.room
	default:
		facts = len(m.facts())
	}
	if dialog > 0 || screen > 0 {
		mail = m.now.waiting // mail that is read gives way
	}
	if letter, found := m.openLetter(); found {
		open = len(letter.body(m.printer, m.innerWidth())) + min(len(mail), 2)
	}
	listed, _ := m.mailRows(mail, m.innerWidth(), l.room)

	if m.chosen.letter != "" || m.writing.letter != "" {
		l.growSection(&l.mail, open)
	}
	l.growSection(&l.mail, min(len(m.now.waiting), 1))
	if m.pinned {
		l.growSection(&l.panel, dialog)
	}
	l.growSection(&l.panel, min(dialog, l.room/3))
	l.growSection(&l.mail, min(open, l.room/3))
	l.growSection(&l.panel, min(screen, l.room/4))
	l.grow(&l.table, min(agents, l.room*3/4))
	l.growSection(&l.stalls, min(stalls, l.room/3))
	l.growSection(&l.mail, min(len(m.now.waiting), 3))
	l.growSection(&l.panel, dialog)
	l.growSection(&l.mail, open)
	l.grow(&l.table, agents)
	l.growSection(&l.panel, min(screen, l.room/3)+facts)
	l.growSection(&l.mail, min(len(listed), l.room/4))
	l.growSection(&l.panel, screen)
	if dialog == 0 || len(listed) > 0 {
		l.growSection(&l.mail, max(len(listed), 1))
	}
	if dialog > 0 && l.left >= 10 {
		l.growSection(&l.panel, dialog+keysBelow)
	}
	return append(m.panelSection(*l, l.panel), m.mailSection(*l, l.mail, mail, m.innerWidth())...)
}

func (m *model) sideBySide(l layout) []screenRow {
	const gap = 1 // beside the right half's own margin
	if m.chosen.agent == "" {
		return m.mailSection(l, l.panel, m.now.mail, m.innerWidth())
	}
	rows := m.panelSection(l, l.panel)
	right := m.mailSection(l, l.panel, m.now.mail, m.innerWidth()-m.panelWidth()-len(margin)-gap)
	for i := range rows {
		padding := strings.Repeat(" ", max(len(margin)+m.panelWidth()-render.Width(rows[i].text), 0)+gap)
		rows[i].text += padding + right[i].text
		rows[i].beside = &right[i]
	}
	return rows
}

func (m *model) panelSection(l layout, height int) []screenRow {
	return m.section(l, height, m.panelTitle(), m.panelWidth(), m.panelWindow)
}

func (m *model) mailSection(l layout, height int, mail []letter, width int) []screenRow {
	return m.section(l, height, m.mailTitle(), width, func(room int) []screenRow { return m.mailWindow(mail, width, room) })
}

// section returns exactly height rows: a title in a rule, and below it what fill makes of the room.
func (m *model) section(l layout, height int, title string, width int, fill func(room int) []screenRow) []screenRow {
	rows := make([]screenRow, height)
	if height == 0 {
		return rows
	}
	title = render.Fit(title, width-4)
	rule := strings.Repeat("─", max(width-render.Width(title)-4, 0))
	rows[l.title-1].text = margin + m.printer.Faint("── ") + title + m.printer.Faint(" "+rule)
	copy(rows[l.title:], fill(height-l.title))
	return rows
}
