// Package board shows the whole team on one screen, with those who need the
// person first, and lets the person answer mail and dialogs, interrupt, pause, and go to an agent's panes.
//
// A follower turns what a view.Monitor sees into snapshots. A Bubble Tea model
// takes those and the keys, and draws a table of the agents, the chosen one's dialog or screen, and the person's mail.
// The rules that keep an answer from a dialog which the person has not seen are in dialog.go and keystrokes.go.
package board

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"earshot/cmd/internal/control"
	"earshot/cmd/internal/render"
	"earshot/mesh"
)

// A Board is what `earshot board` runs. Looking marks nothing read.
type Board struct {
	Mesh *mesh.Mesh
	// Send sends a line that the person typed.
	Send func(mesh.Draft) (mesh.Receipt, error)
	// GoToMail and GoToTerminal take the person to an agent's panes. Outside
	// the board's window, they may use the terminal until the person comes back.
	GoToMail, GoToTerminal func(ctx context.Context, name string) error
	// GoBack takes the person back to where they came from. It is nil unless the board runs in
	// its window of the tmux session, where it stays open to keep the status line up to date.
	GoBack func(context.Context) error
	// ScreenOf returns what an agent's own terminal shows, or "" if it has none in tmux.
	ScreenOf func(ctx context.Context, name string) string
	Agents   Agents
	// IsHidden reports whether the board runs in a tmux pane that no terminal shows.
	IsHidden func() bool
}

// Agents is the person's channel to the agents' servers, as a [control.Client] has it.
type Agents interface {
	Dialogs(ctx context.Context, agent string) ([]control.Dialog, error)
	Answer(ctx context.Context, agent, id string, answer control.Answer) error
	Interrupt(ctx context.Context, agent string) (wasWorking bool, err error)
}

func (b *Board) isInWindow() bool { return b.GoBack != nil }

// Print writes the board once, as plain text.
func (b *Board) Print(out io.Writer) error {
	f, err := newFollower(b.Mesh)
	if err != nil {
		return err
	}
	defer f.monitor.Close()
	now := f.snapshot()
	p := new(render.Printer)
	lines := []string{now.headline(p)}
	if len(now.rows) > 0 {
		titles, rows := drawTable(p, now.rows, 0)
		lines = append(append(lines, "", titles), rows...)
	}
	if now.folded > 0 {
		lines = append(lines, now.foldedNote())
	}
	if len(now.stalls) > 0 {
		lines = append(lines, "", "Stalled")
		for _, stall := range now.stalls {
			lines = append(lines, stall.describe())
		}
	}
	if len(now.waiting) > 0 {
		lines = append(lines, "", "Mail to you")
		for _, l := range now.waiting {
			lines = append(lines, l.summary(p)+"  "+render.Line(l.ID))
		}
	}
	_, err = io.WriteString(out, strings.Join(lines, "\n")+"\n")
	return err
}

// Run shows the board on a terminal until the person leaves or ctx ends.
func (b *Board) Run(ctx context.Context, in, out *os.File) error {
	f, err := newFollower(b.Mesh)
	if err != nil {
		return err
	}
	defer f.monitor.Close()
	ctx, stop := context.WithCancel(ctx)
	defer stop()

	m := &model{Board: b, ctx: ctx, printer: render.New(out)}
	m.take(f.snapshot())
	program := tea.NewProgram(m,
		tea.WithContext(ctx),
		tea.WithInput(in),
		tea.WithOutput(out),
		tea.WithoutSignalHandler(),
		tea.WithColorProfile(colorprofile.ANSI256)) // the printer has decided on colours

	followed := make(chan error, 1)
	go func() {
		defer stop()
		followed <- f.run(ctx, program, b.isInWindow())
	}()
	_, err = program.Run()
	if ctx.Err() != nil {
		err = nil
	}
	stop()
	return errors.Join(err, <-followed)
}
