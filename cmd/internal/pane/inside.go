package pane

import (
	"context"
	"os"

	"earshot/tmuxctl"
)

const (
	// insideVariable is set for the program of an agent's pane, and for the board in its window.
	insideVariable = "EARSHOT_PANE"
	lingerVariable = "EARSHOT_PANE_LINGER"
)

// Inside reports whether this process is the program of one of earshot's panes.
func Inside() bool { return os.Getenv(insideVariable) != "" }

// Occupy runs view as the program of a pane. Afterwards the pane closes, unless there is an error to show.
func (m *Manager) Occupy(ctx context.Context, view func(context.Context) error) error {
	viewing, stop := context.WithCancel(ctx)
	err := view(viewing)
	stop()
	// The session may just have been killed, and opening a pending pane would bring it back.
	m.Flush(viewing)

	switch {
	case ctx.Err() != nil: // a signal, most likely because the pane is gone
	case err != nil:
		tmuxctl.KeepOwnPane()
	default:
		tmuxctl.CloseOwnPane()
		m.session.Leave() // now, so that the others can be laid out again
	}
	return err
}
