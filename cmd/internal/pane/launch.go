package pane

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"earshot/cmd/internal/clock"
	"earshot/cmd/internal/render"
	"earshot/logs/confined"
	"earshot/tmuxctl"
)

// LaunchCommand is the hidden earshot command that must call [Launch] with its argument.
const LaunchCommand = "launch"

// launchFiles matches the pipes in the private state, and the files that earlier versions put in earshot's folder.
const launchFiles = "launch-*"

// A launch carries a command into a new tmux window. It travels through a named pipe,
// because the environment holds keys: given to tmux, they would show on a command
// line and stay in its server, and a file would outlast a kill.
type launch struct {
	Path, Dir string
	Args, Env []string
}

// terminalVariables describe the terminal that a program runs in, so they are the window's, not the caller's.
var terminalVariables = []string{"TMUX", "TMUX_PANE", "TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "COLUMNS", "LINES"}

// Run starts cmd in a tmux window named after the agent, and returns once that has taken it over.
func (m *Manager) Run(ctx context.Context, name string, cmd *exec.Cmd) error {
	if err := m.CheckCanRun(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, checkLimit)
	defer cancel()
	paths, err := m.paths(ctx)
	if err != nil {
		return withRemedy(err)
	}
	file, err := m.newLaunchPipe()
	if err != nil {
		return fmt.Errorf("run needs earshot's private state: %w", err)
	}
	defer file.Close()
	defer os.Remove(file.Name())
	go func() {
		// This waits for the reader if the pipe is full. A failure shows as a window that does not start.
		_ = json.NewEncoder(file).Encode(launch{Path: cmd.Path, Dir: cmd.Dir, Args: cmd.Args, Env: cmd.Environ()})
	}()

	// The panes come first, so that a new session opens on them.
	if err := m.ensure(ctx, []string{name}); err != nil {
		return withRemedy(err)
	}
	window := tmuxctl.Pane{Key: paths.windowKey(name), Title: name, Command: []string{paths.earshot, LaunchCommand, file.Name()}}
	err = m.session.Start(ctx, window)
	if errors.Is(err, tmuxctl.ErrRunning) {
		return fmt.Errorf("%s has a window and %w: see it with `earshot attach`, or choose another name", name, err)
	}
	if err != nil {
		return withRemedy(err)
	}
	if !awaitRemoval(ctx, file.Name()) {
		return fmt.Errorf("the window for %s did not start: `earshot attach` shows why", name)
	}
	return nil
}

func (m *Manager) newLaunchPipe() (*os.File, error) {
	removeLeftLaunches(confined.Root(m.settings.Dir))
	dir, err := m.private().Dir()
	if err != nil {
		return nil, err
	}
	removeLeftLaunches(confined.Root(dir))
	return createPipe(filepath.Join(dir, strings.Replace(launchFiles, "*", rand.Text(), 1)))
}

// removeLeftLaunches removes what a Run that was killed has left in a folder.
func removeLeftLaunches(dir confined.Path) {
	files, _ := dir.List() // the next Run tries again
	for _, file := range files {
		if isLaunch, _ := filepath.Match(launchFiles, file.Name()); !isLaunch {
			continue
		}
		if info, err := file.Info(); err == nil && time.Since(info.ModTime()) > checkLimit {
			_ = dir.Join(file.Name()).Remove()
		}
	}
}

// CheckCanRun returns why the settings or the system rule out [Manager.Run], if they do.
func (m *Manager) CheckCanRun() error {
	switch {
	case m.settings.Off:
		return errors.New("run and stop need tmux: unset EARSHOT_TMUX and take `tmux` out of the settings file, or start the command yourself with EARSHOT_NAME set")
	case tmuxctl.InWSL || m.settings.OnHost:
		return errors.New("run and stop need tmux on this system itself: start the command yourself, with EARSHOT_NAME set")
	}
	return nil
}

// awaitRemoval reports whether the file went before ctx ended.
func awaitRemoval(ctx context.Context, path string) bool {
	for {
		if _, err := os.Stat(path); err != nil {
			return true
		}
		if ctx.Err() != nil {
			return false
		}
		clock.Sleep(ctx, 10*time.Millisecond)
	}
}

// Launch removes the pipe that [Manager.Run] writes to, runs the command in it, and
// returns its exit status. It stays to say that the command failed, since tmux's
// own notice is sometimes lost, and otherwise pushes a one-line error out of sight.
// SIGTERM has it end the command and close the window.
func Launch(file string) (status int, err error) {
	stopping, release := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer release()
	cmd, err := takeLaunch(file)
	if err != nil {
		return 0, err
	}
	fmt.Println() // tmux 3.2 always adds a line when the pane dies, which scrolls the first row away
	status, err = runInForeground(stopping, cmd)
	if err != nil {
		keepOwnPane()
		return 0, fmt.Errorf("starting %s: %w", cmd.Path, err)
	}
	if status == 0 || stopping.Err() != nil {
		closeOwnPane()
		return 0, nil
	}
	keepOwnPane()
	// The command may have left the terminal raw, hence the carriage return.
	fmt.Printf("\r\n[earshot] This window is dead: %s ended with status %d. `earshot run` starts it again.", render.Line(cmd.Args[0]), status)
	return status, nil
}

// takeLaunch reads and removes the pipe, and returns its command, set up for this terminal.
func takeLaunch(file string) (*exec.Cmd, error) {
	var l launch
	pipe, err := openPipe(file)
	if err == nil {
		defer pipe.Close()
		err = json.NewDecoder(pipe).Decode(&l)
	}
	if err != nil || l.Path == "" || len(l.Args) == 0 {
		return nil, fmt.Errorf("%s holds no command, or was used already: start one with `earshot run`", file)
	}
	if err := os.Remove(file); err != nil {
		return nil, err
	}
	for _, key := range terminalVariables {
		l.Env = slices.DeleteFunc(l.Env, func(pair string) bool { return strings.HasPrefix(pair, key+"=") })
		if value, set := os.LookupEnv(key); set {
			l.Env = append(l.Env, key+"="+value)
		}
	}
	return &exec.Cmd{Path: l.Path, Args: l.Args, Env: l.Env, Dir: l.Dir, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}, nil
}
