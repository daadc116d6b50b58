package board

import (
	"context"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"earshot/cmd/internal/lineedit"
	"earshot/cmd/internal/render"
	"earshot/mesh/view"
)

// A model is the board as Bubble Tea runs it.
type model struct {
	*Board
	ctx     context.Context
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
	// isHidden says that no terminal shows the board's window.
	isHidden bool

	peek   peek
	dialog *shownDialog // nil unless the chosen row has one
	keys   keystrokes

	// writing is what the draft is for. It is zero while no line is typed.
	writing writing
	draft   lineedit.Line
	// withdrawing has the requests on offer, of which Enter withdraws the first.
	withdrawing []view.OpenRequest
	showsHelp   bool
	outcome     outcome
}

// A choice is an agent's row, a letter with its sender, or a stall with the agent that is waited for.
type choice struct{ agent, letter, stall string }

func (m *model) Init() tea.Cmd { return m.lookAtChosen() }

func (m *model) Update(message tea.Msg) (tea.Model, tea.Cmd) {
	next := m.handle(message)
	looks := m.lookAtChosen()
	m.pickDialog()
	return m, tea.Batch(next, looks, m.outcome.timer())
}

func (m *model) handle(message tea.Msg) tea.Cmd {
	switch message := message.(type) {
	case *snapshot:
		m.take(message)
	case outcome:
		m.outcome = message
	case wentAway:
		m.unpin()
	case outcomeIsOld:
		m.outcome.expire()
	case seen[dialogList]:
		return m.takeDialogs(message)
	case seen[agentScreen]:
		return m.takeScreen(message)
	case loneKey:
		return m.actOnLoneKey(message)
	case answered:
		m.takeAnswered(message)
	case tea.WindowSizeMsg:
		m.printer.Width = message.Width
		m.height = message.Height
		m.dialog.unsee()
	case tea.FocusMsg:
		m.isHidden = false
		m.dialog.restartClock()
	case tea.KeyPressMsg:
		m.isHidden = false
		return m.press(message)
	case tea.PasteMsg:
		m.paste(message.Content)
	case tea.MouseClickMsg:
		m.isHidden = false
		m.click(message.X, message.Y)
	case tea.MouseWheelMsg:
		m.wheel(message.Mouse())
	}
	return nil
}

// take shows a new snapshot. The choice stays with its agent or letter, wherever that has moved.
func (m *model) take(now *snapshot) {
	m.now = now
	choices := m.choices()
	if !slices.Contains(choices, m.chosen) {
		m.pinned = false
	}
	if m.pinned || m.isWriting() {
		return
	}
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
	for _, stall := range m.now.stalls {
		all = append(all, stall.choice())
	}
	for _, l := range m.now.mail {
		all = append(all, l.choice())
	}
	return all
}

// chosenRow is zero for a letter whose sender has no row.
func (m *model) chosenRow() row {
	for _, r := range m.now.rows {
		if r.Name == m.chosen.agent {
			return r
		}
	}
	return row{}
}

// openLetter returns the letter that is chosen or being answered, or else the chosen agent's first that waits.
func (m *model) openLetter() (letter, bool) {
	id := m.chosen.letter
	if m.isWriting() {
		id = m.writing.letter
	}
	if id == "" && !m.isWriting() && m.chosen.stall == "" {
		return m.loudestLetter(m.chosen.agent)
	}
	if at := slices.IndexFunc(m.now.mail, func(l letter) bool { return l.ID == id }); at >= 0 {
		return m.now.mail[at], true
	}
	return letter{}, false
}

// loudestLetter keeps a note of progress from being answered in place of its sender's question.
func (m *model) loudestLetter(from string) (letter, bool) {
	for _, isWanted := range []func(view.Entry) bool{asks, view.Entry.Calls, func(view.Entry) bool { return true }} {
		for _, l := range m.now.waiting {
			if l.From == from && isWanted(l.Entry) {
				return l, true
			}
		}
	}
	return letter{}, false
}

func (m *model) choose(chosen choice) {
	if chosen != m.chosen || !m.pinned {
		m.dialog.restartClock()
	}
	m.chosen = chosen
	m.pinned = true
	m.scrolled = 0
}

// unpin is for when the person is no longer here. Their next visit starts at the top.
func (m *model) unpin() {
	m.pinned = false
	m.withdrawing = nil
	m.take(m.now)
}

func (m *model) move(step int) {
	if choices := m.choices(); len(choices) > 0 {
		at := slices.Index(choices, m.chosen) + step
		m.choose(choices[min(max(at, 0), len(choices)-1)])
	}
}

// page scrolls the dialog or else the mail, by a step of 1 or -1. Drawing keeps that within its rows.
func (m *model) page(step int) {
	if m.dialog != nil {
		m.dialog.scroll(step * m.dialog.pageSize)
		return
	}
	m.scrolled = max(m.scrolled+step*max(m.height/4, 1), 0)
}

// at returns what is drawn in a place.
func (m *model) at(x, y int) screenRow {
	if y < 0 || y >= len(m.drawn) {
		return screenRow{}
	}
	if r := m.drawn[y]; r.beside != nil && x >= m.panelWidth()+len(margin) {
		return *r.beside
	}
	return m.drawn[y]
}

func (m *model) click(x, y int) {
	if of := m.at(x, y).of; of.agent != "" && !m.isWriting() && m.withdrawing == nil {
		m.choose(of)
	}
}

func (m *model) wheel(mouse tea.Mouse) {
	step := 0
	switch mouse.Button {
	case tea.MouseWheelUp:
		step = -1
	case tea.MouseWheelDown:
		step = 1
	}
	switch {
	case m.dialog != nil && m.at(mouse.X, mouse.Y).isDialog:
		m.dialog.scroll(step * min(3, m.dialog.pageSize))
	case step != 0 && !m.isWriting() && m.withdrawing == nil:
		m.move(step)
	}
}

func (m *model) paste(text string) {
	m.keys.note("paste", true, time.Now())
	if m.isWriting() {
		m.draft.Insert(text)
	}
}
