package tmuxctl

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// ErrNotInstalled is returned when there is no tmux on the PATH.
var ErrNotInstalled = errors.New("tmux is not installed")

// A refusal is what tmux said when it failed.
type refusal string

func (r refusal) Error() string { return "tmux: " + string(r) }

// run sends a script to a server, which may be hung or may have to be started.
// It returns the output even with a refusal, since tmux reports a failing hook of
// the user's as a failure of the command that the hook followed.
func (s Session) run(ctx context.Context, script ...command) (string, error) {
	return output(ctx, s.process(ctx, arguments(script)))
}

func output(ctx context.Context, cmd *exec.Cmd) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	cmd.SysProcAttr = windowless
	cmd.WaitDelay = 100 * time.Millisecond // a hung server keeps a killed client's output open
	err := cmd.Run()
	complaint := stderr.String()
	if InWSL {
		complaint = complaintInWSL(stdout.String(), complaint, err != nil)
	}
	switch {
	case err == nil && complaint == "", errors.Is(err, exec.ErrWaitDelay):
		return stdout.String(), nil
	case errors.Is(err, ErrNoWSL):
		return "", err
	case errors.Is(err, exec.ErrNotFound), InWSL && cmd.ProcessState.ExitCode() == 127:
		return "", ErrNotInstalled
	case ctx.Err() != nil:
		return "", unanswered(ctx)
	default: // tmux exits with 0 when it cannot create its socket, and only says so
		return stdout.String(), refusal(cmp.Or(strings.TrimSpace(complaint), fmt.Sprint(err)))
	}
}

func unanswered(ctx context.Context) error { return fmt.Errorf("tmux does not answer: %w", ctx.Err()) }

// process prepares a tmux client. A server that it starts outlives the caller
// and passes its environment to every later pane, the user's own included, so it
// gets nothing that is the caller's alone.
func (s Session) process(ctx context.Context, args []string) *exec.Cmd {
	if InWSL { // through env, whose exit code tells a missing tmux from a failing one
		return s.wslProcess(ctx, slices.Concat([]string{"env", "tmux"}, s.serverFlags(), args)...)
	}
	withholdInheritedFiles()
	cmd := exec.CommandContext(ctx, "tmux", append(s.serverFlags(), args...)...)
	cmd.Dir = "/"
	cmd.Env = slices.DeleteFunc(os.Environ(), func(pair string) bool {
		key, _, _ := strings.Cut(pair, "=")
		return !slices.Contains(sharedVariables, key) && !strings.HasPrefix(key, "LC_") && !strings.HasPrefix(key, "XDG_")
	})
	return cmd
}

var sharedVariables = []string{
	"COLORTERM", "DISPLAY", "HOME", "LANG", "LOCALE_ARCHIVE", "LOGNAME", "PATH", "SHELL", "TERM",
	"TERMINFO", "TERMINFO_DIRS", "TMPDIR", "TMUX_TMPDIR", "TZ", "USER", "WAYLAND_DISPLAY",
}

// serverFlags select the server whatever $TMUX says, and UTF-8 whatever the locale.
func (s Session) serverFlags() []string {
	flags := []string{"-u"}
	if s.NoStart {
		flags = append(flags, "-N")
	}
	if s.Socket == "" {
		return append(flags, "-L", "default")
	}
	return append(flags, "-S", s.Socket)
}
