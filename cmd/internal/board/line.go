package board

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"earshot/cmd/internal/lineedit"
	"earshot/cmd/internal/render"
	"earshot/mesh"
)

// A purpose is what a typed line becomes.
type purpose int

const (
	toWrite purpose = iota + 1
	toRequest
	toRefuse // a dialog, with the line as the reason
	toReply  // to a dialog's question
)

// writing ties a line to what it was begun for, whatever happens on the board meanwhile.
type writing struct {
	purpose purpose
	agent   string
	// letter is the id of the message that it answers, and quote the start of that.
	letter, quote string
	dialog        *shownDialog
}

func (m *model) isWriting() bool { return m.writing.purpose != 0 }

func (m *model) beginMessage() {
	open, _ := m.openLetter()
	m.writing = writing{purpose: toWrite, agent: m.chosen.agent, letter: open.ID, quote: render.Start(open.Message)}
}

func (m *model) endWriting() {
	m.writing = writing{}
	m.draft = lineedit.Line{}
	m.take(m.now)
}

func (m *model) edit(key, text string) tea.Cmd {
	switch {
	case key == "enter" && m.writing.dialog != nil:
		return m.sendAnswer()
	case key == "enter":
		m.outcome = m.sendDraft()
	case key == "esc", key == "ctrl+c" && m.draft.IsEmpty():
		m.endWriting()
	case key == "ctrl+r" && m.writing.purpose == toWrite:
		m.writing = writing{purpose: toRequest, agent: m.writing.agent}
	case key == "ctrl+r" && m.writing.purpose == toRequest:
		m.writing.purpose = toWrite
	case text != "":
		m.draft.Insert(text)
	default:
		m.draft.Press(key)
	}
	return nil
}

// sendDraft sends the typed line, and keeps it if that fails. The mesh marks what it answers as read.
func (m *model) sendDraft() outcome {
	if strings.TrimSpace(m.draft.String()) == "" {
		m.endWriting()
		return outcome{}
	}
	w := m.writing
	receipt, err := m.Send(mesh.Draft{To: w.agent, Text: m.draft.String(), ReplyTo: w.letter, ExpectReply: w.purpose == toRequest})
	if err != nil {
		return failure("Not sent: " + err.Error())
	}
	if w.letter != "" {
		m.pinned = false // on to the next who waits
	}
	m.endWriting()
	done := "Sent to " + w.agent + ". "
	if w.purpose == toRequest {
		done = w.agent + " owes you an answer. "
	}
	return outcome{text: strings.TrimSpace(done + receipt.Recipients[0].Why)}
}

// caption stands above the line, and says what Enter will make of it.
func (m *model) caption() []screenRow {
	w := m.writing
	switch {
	case w.dialog != nil && w.dialog != m.dialog:
		return m.wrappedRows("That dialog has closed or changed, so this line will not be sent.", m.printer.Warn)
	case w.purpose == toRefuse && w.dialog.OnRefuse != "":
		return m.wrappedRows(w.dialog.OnRefuse, m.printer.Warn)
	case w.purpose == toRefuse:
		return []screenRow{m.dimRow("A reason, if you give one, goes to the model.")}
	case w.purpose == toReply:
		return []screenRow{m.dimRow(m.describeReply())}
	case w.purpose == toRequest:
		return []screenRow{m.dimRow(render.Line(w.agent) + " will owe you an answer, and you are told if none is coming.")}
	case w.letter != "":
		return []screenRow{m.dimRow("answers: " + w.quote)}
	}
	return nil
}

func (m *model) describeReply() string {
	question := m.dialog.question()
	reply := parseReply(question, m.draft.String())
	switch {
	case len(reply.Choices) > 0:
		return "chooses: " + strings.Join(question.Words(reply), ", ")
	case isReply(question, m.draft.String()), len(question.Choices) == 0:
		return "answers in your own words"
	}
	wanted := "a choice's number"
	if question.Multiple {
		wanted = "the choices' numbers, as in 1 3"
	}
	if !question.OnlyChoices {
		wanted += ", or your own words"
	}
	return "Type " + wanted + "."
}

// lineRow returns the row that is typed in, and the cursor's column.
func (m *model) lineRow() (screenRow, int) {
	p := m.printer
	label := ""
	switch m.writing.purpose {
	case toRequest:
		label = p.Warn(render.RequestLabel)
	case toRefuse:
		label = p.Bad("refuse ")
	case toReply:
		label = p.Warn("answer ")
	}
	prompt := render.Fit(label+p.Name(m.writing.agent), m.innerWidth()/2) + " › "
	typed, column := m.draft.Window(max(m.innerWidth()-render.Width(prompt), 2))
	return screenRow{text: margin + prompt + typed}, len(margin) + render.Width(prompt) + column
}
