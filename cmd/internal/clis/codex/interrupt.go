package codex

import (
	"context"
	"fmt"
	"slices"
	"time"

	"earshot/cmd/internal/host"
	"earshot/internal/clock"
)

// interruptPoll is how often the daemon is asked whether an interrupt has worked.
const interruptPoll = 50 * time.Millisecond

// offDaemon is for a session without a [threadScreen]. An Esc would leave the command running, and hold back every later bell.
const offDaemon = "this Codex is off its daemon, as after --no-daemon, -c or -p, or not in a terminal"

// A command is one that still runs. Codex calls it a background terminal, also while its turn waits for it.
type command struct{ ItemID, ProcessID string }

func (d *daemonClient) commands(ctx context.Context, thread string) ([]command, error) {
	var running struct{ Data []command }
	err := d.call(ctx, "thread/backgroundTerminals/list", threadParams{Thread: thread}, &running)
	return running.Data, err
}

// noteTasks remembers the commands that run between turns, since the daemon does not say which turn has started one.
func (s *threadScreen) noteTasks(ctx context.Context) {
	tasks, err := ownDaemon.commands(ctx, s.thread)
	if err != nil {
		return // in doubt, nothing has changed
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tasks = tasks
}

// interrupt ends the running turn and the commands that it has started.
func (s *threadScreen) interrupt(ctx context.Context) (wasWorking bool, err error) {
	s.mu.Lock()
	tasks := s.tasks
	s.mu.Unlock()
	err = withDaemon(ctx, configDir(), func(daemon *daemonClient) (err error) {
		wasWorking, err = daemon.endTurn(ctx, s.thread)
		if err != nil || !wasWorking {
			return err
		}
		if err := daemon.endCommands(ctx, s.thread, tasks); err != nil {
			return fmt.Errorf("its turn is over, but its command may go on: %w", err)
		}
		return nil
	})
	if err == nil {
		s.mu.Lock()
		s.hasRunQueue = false
		s.mu.Unlock()
	}
	return wasWorking, err
}

func (d *daemonClient) endTurn(ctx context.Context, id string) (wasWorking bool, err error) {
	for ; ; clock.Sleep(ctx, interruptPoll) {
		thread, err := d.thread(ctx, id)
		if err != nil {
			return wasWorking, fmt.Errorf("its daemon does not say that the turn is over: %w", err)
		}
		if thread.Status.isAsking() && !wasWorking {
			return true, host.ErrOnDialog
		}
		err = d.dropBells(ctx, id)
		if err != nil || !thread.Status.isWorking() {
			return wasWorking, err
		}
		wasWorking = true
		if err := d.interruptTurn(ctx, id); err != nil {
			return true, err
		}
	}
}

// endCommands returns once none but the spared ones runs.
func (d *daemonClient) endCommands(ctx context.Context, thread string, spared []command) error {
	for ; ; clock.Sleep(ctx, interruptPoll) {
		running, err := d.commands(ctx, thread)
		running = slices.DeleteFunc(running, func(c command) bool { return slices.Contains(spared, c) })
		if err != nil || len(running) == 0 {
			return err
		}
		for _, c := range running {
			err := d.call(ctx, "thread/backgroundTerminals/terminate", threadParams{Thread: thread, Process: c.ProcessID}, nil)
			if err != nil && !isRefusal(err) { // as of one that has just ended
				return err
			}
		}
	}
}
