// Package ask gets an answer from a read-only run of an agent CLI: a fresh one, a kept
// conversation, or a fork of an agent's session. A [CLI] plans its own run, and this package carries that out.
package ask

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/process"
	"earshot/cmd/internal/refusal"
	"earshot/internal/lazy"
	"earshot/mesh"
)

// DefaultWait is how long a one-shot run may take unless the Question says otherwise.
const DefaultWait = 240 * time.Second

// Deleting a session that nobody wants kept may take tidyWait, but end no later than tidyOvertime past the run's wait.
const (
	tidyWait     = time.Minute
	tidyOvertime = 5 * time.Second
)

// ErrTimeout is returned, wrapped, when a run was ended because its time was up.
var ErrTimeout = errors.New("gave no answer in time")

// A Question is put to a run of a CLI. Only CLI and Prompt are required.
type Question struct {
	CLI    string
	Prompt string
	Cwd    string
	Model  string
	Wait   time.Duration
	// MayWrite accepts a CLI that cannot be kept from writing. Any other stays read-only.
	MayWrite bool
	// Env has variables, as KEY=VALUE, that override this process's, both to find the program and for its run.
	Env []string
}

// A Turn is what one run is to do. It has a session only in a CLI that resumes, or forks.
type Turn struct {
	Prompt string
	// Cwd is the absolute path of the folder that it runs in.
	Cwd string
	// RunCLI runs the CLI beforehand, to learn something from it.
	RunCLI func(Run) (stdout string, err error)
	// Scratch is a folder that lasts as long as the run.
	Scratch string
	// Session is the CLI's id of the session to continue or, with Fork, to copy. It is empty for a fresh run.
	Session string
	Fork    bool
	// Keep says that the run's session must be saved, and its id be known.
	Keep bool
}

// A Run is how a CLI is started to answer one prompt.
type Run struct {
	Args  []string
	Env   []string // added to the asker's
	Stdin string
	// Dir, if set, is where the program starts, in place of the turn's folder.
	Dir string
	// Modelless marks a subcommand that takes no --model.
	Modelless bool
	// Writes says why, with this user's settings, it cannot be kept from writing. Such a run takes [Question.MayWrite].
	Writes string
	// Parse reads the CLI's output. Nil takes all of it for the answer.
	Parse func(stdout string) Output
	// Session is the id of the run's session, if that is chosen for it. Otherwise Parse finds it.
	Session string
	// DeleteSession, if set, deletes the session that the run left, unless that is to be kept. It may run the CLI again.
	DeleteSession func(id string, runCLI func(args ...string))
}

// An Output is what a run printed: an answer or the CLI's complaint, and perhaps the id of its session.
type Output struct{ Answer, Complaint, Session string }

// These keep a model and a session from being read as a flag.
var (
	modelName = lazy.Regexp(`^\w[\w.:/@+\[\]-]*$`)
	SessionID = lazy.Regexp(`^\w[\w.-]*$`)
)

// A runner is a question that has been checked.
type runner struct {
	Question
	cli     *CLI
	program string
	all     CLIs
}

func (all CLIs) prepare(q Question) (runner, error) {
	q.Model = strings.TrimSpace(q.Model)
	c := all.lookup(q.CLI)
	switch {
	case c == nil || c.OneShot == nil:
		return runner{}, refusal.Errorf("%.40q is no CLI that earshot can start; choose one of %s", q.CLI, strings.Join(all.Askable(), ", "))
	case c.Writes != "" && !q.MayWrite:
		return runner{}, all.errCanWrite(c, c.Writes)
	case strings.TrimSpace(q.Prompt) == "":
		return runner{}, refusal.Errorf("the prompt is empty; say what to ask")
	case len(q.Prompt) > mesh.MaxText:
		return runner{}, refusal.Errorf("the prompt is over %d MiB; put the material in a file and name its path", mesh.MaxText>>20)
	case !utf8.ValidString(q.Prompt):
		return runner{}, refusal.Errorf("the prompt is not UTF-8 text; convert it, or name a file's path instead")
	case q.Model != "" && !modelName().MatchString(q.Model):
		return runner{}, refusal.Errorf("%.80q is not a model's name; leave it out for the CLI's default", q.Model)
	case q.Wait < 0:
		return runner{}, refusal.Errorf("wait is negative; give the seconds that the run may take")
	case !cli.IsDir(cmp.Or(q.Cwd, ".")):
		return runner{}, refusal.Errorf("cwd %.200q is not a folder; name one that exists", q.Cwd)
	}
	program, err := c.ProgramOr(process.VariableIn(q.Env, c.ProgramKey.Variable()))
	if err != nil {
		return runner{}, err
	}
	program, err = filepath.Abs(program) // it runs in Cwd
	return runner{Question: q, cli: c, program: program, all: all}, err
}

func (all CLIs) errCanWrite(c *CLI, why string) error {
	others := slices.DeleteFunc(all.ReadOnly(), func(name string) bool { return name == c.Name })
	return refusal.Errorf("a run of %s can change files and run commands, since %s. Choose one of %s; or the person can accept that, with --may-write on the command line",
		c.Title, why, strings.Join(others, ", "))
}

// Ask runs a CLI once and returns its answer. The run is read-only, [Question.MayWrite]
// aside, and has neither earshot's tools nor the asker's identity. When ctx
// ends or the wait is over, so does every process that the run started.
func (all CLIs) Ask(ctx context.Context, q Question) (string, error) {
	r, err := all.prepare(q)
	if err != nil {
		return "", err
	}
	out, err := r.take(ctx, Turn{Prompt: q.Prompt})
	return out.Answer, err
}

