package clis

import (
	"cmp"
	"os"
	"sync"

	"earshot/cmd/internal/process"
	"earshot/mesh"
	"earshot/tmuxctl"
)

// ParentTerminal returns the tmux pane of the CLI that started this server, if it has one.
var ParentTerminal = sync.OnceValue(func() mesh.Terminal {
	terminal := terminalIn(os.Getenv)
	if terminal.Pane == "" {
		return terminalOf(cmp.Or(clineTerminal(), os.Getppid())) // several CLIs hide their variables from their servers
	}
	if underCodexDaemon() {
		return mesh.Terminal{} // the daemon's variables are those of whichever terminal started it
	}
	return terminal
})

func terminalOf(pid int) mesh.Terminal {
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
