// Package alert runs the person's notify program.
//
// The process that has an alert may be a command that is about to exit, or a
// server whose CLI is about to kill it. So a [Notifier] only hands each alert to
// a short-lived earshot process of its own, and that calls [Run].
package alert

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/process"
	"earshot/cmd/internal/state"
	"earshot/logs"
	"earshot/mesh"
)

const (
	// Command is the hidden earshot command that must call [Run].
	Command = "notify-once"

	timeLimit = 10 * time.Second
)

// Program returns the notify program, or "" if there is none. It follows the settings file while the process runs.
func Program() string {
	if program := state.Notify.Current().Value; program != state.Off {
		return program
	}
	return ""
}

// A Notifier passes alerts on without making its caller wait.
type Notifier struct {
	mesh   *mesh.Mesh
	report func(error)

	// running has a value for each process that was started and has not ended.
	running chan struct{}
	// handing is read-locked for each alert that no process has yet.
	handing sync.RWMutex
}

// NewNotifier returns a Notifier that does nothing while there is no [Program]. It tells report of an alert that it could not pass on.
func NewNotifier(m *mesh.Mesh, report func(error)) *Notifier {
	return &Notifier{mesh: m, report: report, running: make(chan struct{}, 2*mesh.AlertsPerMinute)}
}

// Notify returns at once.
func (n *Notifier) Notify(alert mesh.Alert) {
	program := Program()
	if program == "" {
		return
	}
	select {
	case n.running <- struct{}{}:
	default:
		return // those that run will spend the minute's alerts
	}
	n.handing.RLock()
	go func() {
		defer func() { <-n.running }()
		wait, err := n.handOver(alert, program)
		n.handing.RUnlock()
		if err != nil {
			n.report(fmt.Errorf("passing on an alert: %w", err))
		}
		wait()
	}()
}

// handOver starts the process for an alert, and returns a function that waits for its end.
func (n *Notifier) handOver(alert mesh.Alert, program string) (wait func(), err error) {
	wait = func() {}
	if n.mesh.AlertStatus().Spent {
		return wait, nil // which spares a flood of mail a flood of processes
	}
	self, err := process.OwnPath()
	if err != nil {
		return wait, err
	}
	cmd := process.Command(context.Background(), self, Command) // it may outlive this process
	cmd.Env = append(cli.AnonymousEnviron(), "EARSHOT_DIR="+n.mesh.Dir(), state.Notify.Variable()+"="+program)
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return wait, err
	}
	if err := cmd.Start(); err != nil {
		return wait, err
	}
	_, err = stdin.Write(logs.Encode(alert))
	wait = func() { _ = cmd.Wait() } // it records its own failure
	return wait, errors.Join(err, stdin.Close())
}

// Flush waits until each alert has its process, or ctx ends. It does not wait for the program.
func (n *Notifier) Flush(ctx context.Context) {
	ctx, handed := context.WithCancel(ctx)
	go func() {
		n.handing.Lock()
		defer n.handing.Unlock()
		handed()
	}()
	<-ctx.Done()
}

// Run gives the program the alert that a Notifier wrote to input, and records how that went.
func Run(ctx context.Context, m *mesh.Mesh, program string, input io.Reader) error {
	var alert mesh.Alert
	if err := json.NewDecoder(input).Decode(&alert); err != nil {
		return fmt.Errorf("this command is only for earshot itself to run: %w", err)
	}
	// If the folder cannot be written, the person is needed all the more.
	if allowed, err := m.SpendAlert(); !allowed && err == nil {
		return nil
	}
	return m.NoteAlert(runProgram(ctx, program, alert))
}

// runProgram discards the program's output, which may repeat the message.
func runProgram(ctx context.Context, program string, alert mesh.Alert) error {
	if err := Check(program); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	cmd := process.Command(ctx, program)
	cmd.Env = append(cli.AnonymousEnviron(), state.Notify.Variable()+"="+state.Off) // a program that writes to human must not call itself
	cmd.Dir, _ = os.UserHomeDir()                                                   // the sender's folder may be gone by now
	cmd.Stdin = bytes.NewReader(logs.Encode(alert))
	err := cmd.Run()
	switch {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return fmt.Errorf("%s was ended after %.0f s: have it leave slow work to the background", program, timeLimit.Seconds())
	case cmd.ProcessState == nil:
		return fmt.Errorf("%s could not be started (%w): a script needs a first line such as #!/bin/sh, without a carriage return", program, errors.Unwrap(err))
	}
	return fmt.Errorf("%s failed (%w): to see why, run it yourself with an alert's JSON on stdin", program, err)
}

// Check returns an error, with its remedy, if there is no such program.
func Check(program string) error {
	_, err := state.LookPath(program)
	if err != nil {
		return fmt.Errorf("%s cannot be run (%w): set notify to the path of an executable file, without arguments", program, errors.Unwrap(err))
	}
	return nil
}
