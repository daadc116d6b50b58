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
		Tidy(tmuxctl.KeepOwnPane)
	default:
		Tidy(tmuxctl.CloseOwnPane)
		Tidy(m.session.Leave) // now, so that the others can be laid out again
	}
	return err
}

// Announce shows a banner in the status line, for as long as this pane's program runs.
func (m *Manager) Announce(ctx context.Context, banner tmuxctl.Banner) {
	ctx, cancel := context.WithTimeout(ctx, CheckLimit)
	defer cancel()
	_ = tmuxctl.SetBanner(ctx, banner) // a tmux that does not answer shows nothing anyway
}

// LeaveScrollback brings a person who has scrolled back in this process's pane to its live screen.
func LeaveScrollback() {
	ctx, cancel := context.WithTimeout(context.Background(), healthLimit)
	defer cancel()
	_ = tmuxctl.EndCopyMode(ctx) // a tmux that does not answer shows nothing anyway
}

// Tidy makes a last call about this process's pane. If that fails, the pane at worst stays, dead, or gets tmux's own notice.
func Tidy(call func(context.Context) error) {
	ctx, cancel := context.WithTimeout(context.Background(), CheckLimit)
	defer cancel()
	_ = call(ctx)
}
