// Package process runs other programs, away from the terminal and so that their whole
// process tree can be ended, and looks at processes that already run.
package process

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"earshot/internal/lazy"
)

// Command prepares a program whose whole process tree ends with ctx.
func Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Cancel = func() error { return killTree(cmd.Process) }
	cmd.WaitDelay = time.Second // a child that it leaves behind may hold its output open
	isolate(cmd)
	return cmd
}

// OwnPath returns earshot's absolute path. It keeps a link such as Homebrew's,
// which outlasts the version behind it: an upgrade deletes the running binary.
func OwnPath() (string, error) {
	if path, err := exec.LookPath(os.Args[0]); err == nil {
		return filepath.Abs(path)
	}
	return os.Executable()
}

// Output runs cmd. If that fails, the error ends with the program's last words.
func Output(cmd *exec.Cmd) (string, error) { return output(cmd, (*exec.Cmd).Run) }

// GuardedOutput is [Output] for a [Command] that may run for long, and so must also end if this process is killed.
func GuardedOutput(cmd *exec.Cmd) (string, error) { return output(cmd, runGuarded) }

func output(cmd *exec.Cmd, run func(*exec.Cmd) error) (string, error) {
	var stdout, stderr tailBuffer
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	err := run(cmd)
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		if stdout.overflowed {
			return "", fmt.Errorf("it printed more than %d MiB", maxOutput>>20)
		}
		return string(stdout.data), nil
	}
	words := bytes.TrimSpace(stderr.data)
	if len(words) == 0 {
		words = bytes.TrimSpace(stdout.data)
	}
	if len(words) > 0 {
		err = fmt.Errorf("%w: %s", err, LastWords(string(words)))
	}
	return string(stdout.data), err
}

const maxOutput = 16 << 20

// A tailBuffer forgets what came first, so that a runaway program cannot fill the memory.
type tailBuffer struct {
	data       []byte
	overflowed bool
}

func (b *tailBuffer) Write(p []byte) (int, error) {
	if len(b.data)+len(p) > maxOutput {
		b.data = b.data[:0]
		b.overflowed = true
	}
	b.data = append(b.data, p...)
	return len(p), nil
}

// unprintable matches a terminal's escape sequences and control characters.
var unprintable = lazy.Regexp(`\x1b\[[0-9;?]*[A-Za-z]|[^\PC\n\t]`)

// LastWords makes the end of a program's output fit to stand in an error.
func LastWords(text string) string {
	const limit = 800
	text = unprintable().ReplaceAllString(text[max(0, len(text)-4*limit):], "")
	if len(text) > limit {
		text = "…" + text[len(text)-limit:]
	}
	return strings.ToValidUTF8(strings.TrimSpace(text), "")
}

// VariableIn returns a variable's value from a list of KEY=VALUE, or "".
func VariableIn(env []string, name string) string {
	for _, pair := range env {
		if value, found := strings.CutPrefix(pair, name+"="); found {
			return value
		}
	}
	return ""
}
