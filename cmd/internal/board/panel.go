package board

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"earshot/cmd/internal/render"
	"earshot/mesh"
	"earshot/tmuxctl"
)

// The panel shows the chosen agent: its dialog, or else what the table has no room for, and its screen.

func (m *model) panelTitle() string {
	if m.dialog != nil {
		return m.dialogTitle()
	}
	p, r := m.printer, m.chosenRow()
	cli := render.Line(r.CLI)
	if cli == r.Name {
		cli = ""
	}
	place := render.Join(":", render.Line(r.Project), render.Line(r.Branch))
	return render.FitParts(p.Dim(" · "), m.panelWidth()-4, p.Name(m.chosen.agent), p.Dim(cli), p.Dim(place), p.Dim(r.unread()))
}

// panelWindow returns at most room rows.
func (m *model) panelWindow(room int) []screenRow {
	if m.dialog != nil {
		return m.dialogWindow(room)
	}
	texts := m.facts()
	if m.peek.showsScreen() {
		texts = texts[:min(len(texts), room/3)]
		texts = append(texts, m.screenRows(room-len(texts))...)
	}
	var rows []screenRow
	for _, text := range texts[:min(len(texts), room)] {
		rows = append(rows, screenRow{text: margin + render.Fit(text, m.panelWidth())})
	}
	return rows
}

// facts says what holds the chosen agent up, and what it owes.
func (m *model) facts() (rows []string) {
	const mostJobs = 4
	p, r := m.printer, m.chosenRow()
	for _, obstacle := range []string{m.whyNoDialog(r), r.Held, r.WakeNote} {
		if obstacle != "" {
			rows = append(rows, render.Wrapped("! ", obstacle, m.panelWidth(), p.Warn)...)
		}
	}
	for i, request := range r.owed[:min(len(r.owed), mostJobs)] {
		state, paint := "", p.Warn
		switch {
		case request.Overdue:
			state, paint = "overdue", p.Bad
		case !request.Read:
			state = "unread"
		case !request.Due.IsZero():
			state = "due " + render.Clock(request.Due, "15:04")
		}
		label := render.Join(" ", tmuxctl.MarkPending, "for", tally([]string{request.From}), r.jobAges[i], state)
		rows = append(rows, paint(label)+"  "+render.Compact(request.Text))
	}
	if more := len(r.owed) - mostJobs; more > 0 {
		rows = append(rows, p.Dim(fmt.Sprintf("and %d more: `earshot requests` lists them", more)))
	}
	if r.failure != nil {
		rows = append(rows, p.Bad("✗ told "+tally([]string{r.failure.To}))+"  "+render.Compact(r.failure.Text))
	}
	if r.About != "" && !m.peek.showsScreen() {
		rows = append(rows, p.Dim(render.Line(r.About)))
	}
	return rows
}

// whyNoDialog is for an agent that is blocked, and whose dialog is not shown.
func (m *model) whyNoDialog(r row) string {
	switch list := m.peek.dialogs; {
	case r.NotUp:
		return "It was started, and has not come up. t goes to its terminal."
	case r.Activity != mesh.Blocked || list == nil || len(list.open) > 0:
		return ""
	case list.problem != "":
		return "Its dialog cannot be read: " + list.problem
	}
	return "Only its own terminal can answer its dialog: t goes there."
}

// screenRows returns the last rows of the agent's screen, as inert text behind a bar.
func (m *model) screenRows(room int) []string {
	if m.peek.screen == nil {
		return nil
	}
	lines := strings.Split(strings.Trim(render.Inert(m.peek.screen.text), "\n"), "\n")
	// A full-screen CLI pads with blank rows or an empty frame, which would crowd out what it says.
	hasWords := func(line string) bool {
		return strings.ContainsFunc(line, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
	}
	lines = slices.CompactFunc(lines, func(a, b string) bool { return a == b && !hasWords(a) })
	if len(lines) > room {
		lines = slices.DeleteFunc(lines, func(line string) bool { return !hasWords(line) })
	}
	lines = lines[max(len(lines)-room, 0):]
	for i, line := range lines {
		lines[i] = m.printer.Dim("│ ") + narrowed(line, m.panelWidth()-2)
	}
	return lines
}

// narrowed takes what a line is too wide out of its padding, so that what a CLI sets at its right edge is not cut off.
func narrowed(line string, width int) string {
	const padding = "        "
	line = strings.TrimRight(line, " ")
	for excess := render.Width(line) - width; excess > 0; excess-- {
		at := strings.LastIndex(line, padding)
		if at < 0 {
			break
		}
		line = line[:at] + line[at+1:]
	}
	return line
}
