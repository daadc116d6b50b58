package tmuxctl

import (
	"context"
	"os"
	"strings"
	"time"
)

// tmux closes a pane, or says that it is dead, once it has the program's exit
// status. Built with libutempter, as on Debian, tmux 3.3 can lose the signal that
// brings it. The functions here let a program settle its pane's fate before it exits.

// CloseOwnPane has the pane that this process runs in close when the process exits.
func CloseOwnPane() {
	tellOwnServer(context.Background(), command{"set-option", "-p", "-t", os.Getenv("TMUX_PANE"), "remain-on-exit", "off"})
}

// KeepOwnPane is for a program that is about to say why it failed, and exit. tmux
// will then add no line of its own, which would scroll the first row out of sight.
// From now on the pane counts as dead, and may be started again.
func KeepOwnPane() {
	pane := os.Getenv("TMUX_PANE")
	tellOwnServer(context.Background(),
		command{"set-option", "-q", "-p", "-t", pane, "remain-on-exit-format", ""},
		command{"set-option", "-F", "-p", "-t", pane, endedOption, "#{pane_pid}"})
}

// EndCopyMode takes the pane that this process runs in out of copy mode, which shows a copy of its earlier content.
func EndCopyMode() {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second) // the program draws nothing meanwhile
	defer cancel()
	tellOwnServer(ctx, command{"copy-mode", "-q", "-t", os.Getenv("TMUX_PANE")})
}

// IsHidden reports whether a terminal is a tmux pane that no client shows.
func IsHidden(ctx context.Context, terminal *os.File) bool {
	ctx, cancel := context.WithTimeout(ctx, CheckLimit)
	defer cancel()
	own := Location{Socket: ownSocket(), Pane: os.Getenv("TMUX_PANE")}
	isShown := when("window_active_clients", when("window_zoomed_flag", "#{pane_active}", "1"), "0")
	out, _ := own.ask(ctx, command{"display-message", "-p", "-t", own.Pane, when(isShown, "", "#{pane_tty}")}) // no answer is no pane
	// The variables may be inherited, as by an editor's terminal.
	hidden, _ := os.Stat(strings.TrimSpace(out))
	actual, _ := terminal.Stat()
	return os.SameFile(hidden, actual)
}

// tellOwnServer runs a script about the pane that this process runs in, if it is in one. A failure is
// passed over: the pane at worst stays, dead, or gets tmux's own notice, and a hung tmux shows nothing anyway.
func tellOwnServer(ctx context.Context, script ...command) {
	server := Session{Socket: ownSocket()}
	if server.Socket == "" || os.Getenv("TMUX_PANE") == "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, CheckLimit)
	defer cancel()
	_, _ = server.run(ctx, script...)
}

// ownSocket returns the socket of the server that this process runs in, if any.
func ownSocket() string {
	socket, _ := parseServer(os.Getenv("TMUX"))
	return socket
}
