package pane

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"earshot/tmuxctl"
)

// LaunchCommand is the hidden earshot command that must call [Launch] with its argument.
const LaunchCommand = "launch"

// A launch carries a command into a new tmux window. It travels in a private
// file, because the environment holds keys: given to tmux, they would show on a
// command line and stay in its server.
type launch struct {
	Path, Dir string
	Args, Env []string
}

// terminalVariables describe the terminal that a program runs in, so they are the window's, not the caller's.
var terminalVariables = []string{"TMUX", "TMUX_PANE", "TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "COLUMNS", "LINES"}

// Run starts cmd in a tmux window named after the agent, and returns once that has taken it over.
func (k *Manager) Run(ctx context.Context, name string, cmd *exec.Cmd) error {
	if k.settings.Off {
		return errors.New("run needs tmux: unset EARSHOT_TMUX, or start the command yourself with EARSHOT_NAME set")
	}
	if tmuxctl.InWSL || k.settings.OnHost {
		return errors.New("run needs tmux on this system itself: start the command yourself, with EARSHOT_NAME set")
	}
	ctx, cancel := context.WithTimeout(ctx, checkLimit)
	defer cancel()
	site, err := k.site(ctx)
	if err != nil {
		return err
	}
	file, err := os.CreateTemp(k.settings.Dir, "launch-*.json")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	err = json.NewEncoder(file).Encode(launch{Path: cmd.Path, Dir: cmd.Dir, Args: cmd.Args, Env: cmd.Environ()})
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}

	// The panes come first, so that a new session opens on them.
	if err := k.ensure(ctx, []string{name}); err != nil {
		return withRemedy(err)
	}
	err = k.session.Start(ctx, tmuxctl.Pane{Key: site.key("run " + name), Title: name, Command: []string{self(), LaunchCommand, file.Name()}})
	if errors.Is(err, tmuxctl.ErrRunning) {
		return fmt.Errorf("%s has a window and %w: see it with `earshot attach`, or choose another name", name, err)
	}
	for ; err == nil; time.Sleep(10 * time.Millisecond) {
		if _, err := os.Stat(file.Name()); err != nil {
			return nil
		}
		if ctx.Err() != nil {
			return fmt.Errorf("the window for %s did not start: `earshot attach` shows why", name)
		}
	}
	return withRemedy(err)
}

// Launch removes the file that [Manager.Run] wrote, and becomes the command in it.
func Launch(file string) error {
	var l launch
	if data, err := os.ReadFile(file); err != nil || json.Unmarshal(data, &l) != nil || l.Path == "" {
		return fmt.Errorf("%s holds no command, or was used already: start one with `earshot run`", file)
	}
	if err := errors.Join(os.Remove(file), os.Chdir(l.Dir)); err != nil {
		return err
	}
	for _, key := range terminalVariables {
		l.Env = slices.DeleteFunc(l.Env, func(pair string) bool { return strings.HasPrefix(pair, key+"=") })
		if value, set := os.LookupEnv(key); set {
			l.Env = append(l.Env, key+"="+value)
		}
	}
	return fmt.Errorf("starting %s: %w", l.Path, syscall.Exec(l.Path, l.Args, l.Env))
}
