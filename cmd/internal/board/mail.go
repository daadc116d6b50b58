package board

import (
	"slices"
	"strings"

	"earshot/cmd/internal/render"
	"earshot/mesh"
)

const (
	shownBytes   = 16 << 10 // of a message that is open
	summaryBytes = 300
)

// header says when a letter came, from whom, and how it stands.
func (l letter) header(p *render.Printer) line {
	from := nameSpan(p, l.From)
	from.text = render.Fit(from.text, 24)
	state := span{text: "read", paint: p.Dim}
	switch {
	case l.waits && l.Calls():
		state = span{text: render.Call(asks(l.Entry)), paint: p.Alert}
	case l.waits && l.Request != mesh.RequestWithdrawn:
		state = span{text: "unread"}
	case l.Request != "" && l.Request != mesh.RequestOpen:
		state.text = string(l.Request)
	}
	label := span{paint: p.Warn}
	if l.Notice != "" {
		label.text = strings.TrimSpace(render.NoticeLabel)
	}
	return join(" ", span{text: render.Clock(l.Time, "15:04"), paint: p.Dim}, label, from, state)
}

// summary is a letter on one line.
func (l letter) summary(p *render.Printer) line {
	text := span{text: strings.Join(strings.Fields(render.Line(startOf(l.Text, summaryBytes))), " ")}
	if !l.waits {
		text.paint = p.Dim
	}
	return append(l.header(p), span{text: " │ ", paint: p.Dim}, text)
}

// body returns the rows of a letter's text, within width columns.
func (l letter) body(p *render.Printer, width int) []string {
	narrower := &render.Printer{Colour: p.Colour, Width: width}
	margin := p.Tint(l.From, "┃ ")
	if l.Notice != "" {
		margin = p.Warn("! ")
	}
	rows := narrower.Body(margin, startOf(l.Text, shownBytes))
	if len(l.Text) > shownBytes {
		rows = append(rows, line{{text: "the rest: earshot history --id " + render.Line(l.ID), paint: p.Dim}}.draw(width))
	}
	return rows
}

func startOf(text string, bytes int) string {
	if len(text) <= bytes {
		return text
	}
	return strings.ToValidUTF8(text[:bytes], "") + "…"
}

// mailRows returns the list of mail, in which the open letter shows its text, and so do
// the first that wait, as far as there is room. It also returns the open letter's first row.
func (m *model) mailRows(room int) (rows []screenRow, openAt int) {
	open, _ := m.openLetter()
	bodies := map[string][]string{}
	left := room - len(m.now.waiting())
	for _, l := range slices.Concat([]letter{open}, m.now.waiting()) {
		if l.ID == "" || bodies[l.ID] != nil || left <= 0 && l.ID != open.ID {
			continue
		}
		body := l.body(m.printer, m.innerWidth())
		if l.ID == open.ID || len(body) <= left {
			bodies[l.ID] = body
		}
		left -= len(body)
	}
	for _, l := range m.now.mail {
		of := choice{agent: l.From, letter: l.ID}
		if l.ID == open.ID {
			openAt = len(rows)
		}
		if bodies[l.ID] == nil {
			rows = append(rows, screenRow{text: m.pointer(of) + l.summary(m.printer).draw(m.innerWidth()), of: of})
			continue
		}
		rows = append(rows, screenRow{text: m.pointer(of) + l.header(m.printer).draw(m.innerWidth()), of: of})
		for _, text := range bodies[l.ID] {
			rows = append(rows, screenRow{text: margin + text, of: of})
		}
	}
	return rows, openAt
}
