package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"earshot/cmd/internal/clis"
	"earshot/logs"
)

// hookCommand is what Gemini CLI's hooks run. It always exits 0, since another status would stop the person's prompt.
func (a *app) hookCommand() *cobra.Command {
	return &cobra.Command{
		Use:                "hook",
		Hidden:             true,
		DisableFlagParsing: true,
		Run: func(*cobra.Command, []string) {
			answer, err := clis.RelayHook(os.Stdin)
			if err != nil {
				fmt.Fprintln(os.Stderr, "earshot: the hook reached no server:", err)
			}
			_, _ = os.Stdout.Write(logs.Encode(answer))
		},
	}
}
