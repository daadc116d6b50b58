package clis

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"
)

func (c *cli) variable() string { return "EARSHOT_" + strings.ToUpper(c.name) + "_CMD" }

// program returns the path of the CLI: its variable's, else a located installation's, else the PATH's.
func (c *cli) program() (string, error) { return c.programWith(nil) }

// programWith is program with variables, as KEY=VALUE, that override this process's.
func (c *cli) programWith(env []string) (string, error) {
	named := os.Getenv(c.variable())
	for _, pair := range env {
		if value, found := strings.CutPrefix(pair, c.variable()+"="); found {
			named = value
		}
	}
	if named != "" {
		path, err := exec.LookPath(named)
		if err != nil {
			return "", fmt.Errorf("%s cannot be run: %w; set %s to the path of its program, without arguments", c.title, err, c.variable())
		}
		return path, nil
	}
	if c.locate != nil {
		if path := c.locate(); path != "" {
			return path, nil
		}
	}
	for _, name := range c.programs {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is not on the PATH; install it, or set %s to the path of its program", c.title, c.variable())
}

// AnonymousEnviron is this process's environment without its agent's name and
// without the means to ring its session.
func AnonymousEnviron() []string {
	return slices.DeleteFunc(os.Environ(), func(pair string) bool {
		key, _, _ := strings.Cut(pair, "=")
		return key == "EARSHOT_NAME" || find(func(c *cli) bool { return slices.Contains(c.private, key) }) != nil
	})
}

// command prepares a program whose whole process tree ends with ctx.
func command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = AnonymousEnviron()
	cmd.Cancel = func() error { return killTree(cmd.Process) }
	cmd.WaitDelay = time.Second // a child that it leaves behind may hold its output open
	isolate(cmd)
	return cmd
}

// output runs cmd. If that fails, the error ends with the program's last words.
func output(cmd *exec.Cmd) (string, error) {
	var stdout, stderr tailBuffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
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
		err = fmt.Errorf("%w: %s", err, lastWords(string(words)))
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
		b.data, b.overflowed = b.data[:0], true
	}
	b.data = append(b.data, p...)
	return len(p), nil
}

// lastWords makes the end of a program's output fit to stand in an error.
func lastWords(text string) string {
	const limit = 800
	text = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]|[^\PC\n\t]`).ReplaceAllString(text[max(0, len(text)-4*limit):], "")
	if len(text) > limit {
		text = "…" + text[len(text)-limit:]
	}
	return strings.ToValidUTF8(strings.TrimSpace(text), "")
}
