// Package tui draws messages live in a terminal, and takes what the person types.
// A [View] is what `earshot watch` runs, in a tmux pane or anywhere else.
package tui

import (
	"context"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/term"

	"earshot/cmd/internal/pane"
	"earshot/mesh"
	"earshot/mesh/view"
)

// A View shows messages as they are sent. Looking marks nothing read.
type View struct {
	Mesh *mesh.Mesh
	Name string // an agent, mesh.Changes, or "" for everything
	Poll time.Duration
	// Project is the reader's. Plain output names that of a message from any other.
	Project mesh.Project
	Panes   *pane.Manager
	// InPane says that it is the program of one of those. It may then erase the scrollback, to lay it
	// out again after a resize, and Tab and Ctrl-T lead to the board and to the agent's terminal.
	InPane bool
	// Linger, unless zero, ends a pane's View once its agent has departed and had no mail of its own for so long.
	Linger time.Duration

	statusOfAll atomic.Pointer[status] // kept by the follower, in a view of everything
}

// Watch runs until ctx ends or the person leaves. On a terminal it takes typed
// lines and sends them from mesh.Human. Elsewhere it prints one message after another.
func (v *View) Watch(ctx context.Context, in, out *os.File) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	events := make(chan view.Event)
	failure := make(chan error, 1)
	go func() {
		defer close(events)
		failure <- v.follow(ctx, events)
	}()
	var err error
	if term.IsTerminal(int(out.Fd())) && os.Getenv("TERM") != "dumb" {
		err = v.show(ctx, in, out, events)
	} else {
		err = v.list(out, events)
	}
	stop()
	if err != nil {
		return err
	}
	return <-failure
}
