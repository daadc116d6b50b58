package board

import (
	"fmt"
	"slices"
	"strings"

	"earshot/cmd/internal/control"
	"earshot/cmd/internal/render"
	"earshot/mesh"
)

// keyHints lists the keys that do something now, each before its meaning, the most useful first.
func (m *model) keyHints() []string {
	switch {
	case m.showsHelp:
		return []string{"Esc back"}
	case len(m.withdrawing) > 1:
		return []string{"Enter withdraw", "Esc cancel", "↑↓ another"}
	case m.withdrawing != nil:
		return []string{"Enter withdraw", "Esc cancel"}
	case m.writing.purpose == toRefuse:
		return []string{"Enter refuse", "Esc cancel"}
	case m.writing.purpose == toWrite:
		return []string{"Enter send", "Esc cancel", "Ctrl-R request"}
	case m.writing.purpose == toReply && len(m.writing.dialog.replies)+1 < len(m.writing.dialog.Questions):
		return []string{"Enter next question", "Esc cancel"}
	case m.isWriting():
		return []string{"Enter send", "Esc cancel"}
	case m.chosen.agent == "":
		return nil
	case m.dialog != nil:
		return slices.Concat(m.dialogHints(), m.nextDialogHint(), []string{"t terminal", "↑↓ choose"})
	}
	return append(m.nextDialogHint(), m.choiceHints()...)
}

func (m *model) nextDialogHint() []string {
	if name := m.nextOnDialog(); name != "" && name != m.chosen.agent {
		return []string{"d next dialog"}
	}
	return nil
}

func (m *model) dialogHints() (hints []string) {
	d := m.dialog
	switch {
	case d.Unanswerable != "", d.isAnswered, m.isWriting(), m.withdrawing != nil:
	case !m.pinned:
		hints = []string{"Enter choose it, to answer"}
	case d.endSince.IsZero():
		hints = []string{"PgDn read on", "n refuse"}
	case d.isQuestion() && d.question().Multiple:
		hints = []string{fmt.Sprintf("1-%d choose one or more", len(d.question().Choices)), "Enter answer", "n refuse"}
	case d.isQuestion() && len(d.question().Choices) > 0:
		hints = []string{fmt.Sprintf("1-%d choose", len(d.question().Choices)), "Enter answer", "n refuse"}
	case d.isQuestion():
		hints = []string{"Enter answer", "n refuse"}
	case d.Kind == control.KindPlan:
		hints = []string{"y approve", "n refuse"}
	default:
		hints = []string{"y allow once", "n refuse"}
	}
	if len(m.openDialogs()) > 1 {
		hints = append(hints, "←→ other dialog")
	}
	return hints
}

func (m *model) choiceHints() []string {
	hints := []string{"Enter write"}
	if _, isOpen := m.openLetter(); isOpen {
		hints = []string{"Enter answer"}
	}
	if label, _ := m.dismissal(); label != "" {
		hints = append(hints, "x "+label)
	}
	hints = append(hints, "r request", "t terminal")
	if r := m.chosenRow(); r.Online && r.Activity == mesh.Working {
		hints = append(hints, "i interrupt")
	}
	if len(m.withdrawable()) > 0 {
		hints = append(hints, "w withdraw")
	}
	return append(hints, "m mail", "p pause", "↑↓ choose")
}

// keysRow has as many hints as fit, and always the way to the others and the way out.
func (m *model) keysRow() screenRow {
	var last []string
	switch {
	case m.showsHelp, m.isWriting(), m.withdrawing != nil:
	case m.isInWindow():
		last = []string{"? keys", "Tab back"}
	default:
		last = []string{"? keys", "q quit"}
	}
	end := strings.Join(m.painted(last), "  ")
	start := render.FitParts("  ", m.innerWidth()-render.Width(end)-2, m.painted(m.keyHints())...)
	return m.plainRow(render.Join("  ", start, end))
}

func (m *model) painted(hints []string) []string {
	hints = slices.Clone(hints)
	for i, hint := range hints {
		key, meaning, _ := strings.Cut(hint, " ")
		hints[i] = m.printer.Bold(key) + m.printer.Dim(" "+meaning)
	}
	return hints
}

// help has a key in each line's first ten columns.
const help = `↑ ↓       choose an agent, a stall or a message; so do j, k and a click
Enter     answer the message that is shown, or write to the agent
r         make a request: the agent then owes you an answer
w         withdraw a request, whoever made it
x         mark a message as read, or dismiss a stall

d         go to the next agent that is on a dialog
y         allow the dialog that is shown, once
n         refuse it, with a reason if you like
1-9       answer its question; Enter does so in your own words
← →       turn to the agent's other dialogs
PgUp PgDn scroll a long dialog or message

i         interrupt the agent's turn
p P       pause or resume the waking of this agent, or of all
t m       go to the agent's own terminal, or to its mail
q         leave`

func (m *model) helpRows() (rows []screenRow) {
	for line := range strings.Lines(help) {
		runes := []rune(strings.TrimSuffix(line, "\n"))
		keys := min(len(runes), 10)
		rows = append(rows, m.plainRow(m.printer.Bold(string(runes[:keys]))+"  "+string(runes[keys:])))
	}
	return rows
}
