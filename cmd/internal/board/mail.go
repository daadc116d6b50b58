package board

import (
	"fmt"
	"slices"
	"strings"

	"earshot/cmd/internal/render"
	"earshot/mesh"
	"earshot/mesh/view"
)

// shownBytes is how much of an open message is shown.
const shownBytes = 16 << 10

// A letter is a message to the person.
type letter struct {
	view.Entry
	waits bool
}

func (l letter) choice() choice { return choice{agent: l.From, letter: l.ID} }

// asks reports whether the person owes a message an answer.
func asks(entry view.Entry) bool { return slices.Contains(entry.OwedBy, mesh.Human) }

// header says when a letter came, from whom, and how it stands.
func (l letter) header(p *render.Printer) string {
	state := p.Dim("read")
	switch {
	case l.waits && l.Calls():
		state = p.Alert(render.Call(l.Entry))
	case l.waits && l.Request != view.RequestWithdrawn:
		state = "unread"
	case l.Failed:
		state = p.Bad("failed")
	case l.Request != "" && l.Request != view.RequestOpen:
		state = p.Dim(string(l.Request))
	}
	label := ""
	if l.Notice != "" {
		label = strings.TrimSpace(render.NoticeLabel)
	}
	return render.Join(" ", p.Dim(render.Clock(l.Time, "15:04")), p.Warn(label), render.Fit(p.Name(l.From), 24), state)
}

// summary is a letter on one line.
func (l letter) summary(p *render.Printer) string {
	text := render.Start(l.Message)
	if !l.waits {
		text = p.Dim(text)
	}
	return l.header(p) + p.Dim(" │ ") + text
}

// body returns the rows of a letter's text, within width columns.
func (l letter) body(p *render.Printer, width int) []string {
	narrower := &render.Printer{Colour: p.Colour, Width: width}
	rows := narrower.Body(narrower.Margin(l.Message, "┃ "), render.Shorten(view.Gist(l.Message), shownBytes))
	if len(l.Text) > shownBytes {
		rows = append(rows, p.Dim(render.Fit("the rest: earshot history --id "+render.Line(l.ID), width)))
	}
	return rows
}

func (m *model) mailTitle() string {
	if waiting := len(m.now.waiting); waiting > 0 {
		return m.printer.Dim(fmt.Sprintf("Mail to you · %d waiting", waiting))
	}
	return m.printer.Dim("Mail to you")
}

// mailRows returns a list of mail, in which the open letter shows its text, and so do
// the first that wait, as far as there is room. It also returns the open letter's first row.
func (m *model) mailRows(mail []letter, width, room int) (rows []screenRow, openAt int) {
	open, _ := m.openLetter()
	bodies := map[string][]string{}
	left := room - len(m.now.waiting)
	for _, l := range slices.Concat([]letter{open}, m.now.waiting) {
		if l.ID == "" || bodies[l.ID] != nil || left <= 0 && l.ID != open.ID {
			continue
		}
		body := l.body(m.printer, width)
		// With one row in all, the start of a letter says more than its header.
		if l.ID == open.ID && room > 1 || len(body) <= left {
			bodies[l.ID] = body
		}
		left -= len(body)
	}
	for _, l := range mail {
		if l.ID == open.ID {
			openAt = len(rows)
		}
		if bodies[l.ID] == nil {
			rows = append(rows, m.choosableRow(l.choice(), l.summary(m.printer), width))
			continue
		}
		rows = append(rows, m.choosableRow(l.choice(), l.header(m.printer), width))
		for _, text := range bodies[l.ID] {
			rows = append(rows, screenRow{text: margin + text, of: l.choice()})
		}
	}
	return rows, openAt
}

// mailWindow returns as many rows as there is room for, with as much as it can of the open letter.
func (m *model) mailWindow(mail []letter, width, room int) []screenRow {
	note := func(text string) screenRow { return screenRow{text: margin + m.printer.Dim(render.Fit(text, width))} }
	rows, openAt := m.mailRows(mail, width, room)
	if len(rows) == 0 {
		return []screenRow{note("Nothing yet. Agents reach you as `human`.")}
	}
	if len(rows) <= room || room < 3 {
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
	more := fmt.Sprintf("↓ %d more rows", len(rows)-shown)
	if m.dialog == nil {
		more += ": PgDn"
	}
	return append(rows[:shown], note(more))
}
