// Package tui draws messages live in a terminal, and takes what the person types.
// A [View] is what `earshot watch` runs, in a tmux pane or anywhere else.
package tui

import (
	"context"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/term"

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
	// Send sends a line that the person typed.
	Send func(mesh.Draft) (mesh.Receipt, error)
	// OwnsScrollback lets the View erase the scrollback, to lay it out again after a resize.
	OwnsScrollback bool
	// LeaveScrollback, if set, closes a viewer of the scrollback, which has its own copy of redacted text.
	LeaveScrollback func()
	// Linger, unless zero, ends the View once its agent has departed and had no mail of its own for so long.
	Linger time.Duration
	// GoToBoard and GoToTerminal, if set, are what Tab and Ctrl-T do.
	GoToBoard    func() error
	GoToTerminal func(name string) error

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
