package board

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"earshot/cmd/internal/control"
	"earshot/cmd/internal/render"
)

// dialogRows lays the dialog out, once. All its texts come inert, and each row of them stands behind a mark of the board's.
func (m *model) dialogRows() []string {
	d := m.dialog
	if d.rows != nil {
		return d.rows
	}
	p := m.printer
	add := func(first, later, line string, paint func(string) string) {
		mark := first
		for _, text := range render.Fold(line, m.panelWidth()-render.Width(later)) {
			d.rows = append(d.rows, mark+paint(text))
			mark = later
		}
	}
	bar, goesOn := p.Warn("┃ "), p.Dim("↳ ")
	if d.Kind == control.KindPlan || d.isQuestion() {
		goesOn = bar // in prose it does not matter where a line ends
	}
	add("", p.Dim("↳ "), render.Join(" in ", d.Tool, d.Folder), p.Dim)
	content := d.Content
	if d.isQuestion() {
		content = d.question().Text
	}
	for line := range strings.Lines(content) {
		add(bar, goesOn, strings.TrimSuffix(line, "\n"), paintFor(p, d.Kind, line))
	}
	if d.isQuestion() {
		for i, choice := range d.question().Choices {
			number := fmt.Sprintf("%3d ", i+1)
			add(p.Bold(number), "    ", render.Join(": ", choice.Label, choice.Description), plain)
		}
	}
	for _, detail := range d.Details {
		add(p.Dim("· "), p.Dim("↳ "), detail, plain)
	}
	for _, warning := range d.warnings() {
		add(p.Warn("! "), "  ", warning, p.Warn)
	}
	return d.rows
}

func plain(text string) string { return text }

func paintFor(p *render.Printer, kind control.Kind, line string) func(string) string {
	switch {
	case kind == control.KindCommand, kind == control.KindQuestion, kind == control.KindPlan && strings.HasPrefix(line, "#"):
		return p.Bold
	case kind == control.KindDiff && strings.HasPrefix(line, "File: "):
		return p.Bold
	case kind == control.KindDiff && strings.HasPrefix(line, "+"):
		return p.Good
	case kind == control.KindDiff && strings.HasPrefix(line, "-"):
		return p.Bad
	}
	return plain
}

// warnings stand last, where whoever allows has been.
func (d *shownDialog) warnings() (warnings []string) {
	if d.Unanswerable != "" {
		return []string{"It cannot be answered here, so t goes to it: " + d.Unanswerable}
	}
	if d.OnAllow != "" {
		warnings = append(warnings, "y: "+d.OnAllow)
	}
	if d.OnRefuse != "" {
		warnings = append(warnings, "n: "+d.OnRefuse)
	}
	return warnings
}

func (m *model) dialogTitle() string {
	d := m.dialog
	wish := "wants to use a tool"
	switch {
	case len(d.Questions) > 1:
		wish = fmt.Sprintf("asks question %d of %d", len(d.replies)+1, len(d.Questions))
	case d.isQuestion():
		wish = "asks a question"
	case d.Kind == control.KindCommand:
		wish = "wants to run a command"
	case d.Kind == control.KindDiff:
		wish = "wants to make a change"
	case d.Kind == control.KindPlan:
		wish = "has a plan"
	}
	title := m.printer.Name(d.agent) + " " + m.printer.Bold(wish)
	if open := len(m.openDialogs()); open > 1 {
		title += m.printer.Dim(fmt.Sprintf(" · dialog %d of %d", m.dialogIndex()+1, open))
	}
	return title
}

// keysBelow is how many spare rows it takes to repeat the keys below a dialog.
const keysBelow = 2

// dialogWindow returns as many rows as there is room for, and notes what the person is thereby shown.
func (m *model) dialogWindow(room int) (window []screenRow) {
	const narrowest = 24
	d, rows := m.dialog, m.dialogRows()
	if room < min(len(rows), 2) || m.printer.Width < narrowest {
		return nil
	}
	d.top = min(d.top, max(len(rows)-room, 0))
	d.pageSize = max(room-2, 1)
	rows = m.scrolledRows(room)
	d.isDrawn = true
	if room >= len(rows)+keysBelow { // in a tall terminal, the last row is far away
		keys := render.FitParts("  ", m.panelWidth(), m.painted(m.dialogHints())...)
		rows = slices.Concat(rows, []string{"", keys})
	}
	for _, text := range rows {
		window = append(window, screenRow{text: margin + text, of: m.chosen, isDialog: true})
	}
	return window
}

// scrolledRows says in its first and last row how many are out of sight, and warns of those that End has jumped over.
func (m *model) scrolledRows(room int) []string {
	d, p := m.dialog, m.printer
	start, end := d.top, min(d.top+room, len(d.rows))
	var above, below []string
	if start > 0 && room > 2 {
		start++
		above = []string{p.Dim(render.Fit(fmt.Sprintf("↑ %d more rows: PgUp", start), m.panelWidth()))}
	}
	if end < len(d.rows) {
		end--
		below = []string{p.Warn(render.Fit(fmt.Sprintf("↓ %d more rows: PgDn", len(d.rows)-end), m.panelWidth()))}
	} else if d.endSince.IsZero() {
		d.endSince = time.Now()
	}
	if d.wasShown == nil {
		d.wasShown = make([]bool, len(d.rows))
	}
	for i := start; i < end; i++ {
		d.wasShown[i] = true
	}
	if above != nil && slices.Contains(d.wasShown[:start], false) {
		above[0] = p.Warn(render.Fit(fmt.Sprintf("↑ %d more rows, and you have not seen them all: PgUp", start), m.panelWidth()))
	}
	return slices.Concat(above, d.rows[start:end], below)
}

// noteFrame starts the dialog's clock if the frame has it, and stops it if not.
func (d *shownDialog) noteFrame() {
	switch {
	case d == nil:
		return
	case !d.isDrawn:
		d.restartClock()
	case d.since.IsZero():
		d.since = time.Now()
	}
	d.isDrawn = false
}