// take has the CLI take one turn.
func (r runner) take(ctx context.Context, t Turn) (Output, error) {
	title := r.cli.Title
	var err error
	wait := cmp.Or(r.Wait, DefaultWait)
	t.Scratch, err = newScratch(wait + tidyWait)
	if err != nil {
		return Output{}, err
	}
	defer os.RemoveAll(t.Scratch)

	tidying, cancel := context.WithTimeout(context.WithoutCancel(ctx), wait+tidyOvertime) // a cancelled run leaves a session too
	defer cancel()
	limited, cancel := context.WithTimeoutCause(ctx, wait,
		fmt.Errorf("%s %w and was stopped after %v; allow a longer wait, or ask for less", title, ErrTimeout, wait))
	defer cancel()
	planned, err := r.plan(limited, t)
	if err != nil {
		return Output{}, cmp.Or(context.Cause(limited), err)
	}
	stdout, exit := r.run(limited, planned)
	stopped := context.Cause(limited)
	out := planned.Read(stdout)
	if !t.Keep && out.Session != t.Session {
		r.deleteSession(tidying, planned, out.Session)
	}
	if exit != nil && stopped != nil {
		return Output{}, stopped
	}
	if err := out.Failure(exit); err != nil {
		return Output{}, fmt.Errorf("%s failed: %w\n%s", title, err, r.remedy(t))
	}
	if len(out.Answer) > mesh.MaxText {
		return Output{}, fmt.Errorf("the answer of %s is over %d MiB, more than a message holds; ask for less", title, mesh.MaxText>>20)
	}
	return out, nil
}

// plan works out how the CLI is started for a turn.
func (r runner) plan(ctx context.Context, t Turn) (planned Run, err error) {
	t.Prompt = asPlainText(t.Prompt)
	t.RunCLI = func(first Run) (string, error) { return r.run(ctx, first) }
	t.Cwd, err = filepath.Abs(r.Cwd)
	if err != nil {
		return Run{}, err
	}
	t.Cwd, err = filepath.EvalSymlinks(t.Cwd) // a CLI looks for settings above the real folder
	if err != nil {
		return Run{}, err
	}
	planned, err = r.cli.OneShot(t)
	if err != nil {
		return Run{}, fmt.Errorf("%s cannot be asked: %w", r.cli.Title, err)
	}
	if planned.Writes != "" && !r.MayWrite {
		return Run{}, r.all.errCanWrite(r.cli, planned.Writes)
	}
	return planned, nil
}

// asPlainText keeps a leading slash from being one of the CLI's commands. Those go round its guards: Qwen Code's /init writes a file.
func asPlainText(prompt string) string {
	if strings.HasPrefix(strings.TrimLeftFunc(prompt, isTrimmedByCLIs), "/") {
		return "Prompt: " + prompt
	}
	return prompt
}

func isTrimmedByCLIs(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' }

func (r runner) remedy(t Turn) string {
	remedy := "Run `" + r.cli.Name + "` in a terminal to see that it works and is signed in"
	if t.Session != "" {
		remedy += ". It must also still have the session " + t.Session + ", which it saves at the first prompt"
	}
	return remedy
}

// run runs the CLI's program in the question's folder.
func (r runner) run(ctx context.Context, planned Run) (stdout string, err error) {
	args := planned.Args
	if r.Model != "" && !planned.Modelless {
		args = append(args, "--model", r.Model)
	}
	cmd := cli.Command(ctx, r.program, args...)
	cmd.Stdin = strings.NewReader(planned.Stdin)
	cmd.Env = slices.Concat(cmd.Env, r.Env, planned.Env)
	if dir := cmp.Or(planned.Dir, r.Cwd); dir != "" {
		cmd.Dir, _ = filepath.Abs(dir)
		cmd.Env = append(cmd.Env, "PWD="+cmd.Dir) // some CLIs believe this, not their working directory
	}
	return process.GuardedOutput(cmd)
}

// deleteSession keeps a fork from being the "last session" that the person's next start of the CLI continues.
func (r runner) deleteSession(ctx context.Context, planned Run, id string) {
	if planned.DeleteSession == nil || !SessionID().MatchString(id) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, tidyWait)
	defer cancel()
	planned.DeleteSession(id, func(args ...string) {
		_, _ = r.run(ctx, Run{Args: args, Env: planned.Env, Modelless: true}) // the answer is good without it
	})
}

// Read turns what the run printed into an Output whose answer can be sent as mail.
func (r Run) Read(stdout string) Output {
	out := Output{Answer: stdout}
	if r.Parse != nil {
		out = r.Parse(stdout)
	}
	out.Session = cmp.Or(r.Session, out.Session)
	out.Answer = strings.ToValidUTF8(strings.TrimSpace(out.Answer), "\uFFFD")
	return out
}

// Failure says why a finished run gave no answer. The CLI's own complaint says more than its exit status.
func (out Output) Failure(exit error) error {
	switch {
	case out.Complaint != "":
		return errors.New(process.LastWords(out.Complaint))
	case exit != nil:
		return exit
	case out.Answer == "":
		return errors.New("it ended without an answer")
	}
	return nil
}

// JSONLines decodes each line of a CLI's output that is a JSON object of the right shape.
func JSONLines[Event any](stdout string) []Event {
	var events []Event
	for line := range strings.Lines(stdout) {
		var event Event
		if json.Unmarshal([]byte(line), &event) == nil {
			events = append(events, event)
		}
	}
	return events
}
