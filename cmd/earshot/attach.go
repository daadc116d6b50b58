package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"earshot/cmd/internal/refusal"
)

func (a *app) attachCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "attach [NAME]",
		Short: "Attach to tmux, where each agent has a pane that shows its mail",
		Long: "Attach to tmux, where each agent has a pane that shows its mail. With NAME, show only that one.\n" +
			"Type in a pane to write to its agent. Tab goes to the board, which shows the whole team.\n" +
			"To leave, detach from tmux: by default, its prefix key and then d.",
		Example: `  earshot attach
  earshot attach codex`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeName,
		RunE: a.action(func(ctx context.Context, args []string) error {
			name, err := a.viewed(args)
			if err == nil && name != "" {
				name, err = a.known(name)
			}
			if err != nil {
				return err
			}
			command, err := a.panes.AttachCommand(name)
			if err != nil {
				return err
			}
			if !isTerminal(os.Stdin) {
				return refusal.Errorf("attach needs a terminal: in one, run\n  %s", command)
			}
			_ = a.mesh.Writable() // creates the folder, whose real path identifies its panes
			return a.panes.Attach(ctx, name)
		}),
	}
}
