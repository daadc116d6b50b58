package codex

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"earshot/cmd/internal/host"
	"earshot/cmd/internal/state"
	"earshot/internal/clock"
	"earshot/mesh"
)

// endWork returns once a session and its subagents were twice in a row found to run no turn and
// no command. Once would not do, since the end of one turn can start another.
func (d *daemonClient) endWork(ctx context.Context, root string) error {
	for quietLooks := 0; quietLooks < 2; clock.Sleep(ctx, 100*time.Millisecond) {
		threads, err := d.loadedThreads(ctx)
		if err != nil {
			return err
		}
		quietLooks++
		for _, thread := range threads {
			if thread.ID != root && thread.Root != root {
				continue
			}
			wasBusy, err := d.interrupt(ctx, thread)
			if err != nil {
				return err
			}
			if wasBusy {
				quietLooks = 0
			}
		}
	}
	return nil
}

// interrupt tells the daemon to end all that a thread does, and reports whether there was anything.
func (d *daemonClient) interrupt(ctx context.Context, thread threadInfo) (wasBusy bool, err error) {
	if err := d.dropBells(ctx, thread.ID); err != nil {
		return false, err
	}
	if thread.Status.isWorking() {
		if err := d.interruptTurn(ctx, thread.ID); err != nil {
			return false, err
		}
	}
	// The command of an interrupted turn goes on, as a background terminal.
	commands, err := d.commands(ctx, thread.ID)
	if err == nil && len(commands) > 0 {
		err = d.call(ctx, "thread/backgroundTerminals/clean", threadParams{Thread: thread.ID}, nil)
	}
	return thread.Status.isWorking() || len(commands) > 0, err
}

// interruptTurn passes over a refusal, as of a turn that has just ended: the next look shows whether it has worked.
func (d *daemonClient) interruptTurn(ctx context.Context, thread string) error {
	var current struct{ Goal struct{ Status string } }
	err := d.call(ctx, "thread/goal/get", threadParams{Thread: thread}, &current)
	if current.Goal.Status == "active" { // it would start the next turn
		err = d.call(ctx, "thread/goal/set", threadParams{Thread: thread, Status: "paused"}, nil)
	}
	if err != nil && !isRefusal(err) {
		return err
	}
	turn, err := d.lastTurn(ctx, thread)
	if err == nil || isRefusal(err) {
		err = d.call(ctx, "turn/interrupt", turnParams{Thread: thread, Turn: turn.ID}, nil)
	}
	if isRefusal(err) {
		return nil
	}
	return err
}

type turnInfo struct {
	ID    string
	Error turnError
}

// lastTurn is empty for a side conversation, which lists none.
func (d *daemonClient) lastTurn(ctx context.Context, thread string) (turnInfo, error) {
	var turns struct{ Data []turnInfo }
	err := d.call(ctx, "thread/turns/list", threadParams{Thread: thread, Limit: 1, ItemsView: "notLoaded"}, &turns)
	if len(turns.Data) == 0 {
		return turnInfo{}, err
	}
	return turns.Data[0], err
}

type turnParams struct {
	Thread string `json:"threadId"`
	Turn   string `json:"turnId"`
}

// dropBells leaves the person's own prompts in the queue.
func (d *daemonClient) dropBells(ctx context.Context, thread string) error {
	return d.callOnBells(ctx, "thread/queue/delete", thread)
}

// callOnBells calls a method on each bell in a thread's queue. It passes over a
// refusal, as for a bell that has just left the queue, or a thread that can have none.
func (d *daemonClient) callOnBells(ctx context.Context, method, thread string) error {
	var queue struct {
		Data []struct {
			ID    string
			Input []struct{ Text string }
		}
	}
	err := d.call(ctx, "thread/queue/list", threadParams{Thread: thread, Limit: 100}, &queue)
	for _, queued := range queue.Data {
		if err == nil && len(queued.Input) == 1 && mesh.IsBell(queued.Input[0].Text) {
			err = d.call(ctx, method, threadParams{Thread: thread, Queued: queued.ID}, nil)
		}
	}
	if isRefusal(err) {
		return nil
	}
	return err
}

func shownSessions(ctx context.Context) (sessions []host.DaemonSession, err error) {
	for _, dir := range daemonHomes() {
		err := withDaemon(ctx, dir, func(daemon *daemonClient) error {
			found, err := daemon.sessions(ctx, dir)
			sessions = append(sessions, found...)
			return err
		})
		if err != nil && !errors.Is(err, errNoDaemon) {
			return sessions, err
		}
	}
	return sessions, nil
}

// sessions counts a thread as shown while its terminal lives, in whose Command Center it may work on.
func (d *daemonClient) sessions(ctx context.Context, dir string) (sessions []host.DaemonSession, err error) {
	threads, err := d.loadedThreads(ctx)
	if err != nil {
		return nil, err
	}
	for _, thread := range threads {
		terminal, err := d.terminal(ctx, thread.ID)
		if err != nil {
			return sessions, err
		}
		if terminal == "" {
			continue
		}
		sessions = append(sessions, host.DaemonSession{
			ID:      thread.ID,
			IsShown: func() bool { return !terminal.isClosed() },
			EndTurn: func(ctx context.Context) error {
				err := withDaemon(ctx, dir, func(daemon *daemonClient) error { return daemon.endWork(ctx, thread.ID) })
				if err != nil {
					return fmt.Errorf("session %s: %w", thread.ID, err)
				}
				return nil
			},
		})
	}
	return sessions, nil
}

// daemonHomes lists this process's CODEX_HOME, and those in which a server has run: the shell that stops a session may have another.
func daemonHomes() []string {
	dirs := rememberedDirs()
	if !slices.Contains(dirs, configDir()) {
		dirs = append(dirs, configDir())
	}
	return dirs
}

func rememberedDirs() (dirs []string) {
	_ = state.OfUser().Read("codex", "homes", &dirs) // there may be none yet
	return dirs
}

func rememberDir() {
	if !slices.Contains(rememberedDirs(), configDir()) {
		_ = state.OfUser().Write("codex", "homes", daemonHomes()) // while this server lives, stop does not need it
	}
}
