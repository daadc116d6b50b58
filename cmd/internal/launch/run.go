// Package launch starts agent CLIs in tmux windows of their own and ends them, for
// `earshot run` and `earshot stop`. It also remembers what each name was last run with.
package launch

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

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/pane"
	"earshot/cmd/internal/refusal"
	"earshot/cmd/internal/render"
	"earshot/cmd/internal/state"
	"earshot/internal/clock"
	"earshot/logs/confined"
	"earshot/tmuxctl"
)

// A Launcher opens its windows in the session of Panes, whose Settings it has too.
type Launcher struct {
	Panes    *pane.Manager
	Settings pane.Settings
}

// TakeOverCommand is the hidden earshot command that must call [TakeOver] with its argument.
const TakeOverCommand = "launch"

// launchFiles matches the pipes in the private state, and the files that earlier versions put in earshot's folder.
const launchFiles = "launch-*"

// A launch carries a command into a new tmux window. It travels through a named pipe,
// because the environment holds keys: given to tmux, they would show on a command
// line and stay in its server, and a file would outlast a kill.
type launch struct {
	Path, Dir string
	Args, Env []string
	Window    Window
}

// terminalVariables describe the terminal that a program runs in, so they are the window's, not the caller's.
var terminalVariables = []string{"TMUX", "TMUX_PANE", "TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "COLUMNS", "LINES"}

// Run starts cmd in a tmux window named after the agent, and returns once that has taken it over. Call [Launcher.Check] first.
func (l Launcher) Run(ctx context.Context, window Window, cmd *exec.Cmd) error {
	name := window.Name
	ctx, cancel := context.WithTimeout(ctx, tmuxctl.CheckLimit)
	defer cancel()
	file, err := l.newLaunchPipe()
	if err != nil {
		return fmt.Errorf("run needs earshot's private state: %w", err)
	}
	defer file.Close()
	defer os.Remove(file.Name())
	go func() {
		// This waits for the reader if the pipe is full. A failure shows as a window that does not start.
		_ = json.NewEncoder(file).Encode(launch{Path: cmd.Path, Dir: cmd.Dir, Args: cmd.Args, Env: cmd.Environ(), Window: window})
	}()

	err = l.Panes.Use(ctx, func(ctx context.Context, tmux *pane.Tmux) error {
		// The panes come first, so that a new session opens on them.
		if err := l.Panes.Ensure(ctx, []string{name}); err != nil {
			return err
		}
		return tmux.Start(ctx, tmuxctl.Pane{Key: tmux.WindowKey(name), Title: name, Command: []string{tmux.Earshot, TakeOverCommand, file.Name()}})
	})
	if errors.Is(err, tmuxctl.ErrRunning) {
		return refusal.Errorf("%s has a window and %v: see it with `earshot attach`, or choose another name", name, tmuxctl.ErrRunning)
	}
	for err == nil && cli.IsFile(file.Name()) { // which TakeOver removes
		if !clock.Sleep(ctx, 10*time.Millisecond) {
			return fmt.Errorf("the window for %s did not start: `earshot attach` shows why", name)
		}
	}
	return err
}

func (l Launcher) newLaunchPipe() (*os.File, error) {
	removeLeftLaunches(confined.Root(l.Settings.Dir))
	dir, err := l.private().Dir()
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
		if info, err := file.Info(); err == nil && time.Since(info.ModTime()) > tmuxctl.CheckLimit {
			_ = dir.Join(file.Name()).Remove()
		}
	}
}

// Check returns why the settings or the system rule out [Launcher.Run], if they do.
func (l Launcher) Check() error {
	switch {
	case l.Settings.Off:
		return errors.New("run and stop need tmux: unset EARSHOT_TMUX and take `tmux` out of the settings file, or start the command yourself with EARSHOT_NAME set")
	case tmuxctl.InWSL || l.Settings.OnHost:
		return errors.New("run and stop need tmux on this system itself: start the command yourself, with EARSHOT_NAME set")
	}
	return nil
}

// TakeOver removes the pipe that [Launcher.Run] writes to, runs the command in it, and
// returns its exit status. It stays to say that the command failed, since tmux's
// own notice is sometimes lost, and otherwise pushes a one-line error out of sight.
// SIGTERM has it end the command and close the window. Closing the window
// ends the command too, since nobody could see or stop it after that.
func TakeOver(file string) (status int, err error) {
	closed, release := signal.NotifyContext(context.Background(), syscall.SIGHUP)
	defer release()
	stopping, release := signal.NotifyContext(closed, syscall.SIGTERM)
	defer release()
	cmd, err := takeLaunch(file)
	if err != nil {
		return 0, err
	}
	fmt.Println() // tmux 3.2 always adds a line when the pane dies, which scrolls the first row away
	status, err = runInForeground(stopping, cmd)
	if closed.Err() != nil {
		return status, err // the pane's id may be another program's by now
	}
	if err != nil {
		tmuxctl.KeepOwnPane()
		return 0, fmt.Errorf("starting %s: %w", cmd.Path, err)
	}
	if status == 0 || stopping.Err() != nil {
		tmuxctl.CloseOwnPane()
		return 0, nil
	}
	tmuxctl.KeepOwnPane()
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
	if err := errors.Join(l.Window.open(state.At(filepath.Dir(file))), os.Remove(file)); err != nil {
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
