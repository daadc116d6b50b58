package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"earshot/cmd/internal/clis"
	"earshot/logs"
)

// hookCommand is what the hooks of some CLIs run. It always exits 0, since another status would stop the person's prompt.
func (a *app) hookCommand() *cobra.Command {
	return &cobra.Command{
		Use:                "hook [CLI]",
		Hidden:             true,
		DisableFlagParsing: true,
		Run: func(_ *cobra.Command, args []string) {
			cli := "gemini" // whose hooks name none
			if len(args) > 0 {
				cli = args[0]
			}
			answer, err := clis.Hosts.RelayHook(cli, os.Stdin)
			if err != nil {
				fmt.Fprintln(os.Stderr, "earshot: the hook reached no server:", err)
			}
			_, _ = os.Stdout.Write(logs.Encode(answer))
		},
	}
}
