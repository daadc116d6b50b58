package host

import (
	"cmp"
	"context"
	"os"
	"strings"
	"sync"
	"time"

	"earshot/cmd/internal/process"
	"earshot/mesh"
	"earshot/tmuxctl"
)

// ParentTerminal returns the tmux pane of the CLI that started this server, if it has one.
func (all CLIs) ParentTerminal() mesh.Terminal {
	terminal := terminalIn(os.Getenv)
	shownBy := os.Getppid()
	for _, c := range all {
		if c.TerminalProcess != nil {
			shownBy = cmp.Or(c.TerminalProcess(), shownBy)
		}
		if terminal.Pane != "" && c.IsUnderDaemon != nil && c.IsUnderDaemon() {
			return mesh.Terminal{} // the daemon's variables are those of whichever terminal started it
		}
	}
	if terminal.Pane == "" {
		return TerminalOf(shownBy) // several CLIs hide their variables from their servers
	}
	return terminal
}

// TerminalOf returns the tmux pane in which a process runs, if it is on a terminal.
func TerminalOf(pid int) mesh.Terminal {
	terminal := terminalIn(func(name string) string { return process.Variable(pid, name) })
	if terminal.Pane == "" || !process.OnTerminal(pid) {
		return mesh.Terminal{}
	}
	return terminal
}

func terminalIn(variable func(name string) string) mesh.Terminal {
	location, _ := tmuxctl.ParseLocation(variable("TMUX"), variable("TMUX_PANE"))
	return mesh.Terminal(location)
}

var parentPane = sync.OnceValue(func() mesh.Terminal { return cmp.Or(terminalIn(os.Getenv), TerminalOf(os.Getppid())) })

// ParentScreen returns the title and the lines of the tmux pane of the CLI that started this server. They are empty if it cannot be seen.
func ParentScreen(ctx context.Context) Screen {
	pane := parentPane()
	if pane.Pane == "" {
		return Screen{}
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	out, err := tmux(ctx, "-S", pane.Socket, "display-message", "-p", "-t", pane.Pane, "#{pane_tty} #{pane_title}", ";", "capture-pane", "-p", "-t", pane.Pane)
	lines := strings.Split(out, "\n")
	tty, title, _ := strings.Cut(lines[0], " ")
	if err != nil || !process.ParentReads(tty) {
		return Screen{}
	}
	return Screen{Title: title, Lines: lines[1:]}
}
