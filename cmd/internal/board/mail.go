package board

import (
	"slices"
	"strings"

	"earshot/cmd/internal/render"
	"earshot/mesh/view"
)

const (
	shownBytes   = 16 << 10 // of a message that is open
	summaryBytes = 300
)

// header says when a letter came, from whom, and how it stands.
func (l letter) header(p *render.Printer) string {
	state := p.Dim("read")
	switch {
	case l.waits && l.Calls():
		state = p.Alert(render.Call(l.Entry))
	case l.waits && l.Request != view.RequestWithdrawn:
		state = "unread"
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
	text := strings.Join(strings.Fields(render.Line(startOf(l.Text, summaryBytes))), " ")
	if !l.waits {
		text = p.Dim(text)
	}
	return l.header(p) + p.Dim(" │ ") + text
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
		rows = append(rows, p.Dim(render.Fit("the rest: earshot history --id "+render.Line(l.ID), width)))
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
	left := room - len(m.now.waiting)
	for _, l := range slices.Concat([]letter{open}, m.now.waiting) {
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
			rows = append(rows, m.choosableRow(of, l.summary(m.printer)))
			continue
		}
		rows = append(rows, m.choosableRow(of, l.header(m.printer)))
		for _, text := range bodies[l.ID] {
			rows = append(rows, screenRow{text: margin + text, of: of})
		}
	}
	return rows, openAt
}
