package tui

import (
	"strings"

	"earshot/cmd/internal/render"
)

// prompt returns the row that is typed in, and the cursor's column.
func (t *terminal) prompt() (string, int) {
	p := t.transcript.printer
	to, fixed := t.addressee()
	mark := "› "
	if !fixed {
		mark = strings.TrimLeft(render.Fit(render.Line(to), p.Width/3)+" › ", " ")
	}
	mark = p.Bold(p.Tint(to, mark))
	if t.isRequest {
		mark = p.Warn(render.RequestLabel) + mark
	}
	room := max(p.Width-render.Width(mark), 2)
	text, column := t.draft.Window(room)
	if text == "" {
		text = p.Dim(render.Fit(t.hint(), room))
	}
	return mark + text, render.Width(mark) + column
}

// answerRow stands above the prompt for as long as the typed line would be sent as an answer.
func (t *terminal) answerRow() string {
	_, answering := t.addressed()
	if t.draft.IsEmpty() || answering.ID == "" {
		return ""
	}
	p := t.transcript.printer
	const undo = " · Esc: no"
	quote := render.Fit("answers: "+render.Start(answering), max(p.Width-render.Width(undo), 1))
	return p.Dim(render.Fit(quote+undo, p.Width))
}

// chosen returns the waiting message that the next line answers, in a view where the person chooses.
func (t *terminal) chosen() *entry {
	for _, e := range t.transcript.waiting() {
		if e.ID == t.answering.ID {
			return e
		}
	}
	return nil
}

// hint stands in the prompt while nothing is typed.
func (t *terminal) hint() string {
	to, fixed := t.addressee()
	switch {
	case t.isRequest && to != "":
		return render.Line(to) + " will owe you an answer · Esc cancels"
	case !fixed && t.chosen() != nil:
		start := "answer: "
		if len(t.transcript.waiting()) > 1 {
			start = "↑↓ answer: "
		}
		return start + render.Start(t.chosen().Message)
	case !fixed:
		return "@NAME chooses who to write to"
	}
	if waiting := toAnswer(to, t.transcript.entries); waiting.ID != "" {
		return "answer: " + render.Start(waiting)
	}
	hints := []string{"write to " + render.Line(to), "Ctrl-R request"}
	if t.InPane {
		hints = append(hints, "Ctrl-T terminal")
	}
	return render.FitParts(" · ", t.transcript.printer.Width-2, hints...)
}
