// Package tmuxctl keeps long-running programs on show in one tmux session.
//
// Describe each program as a [Pane] and call [Session.Ensure] whenever it
// should be there: a missing pane is added, a dead one restarted, and a live one
// left alone. Any number of processes may do so at once. [Session.AttachCommand]
// says how a person gets to see the result.
//
// Only the session and the windows made here are configured. Global options,
// key bindings and other sessions belong to the user, whose hooks for commands do
// not run when a pane is added. It needs tmux 3.2 or later.
package tmuxctl

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"
)

// CheckLimit is the time after which tmux counts as hung.
const CheckLimit = 20 * time.Second

// ErrRunning is returned by [Session.Start] when the pane's program still runs.
var ErrRunning = errors.New("it is already running")

// A Session names a tmux session, which need not exist yet.
type Session struct {
	Name string
	// Socket is the absolute path of the server's socket. Empty means the user's
	// default server, even from inside another one.
	Socket string
	// Distro is the WSL distribution that runs tmux for Windows. Empty means the default one.
	Distro string
	// Hint is shown in the status line, below tiled panes. A narrow terminal has only the part before the first " · ".
	Hint string
	// NoStart forbids starting a server. It suits a program in one of the panes,
	// which must not bring back the server that the user has just ended.
	NoStart bool
}

// A Pane is a program and how to show it.
type Pane struct {
	// Key identifies the pane: a session has at most one for each key.
	Key string
	// Title is shown in the border until the program sets its terminal's title.
	Title string
	// Colour is the title's, from the 256-colour palette. Zero means none.
	Colour int
	// Command is a program and at least one argument. No shell reads it.
	Command []string
	// Env holds KEY=VALUE pairs to add to the tmux server's environment. They
	// appear on a command line, so they must not be secret.
	Env []string
	// Overview gives the pane the first window, for itself, and a [Banner] in the status line.
	Overview bool
}

// Ensure gives each pane a place in the session, tiled six to a window, and
// starts the session and its server if need be. It never moves the focus of a
// person who is attached. The windows are named after their panes' titles.
func (s Session) Ensure(ctx context.Context, panes ...Pane) error {
	now, err := s.readState(ctx)
	if err != nil {
		return err
	}
	for _, pane := range slices.DeleteFunc(slices.Clone(panes), now.isRunning) {
		if _, err := s.place(ctx, pane, tiledWindow); err != nil {
			return err
		}
	}
	return nil
}

// Start runs the pane's program in a window of its own, named by its title.
func (s Session) Start(ctx context.Context, pane Pane) error {
	if live, _ := s.Live(ctx, "*", []string{pane.Key}); len(live) > 0 { // place reports a failing tmux
		return ErrRunning
	}
	started, err := s.place(ctx, pane, ownWindow)
	if err == nil && !started {
		return ErrRunning
	}
	return err
}

// Running counts the session's live panes that were made by this package, but for an overview.
func (s Session) Running(ctx context.Context) (int, error) {
	now, err := s.readState(ctx)
	running := 0
	for _, pane := range now.panes {
		if pane.tag != "" && !pane.dead && !pane.overview {
			running++
		}
	}
	return running, err
}

// name is the session's name without the characters that tmux rewrites or expands.
func (s Session) name() string {
	return strings.NewReplacer(".", "_", ":", "_", "#", "_", "$", "_", `\`, "_").Replace(s.Name)
}

// target matches the session exactly: a bare name would also match as a prefix.
func (s Session) target() string { return "=" + s.name() + ":" }
