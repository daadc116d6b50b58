package main

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"earshot/cmd/internal/clis"
	"earshot/logs"
)

// relayHook is `earshot hook [CLI]`, which some CLIs run after every tool call. It has no flags and
// is for no person, so it does without the tree of commands.
func relayHook(args []string) {
	signal.Ignore(syscall.SIGPIPE) // a CLI may have stopped reading

	cli := "gemini" // whose hooks name none
	if len(args) > 0 {
		cli = args[0]
	}
	answer, err := clis.Hosts.RelayHook(cli, os.Stdin)
	if err != nil {
		fmt.Fprintln(os.Stderr, "earshot: the hook reached no server:", err)
	}
	_, _ = os.Stdout.Write(logs.Encode(answer))
}
