package tmuxctl

import (
	"context"
	"os"
	"strings"
)

// tmux closes a pane, or says that it is dead, once it has the program's exit
// status. Built with libutempter, as on Debian, tmux 3.3 can lose the signal that
// brings it. The functions here let a program settle its pane's fate before it exits.

// CloseOwnPane has the pane that this process runs in close when the process exits.
func CloseOwnPane(ctx context.Context) error {
	return runInOwnPane(ctx, command{"set-option", "-p", "-t", os.Getenv("TMUX_PANE"), "remain-on-exit", "off"})
}

// KeepOwnPane is for a program that is about to say why it failed, and exit. tmux
// will then add no line of its own, which would scroll the first row out of sight.
// From now on the pane counts as dead, and may be started again.
func KeepOwnPane(ctx context.Context) error {
	pane := os.Getenv("TMUX_PANE")
	return runInOwnPane(ctx,
		command{"set-option", "-q", "-p", "-t", pane, "remain-on-exit-format", ""},
		command{"set-option", "-F", "-p", "-t", pane, endedOption, "#{pane_pid}"})
}

// EndCopyMode takes the pane that this process runs in out of copy mode, which shows a copy of its earlier content.
func EndCopyMode(ctx context.Context) error {
	return runInOwnPane(ctx, command{"copy-mode", "-q", "-t", os.Getenv("TMUX_PANE")})
}

func runInOwnPane(ctx context.Context, script ...command) error {
	server := Session{Socket: ownSocket()}
	if server.Socket == "" || os.Getenv("TMUX_PANE") == "" {
		return refusal("this process is not in a pane")
	}
	_, err := server.run(ctx, script...)
	return err
}

// ownSocket returns the socket of the server that this process runs in, if any.
func ownSocket() string {
	socket, _, _ := strings.Cut(os.Getenv("TMUX"), ",")
	return socket
}
