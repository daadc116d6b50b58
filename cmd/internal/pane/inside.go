package pane

import (
	"context"
	"os"

	"earshot/tmuxctl"
)

// insideVariable is set for the program of an agent's pane.
const insideVariable = "EARSHOT_PANE"

// Inside reports whether this process is the program of an agent's pane.
func Inside() bool { return os.Getenv(insideVariable) != "" }

// Occupy runs view as the program of a pane. Meanwhile it opens the panes that
// containers ask for. Afterwards the pane closes, unless there is an error to show.
func (m *Manager) Occupy(ctx context.Context, view func(context.Context) error) error {
	viewing, stop := context.WithCancel(ctx)
	go m.showWanted(viewing)
	err := view(viewing)
	stop()
	// The session may just have been killed, and opening a pending pane would bring it back.
	m.Flush(viewing)

	switch {
	case ctx.Err() != nil: // a signal, most likely because the pane is gone
	case err != nil:
		keepOwnPane()
	default:
		closeOwnPane()
	}
	return err
}

func closeOwnPane() {
	ctx, cancel := context.WithTimeout(context.Background(), checkLimit)
	defer cancel()
	_ = tmuxctl.CloseOwnPane(ctx) // at worst it stays, dead
}

func keepOwnPane() {
	ctx, cancel := context.WithTimeout(context.Background(), checkLimit)
	defer cancel()
	_ = tmuxctl.KeepOwnPane(ctx) // at worst tmux adds its own notice
}
