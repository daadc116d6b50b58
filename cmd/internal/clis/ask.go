package clis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"earshot/cmd/internal/clis/internal/process"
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

// A run is how a CLI is started to answer one prompt.
type run struct {
	args  []string
	env   []string // added to the asker's
	stdin string
	// parse finds the answer, or the CLI's complaint, in its output. Nil takes the output as it is.
	parse func(stdout string) (answer, complaint string)
}

// modelName keeps a model from being read as a flag.
var modelName = regexp.MustCompile(`^\w[\w.:/@+\[\]-]*$`)

// prepare checks q, and returns its CLI and that CLI's program.
func (q Question) prepare() (*cli, string, error) {
	c := lookup(q.CLI)
	switch {
	case c == nil || c.oneShot == nil:
		return nil, "", refusal.Errorf("%.40q is no CLI that earshot can start; choose one of %s", q.CLI, strings.Join(Askable(), ", "))
	case strings.TrimSpace(q.Prompt) == "":
		return nil, "", refusal.Errorf("the prompt is empty; say what to ask")
	case len(q.Prompt) > mesh.MaxText:
		return nil, "", refusal.Errorf("the prompt is over %d MiB; put the material in a file and name its path", mesh.MaxText>>20)
	case !utf8.ValidString(q.Prompt):
		return nil, "", refusal.Errorf("the prompt is not UTF-8 text; convert it, or name a file's path instead")
	case q.Model != "" && !modelName.MatchString(q.Model):
		return nil, "", refusal.Errorf("%.80q is not a model's name; leave it out for the CLI's default", q.Model)
	case q.Wait < 0:
		return nil, "", refusal.Errorf("wait is negative; give the seconds that the run may take")
	case !isDir(cmp.Or(q.Cwd, ".")):
		return nil, "", refusal.Errorf("cwd %.200q is not a folder; name one that exists", q.Cwd)
	}
	program, err := c.programWith(q.Env)
	if err != nil {
		return nil, "", err
	}
	program, err = filepath.Abs(program) // it runs in Cwd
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
	scratch, err := os.MkdirTemp("", "earshot-ask")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	r, err := c.oneShot(q.Prompt, scratch)
	if err != nil {
		return "", fmt.Errorf("%s cannot be asked: %w", c.title, err)
	}

	wait := cmp.Or(q.Wait, DefaultWait)
	ctx, cancel := context.WithTimeoutCause(ctx, wait,
		fmt.Errorf("%s %w and was stopped after %v; allow a longer wait, or ask for less", c.title, ErrTimeout, wait))
	defer cancel()
	stdout, err := process.Output(r.command(ctx, program, q))
	if err != nil && ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	answer, err := r.answer(stdout, err)
	if err != nil {
		return "", fmt.Errorf("%s failed: %w\nRun `%s` in a terminal to see that it works and is signed in", c.title, err, c.name)
	}
	if len(answer) > mesh.MaxText {
		return "", fmt.Errorf("the answer of %s is over %d MiB, more than a message holds; ask for less", c.title, mesh.MaxText>>20)
	}
	return answer, nil
}

func (r run) command(ctx context.Context, program string, q Question) *exec.Cmd {
	args := r.args
	if q.Model != "" {
		args = append(args, "--model", q.Model)
	}
	cmd := command(ctx, program, args...)
	cmd.Stdin = strings.NewReader(r.stdin)
	cmd.Env = slices.Concat(cmd.Env, q.Env, r.env)
	if q.Cwd != "" {
		cmd.Dir, _ = filepath.Abs(q.Cwd)
		cmd.Env = append(cmd.Env, "PWD="+cmd.Dir) // some CLIs believe this, not their working directory
	}
	return cmd
}

// answer reads what a finished run left. The CLI's own complaint says more than its exit status.
func (r run) answer(stdout string, exit error) (string, error) {
	answer := stdout
	if r.parse != nil {
		var complaint string
		answer, complaint = r.parse(stdout)
		if complaint != "" {
			return "", errors.New(process.LastWords(complaint))
		}
	}
	if exit != nil {
		return "", exit
	}
	answer = strings.ToValidUTF8(strings.TrimSpace(answer), "\uFFFD")
	if answer == "" {
		return "", errors.New("it ended without an answer")
	}
	return answer, nil
}
