package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"earshot/cmd/internal/board"
	"earshot/cmd/internal/control"
	"earshot/cmd/internal/pane"
	"earshot/cmd/internal/refusal"
	"earshot/mesh"
	"earshot/tmuxctl"
)

func (a *app) boardCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "board",
		Short: "Show who needs you, who is working and who owes an answer, and reply from there",
		Long: `Show every agent on one screen, those who need you first, and below them your mail and the
chosen agent's dialog or screen. ? lists the keys. In a pipe it prints the table once.`,
		Example: "  earshot board\n  earshot board | cat",
		Args:    cobra.NoArgs,
		RunE: a.action(func(ctx context.Context, _ []string) error {
			if a.json {
				return refusal.Errorf("the board has no JSON form: use `earshot agents --json` and `earshot requests --json`")
			}
			if !isTerminal(os.Stdin) || !isTerminal(os.Stdout) || os.Getenv("TERM") == "dumb" {
				return unlessReaderLeft((&board.Board{Mesh: a.mesh}).Print(os.Stdout))
			}
			return a.runLive(ctx, a.runBoard)
		}),
	}
}

func (a *app) runBoard(ctx context.Context) error {
	b := board.Board{
		Mesh:         a.mesh,
		Send:         func(draft mesh.Draft) (mesh.Receipt, error) { return a.panes.Send(a.mesh.Person(), draft) },
		GoToMail:     a.panes.GoToMail,
		GoToTerminal: a.panes.GoToTerminal,
		ScreenOf:     a.panes.ScreenOf,
		IsHidden:     func() bool { return tmuxctl.IsHidden(ctx, os.Stdout) },
		Agents:       control.Client{Mesh: a.mesh},
	}
	if pane.Inside() {
		go a.panes.ShowWanted(ctx)
		b.GoBack = a.panes.GoBack
	}
	return b.Run(ctx, os.Stdin, os.Stdout)
}
