package board

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"earshot/cmd/internal/lineedit"
	"earshot/cmd/internal/render"
)

// A model is the board as Bubble Tea runs it.
type model struct {
	*Board
	printer *render.Printer
	height  int
	now     *snapshot

	chosen choice
	// pinned is set once the person has chosen. Until then the choice is the first row, whoever that is.
	pinned bool
	// scrolled counts the rows of the open letter that are above the list's top.
	scrolled int
	// drawn is the screen, to tell what a click is on.
	drawn []screenRow

	// writing is what the draft is for. It is zero while no line is typed.
	writing choice
	draft   lineedit.Line
	outcome outcome
}

// A choice is an agent's row or, with the id of a letter, that letter and its sender.
type choice struct{ agent, letter string }

// A bell is the message that rings the terminal's bell.
type bell struct{}

// An outcome is the message that says how an action went. It shows until the next key.
type outcome struct {
	text   string
	failed bool
}

func (m *model) Init() tea.Cmd { return nil }

func (m *model) Update(message tea.Msg) (tea.Model, tea.Cmd) {
	switch message := message.(type) {
	case *snapshot:
		m.take(message)
	case bell:
		return m, tea.Raw("\a")
	case outcome:
		m.outcome = message
	case tea.WindowSizeMsg:
		m.printer.Width = message.Width
		m.height = message.Height
	case tea.KeyPressMsg:
		m.outcome = outcome{}
		return m, m.press(message)
	case tea.PasteMsg:
		if m.isWriting() {
			m.draft.Insert(message.Content)
		}
	case tea.MouseClickMsg:
		m.click(message.Y)
	case tea.MouseWheelMsg:
		m.wheel(message.Button)
	}
	return m, nil
}

// take shows a new snapshot. The choice stays with its agent or letter, wherever that has moved.
func (m *model) take(now *snapshot) {
	m.now = now
	choices := m.choices()
	if m.isWriting() || m.pinned && slices.Contains(choices, m.chosen) {
		return
	}
	m.pinned = false
	first := choice{}
	if len(choices) > 0 {
		first = choices[0]
	}
	if first != m.chosen {
		m.chosen = first
		m.scrolled = 0
	}
}

func (m *model) choices() (all []choice) {
	for _, r := range m.now.rows {
		all = append(all, choice{agent: r.Name})
	}
	for _, l := range m.now.mail {
		all = append(all, choice{agent: l.From, letter: l.ID})
	}
	return all
}

// openLetter returns the letter that is chosen or being answered, or else the chosen agent's first that waits.
func (m *model) openLetter() (letter, bool) {
	of := m.chosen
	if m.isWriting() {
		of = m.writing
	}
	for _, l := range m.now.mail {
		isAgents := !m.isWriting() && of.letter == "" && l.From == of.agent && l.waits
		if l.ID == of.letter || isAgents && !m.hasLouderLetter(l) {
			return l, true
		}
	}
	return letter{}, false
}

// hasLouderLetter keeps a note of progress from being answered in place of its sender's question.
func (m *model) hasLouderLetter(l letter) bool {
	return slices.ContainsFunc(m.now.waiting, func(other letter) bool {
		return other.From == l.From && (asks(other.Entry) && !asks(l.Entry) || other.Calls() && !l.Calls())
	})
}

func (m *model) isWriting() bool { return m.writing != choice{} }

func (m *model) endWriting() {
	m.writing = choice{}
	m.draft = lineedit.Line{}
	m.take(m.now)
}

func (m *model) choose(chosen choice) {
	m.chosen = chosen
	m.pinned = true
	m.scrolled = 0
}

func (m *model) move(step int) {
	choices := m.choices()
	if at := slices.Index(choices, m.chosen) + step; at >= 0 && at < len(choices) {
		m.choose(choices[at])
	}
}

// page scrolls the mail, by a step of 1 or -1. Drawing keeps that within its rows.
func (m *model) page(step int) { m.scrolled = max(m.scrolled+step*max(m.height/4, 1), 0) }

func (m *model) click(y int) {
	if !m.isWriting() && y >= 0 && y < len(m.drawn) && m.drawn[y].of.agent != "" {
		m.choose(m.drawn[y].of)
	}
}

func (m *model) wheel(button tea.MouseButton) {
	switch {
	case m.isWriting():
	case button == tea.MouseWheelUp:
		m.move(-1)
	case button == tea.MouseWheelDown:
		m.move(1)
	}
}
