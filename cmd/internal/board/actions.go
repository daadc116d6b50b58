package board

import (
	"io"
	"strings"

	tea "charm.land/bubbletea/v2"

	"earshot/mesh"
)

// outcomeOf is the error if there is one, and otherwise says what was done.
func outcomeOf(err error, done string) outcome {
	if err != nil {
		return outcome{text: err.Error(), failed: true}
	}
	return outcome{text: done}
}

// sendDraft sends the typed line, and keeps it if that fails. The mesh marks what it answers as read.
func (m *model) sendDraft() outcome {
	if strings.TrimSpace(m.draft.String()) == "" {
		m.endWriting()
		return outcome{}
	}
	to := m.writing.agent
	receipt, err := m.Send(mesh.Draft{To: to, Text: m.draft.String(), ReplyTo: m.writing.letter})
	if err != nil {
		return outcome{text: "Not sent: " + err.Error(), failed: true}
	}
	if m.writing.letter != "" {
		m.pinned = false // on to the next who waits
	}
	m.endWriting()
	return outcome{text: strings.TrimSpace("Sent to " + to + ". " + receipt.Recipients[0].Why)}
}

func (m *model) markRead() outcome {
	open, found := m.openLetter()
	if !found {
		return outcome{text: "No mail from " + m.chosen.agent + " waits for you."}
	}
	_, err := m.Mesh.Person().Ack([]string{open.ID})
	if asks(open.Entry) {
		return outcomeOf(err, "Marked as read. A request waits until you answer it.")
	}
	return outcomeOf(err, "Marked as read.")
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
	if m.Window == nil {
		return tea.Quit
	}
	m.pinned = false // so that the next visit starts at the top
	m.take(m.now)
	return func() tea.Msg { return outcomeOf(m.Window.Leave(), "") }
}

// goTo takes the person to one of the chosen agent's panes.
func (m *model) goTo(place func(name string) error) tea.Cmd {
	name := m.chosen.agent
	trip := visit(func() error { return place(name) })
	if m.Window != nil {
		return func() tea.Msg { return outcomeOf(trip(), "") }
	}
	return tea.Exec(trip, func(err error) tea.Msg { return outcomeOf(err, "") })
}

// A visit is a [tea.ExecCommand] that finds the terminal by itself.
type visit func() error

func (v visit) Run() error        { return v() }
func (visit) SetStdin(io.Reader)  {}
func (visit) SetStdout(io.Writer) {}
func (visit) SetStderr(io.Writer) {}
