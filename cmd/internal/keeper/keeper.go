// Package keeper starts and runs the process that keeps a folder's watch: `earshot keep-watch`.
//
// What it runs is always this program, by the path that this process was started with.
// The folder only says whether one is wanted. The rules are in package mesh.
package keeper

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime/debug"
	"sync"
	"time"

	"earshot/cmd/internal/alert"
	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/process"
	"earshot/cmd/internal/state"
	"earshot/internal/clock"
	"earshot/mesh"
)

const (
	// Command is the hidden earshot command that must call [Keeper.Keep] or, with DetachFlag, [Keeper.StartChild].
	Command    = "keep-watch"
	DetachFlag = "detach"

	tendEvery = 5 * time.Second
)

// A Keeper is one process's means to have the watch kept.
type Keeper struct {
	// Dir is the folder's absolute path.
	Dir string
	// InContainer makes its keepers give way to the host's.
	InContainer bool
	Report      func(error)

	// starting is read-locked while a process is being started.
	starting sync.RWMutex
}

// Starter is for [mesh.Options].
func (k *Keeper) Starter() *mesh.WatchStarter {
	return &mesh.WatchStarter{Start: k.start, Rank: k.rank}
}

// rank prefers the host, and then a process that can reach the person.
func (k *Keeper) rank(toBeat int) (rank int) {
	const onHost = 2
	if toBeat > onHost {
		return toBeat
	}
	if alert.Current() != alert.Off {
		rank++
	}
	if !k.InContainer && rank+onHost > toBeat && hasPrivateState() {
		rank += onHost
	}
	return rank
}

// hasPrivateState is false in a sandbox, whose keeper might not reach the person.
var hasPrivateState = sync.OnceValue(func() bool { return state.OfUser().Writable() == nil })

// start goes through a process that ends at once. So the keeper is nobody's child, and outlives a CLI that is killed with all its descendants.
func (k *Keeper) start() {
	flags := []string{"--" + DetachFlag}
	if os.Getpid() == 1 {
		flags = nil // a container's first process would get the orphan, and never reap it
	}
	k.starting.RLock()
	go func() {
		cmd, err := k.spawn(flags...)
		k.starting.RUnlock()
		if err == nil {
			err = cmd.Wait()
		}
		if err != nil {
			k.Report(fmt.Errorf("starting the watch: %w", err))
		}
	}()
}

// StartChild starts the process that calls [Keeper.Keep].
func (k *Keeper) StartChild() error {
	process.WithholdFiles()
	_, err := k.spawn()
	return err
}

func (k *Keeper) spawn(flags ...string) (*exec.Cmd, error) {
	self, err := ownPath()
	if err != nil {
		return nil, err
	}
	cmd := process.Command(context.Background(), self, append([]string{Command}, flags...)...)
	cmd.Env = append(cli.AnonymousEnviron(), "EARSHOT_DIR="+k.Dir)
	for variable, value := range state.ReadSettings().Variables() { // with full paths, since it runs in another folder
		cmd.Env = append(cmd.Env, variable+"="+value)
	}
	if home, _ := os.UserHomeDir(); cli.IsDir(home) {
		cmd.Dir = home // so that it keeps no project's folder in use
	}
	return cmd, cmd.Start()
}

// ownPath is found once, since a relative one means nothing after a change of folder.
var ownPath = sync.OnceValues(process.OwnPath)

// Flush waits until each start has its process.
func (k *Keeper) Flush() {
	k.starting.Lock()
	defer k.starting.Unlock()
}

// Tend has the watch taken up whenever it has no keeper: every few seconds, and once more at stop, so that no command waits for it.
func Tend(m *mesh.Mesh) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		for pause := time.Second; clock.Sleep(ctx, pause); pause = tendEvery {
			tend(m)
		}
	}()
	return func() {
		cancel()
		tend(m)
	}
}

func tend(m *mesh.Mesh) {
	if m.HasAlerts() && alert.Current() != alert.Off { // a container may have left them
		m.WantWatch()
	} else {
		m.TendWatch()
	}
}

// Keep keeps the watch. If the program is replaced it hands over to the new one, and if it is removed it ends.
func (k *Keeper) Keep(ctx context.Context, m *mesh.Mesh, chores ...mesh.Chore) error {
	debug.SetGCPercent(25) // the usual heap would be most of this process's memory
	self, err := ownPath()
	if err != nil {
		return err
	}
	started, err := os.Stat(self)
	if err != nil {
		return err
	}
	ctx, end := context.WithCancel(ctx)
	defer end()
	isReplaced := false
	checkProgram := func(bool) bool {
		now, err := os.Stat(self)
		isReplaced = err == nil && (!os.SameFile(started, now) || !now.ModTime().Equal(started.ModTime()))
		if isReplaced || err != nil {
			end()
		}
		return false
	}
	if err := m.KeepWatch(ctx, append(chores, checkProgram)...); err != nil || !isReplaced {
		return err
	}
	m.TendWatch()
	return nil
}
