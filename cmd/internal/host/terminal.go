package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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

// A Screen is what a pane shows.
type Screen struct {
	Title            string
	Lines            []string
	CursorX, CursorY int
}

// ParentScreen returns what the tmux pane of the CLI that started this server shows. It is empty if that cannot be seen.
func ParentScreen(ctx context.Context) Screen {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	screen, _ := readPane(ctx, parentPane())
	return screen
}

var (
	errNoPane     = errors.New("earshot can type only inside tmux, as after `earshot run`")
	errNotInFront = errors.New("the CLI is not in the foreground of its tmux pane")
	errPaneInMode = errors.New("the pane is in copy mode, locked or synchronized")
)

// readPane fails unless a key would reach the CLI that started this server, and nothing else.
// With errPaneInMode, the screen is still that CLI's.
func readPane(ctx context.Context, pane mesh.Terminal) (Screen, error) {
	if pane.Pane == "" {
		return Screen{}, errNoPane
	}
	const format = "#{pane_tty} #{pane_in_mode}#{pane_input_off}#{pane_synchronized} #{cursor_x} #{cursor_y}\t#{pane_title}"
	out, err := tmux(ctx, "-S", pane.Socket, "display-message", "-p", "-t", pane.Pane, format, ";", "capture-pane", "-p", "-t", pane.Pane)
	if err != nil {
		return Screen{}, err
	}
	lines := strings.Split(out, "\n")
	state, title, _ := strings.Cut(lines[0], "\t")
	s := Screen{Title: title, Lines: lines[1:]}
	var tty, modes string
	_, err = fmt.Sscan(state, &tty, &modes, &s.CursorX, &s.CursorY)
	// TMUX_PANE may be stale, or inherited from another program.
	if err != nil || !process.ParentReads(tty) {
		return Screen{}, errNotInFront
	}
	if modes != "000" {
		return s, errPaneInMode
	}
	return s, nil
}
