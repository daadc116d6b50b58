package board

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"earshot/cmd/internal/render"
)

func (m *model) press(pressed tea.KeyPressMsg) tea.Cmd {
	switch key := pressed.String(); {
	case key == "pgup":
		m.page(-1)
	case key == "pgdown":
		m.page(1)
	case m.isWriting():
		m.edit(key, pressed.Text)
	case key == "q", key == "ctrl+c", m.Window == nil && key == "ctrl+d", m.Window != nil && (key == "tab" || key == "esc"):
		return m.leave()
	case key == "up", key == "k":
		m.move(-1)
	case key == "down", key == "j":
		m.move(1)
	case key == "P":
		m.outcome = m.pauseAll()
	case m.chosen.agent == "":
	case key == "enter":
		open, _ := m.openLetter()
		m.writing = choice{agent: m.chosen.agent, letter: open.ID}
	case key == "p":
		m.pinned = true
		m.outcome = m.pause(m.chosen.agent)
	case key == "x":
		m.outcome = m.markRead()
	case key == "m":
		return m.goTo(m.GoToMail)
	case key == "t", key == "ctrl+t":
		return m.goTo(m.GoToTerminal)
	}
	return nil
}

func (m *model) edit(key, text string) {
	switch {
	case key == "enter":
		m.outcome = m.sendDraft()
	case key == "esc", key == "ctrl+c" && m.draft.IsEmpty():
		m.endWriting()
	case text != "":
		m.draft.Insert(text)
	default:
		m.draft.Press(key)
	}
}

// keyHints lists the keys that work now, each before its meaning.
func (m *model) keyHints() []string {
	if m.isWriting() {
		return []string{"Enter send", "Esc cancel"}
	}
	enter, leave := "Enter write", "q quit"
	if _, answers := m.openLetter(); answers {
		enter = "Enter answer"
	}
	if m.Window != nil {
		leave = "Tab back"
	}
	return []string{"↑↓ choose", enter, "t terminal", "m mail", "x read", "p/P pause", leave}
}

// keysRow leaves out the first keys, which are the easiest to guess, if all do not fit.
func (m *model) keysRow() screenRow {
	var listed []string
	for _, hint := range m.keyHints() {
		key, meaning, _ := strings.Cut(hint, " ")
		listed = append(listed, m.printer.Bold(key)+m.printer.Dim(" "+meaning))
	}
	for len(listed) > 1 && render.Width(strings.Join(listed, "  ")) > m.innerWidth() {
		listed = listed[1:]
	}
	return m.plainRow(strings.Join(listed, "  "))
}
