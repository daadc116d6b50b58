// Package alert carries alerts to the person: through their own program, the desktop or ntfy.
//
// The process that has an alert may be a command that is about to exit, or a server whose CLI is about to
// kill it. So a [Notifier] only queues it, and starts a short-lived earshot process that calls [Run].
// The watch does the same for what comes later: folded alerts, retries and repeats. The rules are in package mesh.
package alert

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"sync"
	"time"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/control"
	"earshot/cmd/internal/state"
	"earshot/logs"
	"earshot/mesh"
)

const (
	// Command is the hidden earshot command that must call [Run].
	Command = "notify-once"

	timeLimit = 10 * time.Second
)

// A Notifier passes alerts on without making its caller wait for the person's program.
type Notifier struct {
	mesh   *mesh.Mesh
	report func(error)

	// running has a value for each process that was started and has not ended.
	running chan struct{}
	// starting is read-locked while a process is being started.
	starting sync.RWMutex
}

// NewNotifier returns a Notifier that does nothing while alerts are off. It tells report of an alert that it could not pass on.
func NewNotifier(m *mesh.Mesh, report func(error)) *Notifier {
	return &Notifier{mesh: m, report: report, running: make(chan struct{}, 4)}
}

// Expect is for [mesh.Options.BeforeAlert].
func (n *Notifier) Expect(alert mesh.Alert) {
	if Current() != Off || IsLeftToHost() {
		_ = n.mesh.ExpectAlert(alert) // Notify makes up for a failure
	}
}

// Notify queues an alert, and has it delivered if it may go now.
func (n *Notifier) Notify(alert mesh.Alert) {
	target := Current()
	if target == Off && !IsLeftToHost() {
		return
	}
	isDue, err := n.mesh.QueueAlert(alert, target.pace())
	switch {
	case target == Off:
	case err != nil: // if the folder cannot be written, the person is needed all the more
		n.start(logs.Encode(alert))
	case isDue:
		n.start(nil)
	}
}

// Tend is the watch's [mesh.Chore].
func (n *Notifier) Tend(isSettling bool) (isPending bool) {
	if !n.mesh.HasAlerts() {
		return false
	}
	target := Current()
	isDue, isPending := n.mesh.TendAlerts(target.pace())
	if target != Off && isDue && !isSettling {
		n.start(nil)
	}
	return target != Off && isPending
}

// start has a process deliver what is due, and any alert that could not be queued.
func (n *Notifier) start(unqueued []byte) {
	select {
	case n.running <- struct{}{}:
	default:
		return // enough of them run, and the watch sees to the rest
	}
	n.starting.RLock()
	go func() {
		defer func() { <-n.running }()
		wait, err := cli.StartOwn(Command, []string{"EARSHOT_DIR=" + n.mesh.Dir()}, unqueued)
		n.starting.RUnlock()
		if err != nil {
			n.report(fmt.Errorf("passing on an alert: %w", err))
		}
		wait()
	}()
}

// Flush waits until each start has its process, or ctx ends. It does not wait for the delivery.
func (n *Notifier) Flush(ctx context.Context) {
	ctx, started := context.WithCancel(ctx)
	go func() {
		n.starting.Lock()
		defer n.starting.Unlock()
		started()
	}()
	<-ctx.Done()
}

// Run delivers the alerts that are due, or else the one that a Notifier could not queue and wrote to input.
func Run(ctx context.Context, m *mesh.Mesh, input io.Reader) error {
	target := Current()
	if target == Off {
		return nil
	}
	deliver := func(alert mesh.Alert) error {
		told := told{Alert: alert, URL: linkTo(state.PageURL.Current().Value, alert)}
		if alert.Kind == mesh.AlertBlocked && !target.isNtfy() {
			told.Dialog = dialogOf(ctx, m, alert.From)
		}
		ctx, cancel := context.WithTimeout(ctx, timeLimit)
		defer cancel()
		return target.deliver(ctx, told)
	}
	var unqueued mesh.Alert
	if json.NewDecoder(input).Decode(&unqueued) == nil {
		return deliver(unqueued)
	}
	return m.DeliverAlerts(target.pace(), deliver)
}

// told is an alert as the person gets it, with what is added only then, and so is never stored.
type told struct {
	mesh.Alert
	// Dialog is one line of what a blocked agent asks.
	Dialog string `json:"dialog,omitempty"`
	// URL leads to the alert's cause on the page.
	URL string `json:"url,omitempty"`
}

// dialogOf returns "" if the agent's own server cannot say.
func dialogOf(ctx context.Context, m *mesh.Mesh, agent string) string {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	dialogs, err := control.Client{Mesh: m}.Dialogs(ctx, agent)
	if err != nil || len(dialogs) == 0 {
		return ""
	}
	return dialogs[0].Line()
}
