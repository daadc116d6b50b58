package board

import (
	"math"
	"time"

	tea "charm.land/bubbletea/v2"
)

func (m *model) press(pressed tea.KeyPressMsg) tea.Cmd {
	key := pressed.String()
	isMove := key == "j" || key == "k" || key == "space"
	m.keys.note(key, pressed.Text != "" && (m.isWriting() || !isMove), time.Now())
	if !m.outcome.isPending {
		m.outcome = outcome{}
	}
	switch {
	case m.keys.spoilsLoneKey():
		m.outcome = failure(notAlone)
	case m.showsHelp:
		m.showsHelp = false
	case m.withdrawing != nil:
		m.pressWhileWithdrawing(key)
	case key == "pgup":
		m.page(-1)
	case key == "pgdown":
		m.page(1)
	case m.isWriting():
		return m.edit(key, pressed.Text)
	default:
		return m.pressOnBoard(key)
	}
	return nil
}

func (m *model) pressOnBoard(key string) tea.Cmd {
	switch {
	case key == "q", key == "ctrl+c", !m.isInWindow() && key == "ctrl+d", m.isInWindow() && (key == "tab" || key == "esc"):
		return m.leave()
	case key == "up", key == "k":
		m.move(-1)
	case key == "down", key == "j":
		m.move(1)
	case key == "space":
		m.page(1)
	case key == "d":
		m.goToNextDialog()
	case key == "?":
		m.showsHelp = true
	case key == "P":
		m.outcome = m.pauseAll()
	case m.chosen.agent == "":
	case m.dialog != nil && m.pressOnDialog(key):
	default:
		return m.pressOnChoice(key)
	}
	return nil
}

// pressOnDialog reports whether the key has a meaning of its own while a dialog is shown.
func (m *model) pressOnDialog(key string) bool {
	d := m.dialog
	takesReply := d.isQuestion() && d.Unanswerable == ""
	switch {
	case key == "enter" && !m.pinned:
		m.pinned = true
		m.keys.textAt = m.keys.lastAt // the time that it has been on screen counts, but no key on this one's heels does
	case key == "enter" && takesReply:
		m.beginAnswer(toReply, "")
	case len(key) == 1 && key >= "1" && key <= "9" && takesReply:
		m.beginAnswer(toReply, key)
	case key == "left":
		m.otherDialog(-1)
	case key == "right":
		m.otherDialog(1)
	case key == "home":
		d.top = 0
	case key == "end":
		d.top = math.MaxInt32
	default:
		return false
	}
	return true
}

func (m *model) pressOnChoice(key string) tea.Cmd {
	switch key {
	case "enter":
		m.beginMessage()
	case "r", "ctrl+r":
		m.writing = writing{purpose: toRequest, agent: m.chosen.agent}
	case "y":
		return m.allow()
	case "n":
		m.beginAnswer(toRefuse, "")
	case "i":
		return m.interrupt()
	case "w":
		m.offerWithdrawal()
	case "p":
		m.choose(m.chosen)
		m.outcome = m.pause(m.chosen.agent)
	case "x":
		m.outcome = m.dismiss()
	case "m":
		return m.goTo(m.GoToMail)
	case "t", "ctrl+t":
		return m.goTo(m.GoToTerminal)
	}
	return nil
}
