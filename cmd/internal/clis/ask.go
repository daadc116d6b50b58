package clis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"earshot/cmd/internal/refusal"
	"earshot/mesh"
)

// DefaultWait is how long a one-shot run may take unless the Question says otherwise.
const DefaultWait = 240 * time.Second

// ErrTimeout is returned, wrapped, when a run was ended because its time was up.
var ErrTimeout = errors.New("gave no answer in time")

// A Question is put to a fresh run of a CLI. Only CLI and Prompt are required.
type Question struct {
	CLI    string
	Prompt string
	Cwd    string
	Model  string
	Wait   time.Duration
	// Env has variables, as KEY=VALUE, that override this process's, both to find the program and for its run.
	Env []string
}

// A run is a one-shot invocation, which a CLI's oneShot function fills in.
type run struct {
	scratch string // a private folder that lasts as long as the run
	stdin   string // starts out as the prompt
	args    []string
	env     []string
	// answer digs the answer or the CLI's complaint out of its output. Nil takes the output as it is.
	answer func(stdout string) (answer, complaint string)
}

// prepare checks q, and returns its CLI and that CLI's program.
func (q Question) prepare() (c *cli, program string, err error) {
	switch c = lookup(q.CLI); {
	case c == nil || c.oneShot == nil:
		return nil, "", refusal.Errorf("%.40q is no CLI that earshot can start; choose one of %s", q.CLI, strings.Join(Askable(), ", "))
	case strings.TrimSpace(q.Prompt) == "":
		return nil, "", refusal.Errorf("the prompt is empty; say what to ask")
	case len(q.Prompt) > mesh.MaxText:
		return nil, "", refusal.Errorf("the prompt is over %d MiB; put the material in a file and name its path", mesh.MaxText>>20)
	case !utf8.ValidString(q.Prompt):
		return nil, "", refusal.Errorf("the prompt is not UTF-8 text; convert it, or name a file's path instead")
	case !regexp.MustCompile(`^(\w[\w.:/@+\[\]-]*)?$`).MatchString(q.Model):
		return nil, "", refusal.Errorf("%.80q is not a model's name; leave it out for the CLI's default", q.Model)
	case q.Wait < 0:
		return nil, "", refusal.Errorf("wait is negative; give the seconds that the run may take")
	}
	if info, err := os.Stat(cmp.Or(q.Cwd, ".")); err != nil || !info.IsDir() {
		return nil, "", refusal.Errorf("cwd %.200q is not a folder; name one that exists", q.Cwd)
	}
	if program, err = c.programWith(q.Env); err == nil {
		program, err = filepath.Abs(program) // it runs in Cwd
	}
	return c, program, err
}

// Ask runs a CLI once and returns its answer. The run is read-only if the CLI
// can be, and has neither earshot's tools nor the asker's identity. When ctx
// ends or the wait is over, so does every process that the run started.
func Ask(ctx context.Context, q Question) (string, error) {
	q.Model = strings.TrimSpace(q.Model)
	c, program, err := q.prepare()
	if err != nil {
		return "", err
	}
	r := run{stdin: q.Prompt}
	if r.scratch, err = os.MkdirTemp("", "earshot-ask"); err != nil {
		return "", err
	}
	defer os.RemoveAll(r.scratch)
	if err := c.oneShot(&r); err != nil {
		return "", fmt.Errorf("%s cannot be asked: %w", c.title, err)
	}
	if q.Model != "" {
		r.args = append(r.args, "--model", q.Model)
	}

	wait := cmp.Or(q.Wait, DefaultWait)
	ctx, cancel := context.WithTimeoutCause(ctx, wait,
		fmt.Errorf("%s %w and was stopped after %v; allow a longer wait, or ask for less", c.title, ErrTimeout, wait))
	defer cancel()
	cmd := command(ctx, program, r.args...)
	cmd.Stdin, cmd.Env = strings.NewReader(r.stdin), slices.Concat(cmd.Env, q.Env, r.env)
	if q.Cwd != "" {
		cmd.Dir, _ = filepath.Abs(q.Cwd)
		cmd.Env = append(cmd.Env, "PWD="+cmd.Dir) // OpenCode believes this, not its working directory
	}
	answer, err := output(cmd)
	if err != nil && ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	if r.answer != nil {
		var complaint string
		if answer, complaint = r.answer(answer); complaint != "" {
			err = errors.New(lastWords(complaint))
		}
	}
	if answer = strings.ToValidUTF8(strings.TrimSpace(answer), "\uFFFD"); err == nil && answer == "" {
		err = errors.New("it ended without an answer")
	}
	if err == nil && len(answer) > mesh.MaxText {
		return "", fmt.Errorf("the answer of %s is over %d MiB, more than a message holds; ask for less", c.title, mesh.MaxText>>20)
	}
	if err != nil {
		return "", fmt.Errorf("%s failed: %w\nRun `%s` in a terminal to see that it works and is signed in", c.title, err, c.name)
	}
	return answer, nil
}
