package board

import (
	"context"
	"io"
	"slices"

	tea "charm.land/bubbletea/v2"

	"earshot/mesh"
	"earshot/mesh/view"
)

// dismissal returns what x does to the choice, and a word for that. Without one it does nothing.
func (m *model) dismissal() (label string, do func() outcome) {
	if open, found := m.openLetter(); found && slices.Contains(open.UnreadBy, mesh.Human) {
		return "read", func() outcome { return m.markRead(open) }
	}
	for _, stall := range m.now.stalls {
		isAgents := slices.ContainsFunc(stall.Waits, func(wait view.Wait) bool { return m.chosen == choice{agent: stall.StuckAt(wait)} })
		if isAgents || stall.ID == m.chosen.stall {
			return "dismiss", func() outcome {
				return outcomeOf(m.Mesh.Dismiss(stall.ID), "Dismissed the stall. Its requests stay open: w withdraws one.")
			}
		}
	}
	if r := m.chosenRow(); r.NotUp {
		return "dismiss", func() outcome { return outcomeOf(m.Mesh.Dismiss(r.Name), r.Name+" is no longer awaited.") }
	}
	if r := m.chosenRow(); r.ActivityUnsure && !r.IsDismissed {
		return "dismiss", func() outcome {
			return outcomeOf(m.Mesh.Dismiss(r.Name), "Dismissed the dialog. Mail rings "+r.Name+" again after its CLI's next sign.")
		}
	}
	return "", nil
}

func (m *model) dismiss() outcome {
	if _, do := m.dismissal(); do != nil {
		return do()
	}
	if open, _ := m.openLetter(); asks(open.Entry) {
		return outcome{text: "A request waits until you answer it, or w withdraws it."}
	}
	return outcome{text: "Nothing of " + m.chosen.agent + "'s is unread or stalled."}
}

func (m *model) markRead(open letter) outcome {
	_, err := m.Mesh.Person().Ack([]string{open.ID})
	if asks(open.Entry) {
		return outcomeOf(err, "Marked as read. A request waits until you answer it, or w withdraws it.")
	}
	return outcomeOf(err, "Marked as read.")
}

func (m *model) interrupt() tea.Cmd {
	if !m.pinned {
		m.outcome = failure("Nobody was interrupted: choose a row first, with ↑ or ↓.")
		return nil
	}
	name := m.chosen.agent
	return m.ifAlone(func() tea.Cmd {
		m.outcome = outcome{text: "Interrupting " + name + "…", isPending: true}
		return func() tea.Msg {
			wasWorking, err := m.Agents.Interrupt(m.ctx, name)
			switch {
			case err != nil:
				return failure("Cannot interrupt " + name + ": " + err.Error())
			case !wasWorking:
				return outcome{text: name + " was not working. Only new mail wakes it now."}
			}
			return outcome{text: "Interrupted " + name + ". New mail wakes it again."}
		}
	})
}

// pause stops an agent's bell, or lets it ring again.
func (m *model) pause(name string) outcome {
	agent, err := m.Mesh.View().Agent(name)
	switch {
	case err != nil:
		return outcomeOf(err, "")
	case m.Mesh.Paused():
		return outcome{text: "All bells are paused: P resumes them."}
	case agent.Held != "":
		return outcomeOf(m.Mesh.Resume(name), "Mail wakes "+name+" again.")
	}
	return outcomeOf(m.Mesh.Pause(name), "Paused "+name+": its mail waits, until p again.")
}

func (m *model) pauseAll() outcome {
	if m.Mesh.Paused() {
		return outcomeOf(m.Mesh.LiftGeneralPause(), "Mail wakes everyone again, but for those paused by name.")
	}
	return outcomeOf(m.Mesh.Pause(""), "Paused everyone: mail waits, until P again.")
}

func (m *model) leave() tea.Cmd {
	if !m.isInWindow() {
		return tea.Quit
	}
	m.unpin()
	return func() tea.Msg { return outcomeOf(m.GoBack(m.ctx), "") }
}

// wentAway is the message that the person has gone to another pane, or has come back from there.
type wentAway struct{}

// goTo takes the person to one of the chosen agent's panes.
func (m *model) goTo(place func(ctx context.Context, name string) error) tea.Cmd {
	name := m.chosen.agent
	trip := visit(func() error { return place(m.ctx, name) })
	report := func(err error) tea.Msg {
		if err != nil {
			return failure(err.Error())
		}
		return wentAway{}
	}
	if m.isInWindow() {
		return func() tea.Msg { return report(trip()) }
	}
	return tea.Exec(trip, report)
}

// A visit is a [tea.ExecCommand] that finds the terminal by itself.
type visit func() error

func (v visit) Run() error        { return v() }
func (visit) SetStdin(io.Reader)  {}
func (visit) SetStdout(io.Writer) {}
func (visit) SetStderr(io.Writer) {}
