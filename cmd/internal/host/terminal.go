package host

import (
	"cmp"
	"os"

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
