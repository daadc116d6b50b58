package clis

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"earshot/cmd/internal/process"
	"earshot/cmd/internal/refusal"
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

// A turn is what one run is to do. It has a session only in a CLI that resumes, or forks.
type turn struct {
	prompt string
	// cwd is the absolute path of the folder that it runs in.
	cwd string
	// runCLI runs the CLI beforehand, to learn something from it.
	runCLI func(run) (stdout string, err error)
	// scratch is a folder that lasts as long as the run.
	scratch string
	// session is the CLI's id of the session to continue or, with fork, to copy. It is empty for a fresh run.
	session string
	fork    bool
	// keep says that the run's session must be saved, and its id be known.
	keep bool
}

// A run is how a CLI is started to answer one prompt.
type run struct {
	args  []string
	env   []string // added to the asker's
	stdin string
	// modelless marks a subcommand that takes no --model.
	modelless bool
	// writes says why, with this user's settings, it cannot be kept from writing. Such a run takes [Question.MayWrite].
	writes string
	// parse reads the CLI's output. Nil takes all of it for the answer.
	parse func(stdout string) output
	// session is the id of the run's session, if that is chosen for it. Otherwise parse finds it.
	session string
	// deleteSession, if set, deletes the session that the run left, unless that is to be kept. It may run the CLI again.
	deleteSession func(id string, runCLI func(args ...string))
}

// An output is what a run printed: an answer or the CLI's complaint, and perhaps the id of its session.
type output struct{ answer, complaint, session string }

// These keep a model and a session from being read as a flag.
var (
	modelName = regexp.MustCompile(`^\w[\w.:/@+\[\]-]*$`)
	sessionID = regexp.MustCompile(`^\w[\w.-]*$`)
)

// A runner is a question that has been checked.
type runner struct {
	Question
	cli     *cli
	program string
}

func (q Question) prepare() (runner, error) {
	q.Model = strings.TrimSpace(q.Model)
	c := lookup(q.CLI)
	switch {
	case c == nil || c.oneShot == nil:
		return runner{}, refusal.Errorf("%.40q is no CLI that earshot can start; choose one of %s", q.CLI, strings.Join(Askable(), ", "))
	case c.writes != "" && !q.MayWrite:
		return runner{}, errCanWrite(c, c.writes)
	case strings.TrimSpace(q.Prompt) == "":
		return runner{}, refusal.Errorf("the prompt is empty; say what to ask")
	case len(q.Prompt) > mesh.MaxText:
		return runner{}, refusal.Errorf("the prompt is over %d MiB; put the material in a file and name its path", mesh.MaxText>>20)
	case !utf8.ValidString(q.Prompt):
		return runner{}, refusal.Errorf("the prompt is not UTF-8 text; convert it, or name a file's path instead")
	case q.Model != "" && !modelName.MatchString(q.Model):
		return runner{}, refusal.Errorf("%.80q is not a model's name; leave it out for the CLI's default", q.Model)
	case q.Wait < 0:
		return runner{}, refusal.Errorf("wait is negative; give the seconds that the run may take")
	case !isDir(cmp.Or(q.Cwd, ".")):
		return runner{}, refusal.Errorf("cwd %.200q is not a folder; name one that exists", q.Cwd)
	}
	program, err := c.programWith(q.Env)
	if err != nil {
		return runner{}, err
	}
	program, err = filepath.Abs(program) // it runs in Cwd
	return runner{Question: q, cli: c, program: program}, err
}

func errCanWrite(c *cli, why string) error {
	others := slices.DeleteFunc(ReadOnly(), func(name string) bool { return name == c.name })
	return refusal.Errorf("a run of %s can change files and run commands, since %s. Choose one of %s; or the person can accept that, with --may-write on the command line",
		c.title, why, strings.Join(others, ", "))
}

// Ask runs a CLI once and returns its answer. The run is read-only, [Question.MayWrite]
// aside, and has neither earshot's tools nor the asker's identity. When ctx
// ends or the wait is over, so does every process that the run started.
func Ask(ctx context.Context, q Question) (string, error) {
	r, err := q.prepare()
	if err != nil {
		return "", err
	}
	out, err := r.take(ctx, turn{prompt: q.Prompt})
	return out.answer, err
}

// take has the CLI take one turn.
func (r runner) take(ctx context.Context, t turn) (output, error) {
	title := r.cli.title
	var err error
	wait := cmp.Or(r.Wait, DefaultWait)
	t.scratch, err = newScratch(wait + tidyWait)
	if err != nil {
		return output{}, err
	}
	defer os.RemoveAll(t.scratch)

	tidying, cancel := context.WithTimeout(context.WithoutCancel(ctx), wait+tidyOvertime) // a cancelled run leaves a session too
	defer cancel()
	limited, cancel := context.WithTimeoutCause(ctx, wait,
		fmt.Errorf("%s %w and was stopped after %v; allow a longer wait, or ask for less", title, ErrTimeout, wait))
	defer cancel()
	planned, err := r.plan(limited, t)
	if err != nil {
		return output{}, cmp.Or(context.Cause(limited), err)
	}
	stdout, exit := process.Output(r.command(limited, planned))
	stopped := context.Cause(limited)
	out := planned.read(stdout)
	if !t.keep && out.session != t.session {
		r.deleteSession(tidying, planned, out.session)
	}
	if exit != nil && stopped != nil {
		return output{}, stopped
	}
	if err := out.failure(exit); err != nil {
		return output{}, fmt.Errorf("%s failed: %w\n%s", title, err, r.remedy(t))
	}
	if len(out.answer) > mesh.MaxText {
		return output{}, fmt.Errorf("the answer of %s is over %d MiB, more than a message holds; ask for less", title, mesh.MaxText>>20)
	}
	return out, nil
}

// plan works out how the CLI is started for a turn.
func (r runner) plan(ctx context.Context, t turn) (planned run, err error) {
	t.prompt = asPlainText(t.prompt)
	t.runCLI = func(first run) (string, error) { return process.Output(r.command(ctx, first)) }
	t.cwd, err = filepath.Abs(r.Cwd)
	if err != nil {
		return run{}, err
	}
	t.cwd, err = filepath.EvalSymlinks(t.cwd) // a CLI looks for settings above the real folder
	if err != nil {
		return run{}, err
	}
	planned, err = r.cli.oneShot(t)
	if err != nil {
		return run{}, fmt.Errorf("%s cannot be asked: %w", r.cli.title, err)
	}
	if planned.writes != "" && !r.MayWrite {
		return run{}, errCanWrite(r.cli, planned.writes)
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

func (r runner) remedy(t turn) string {
	remedy := "Run `" + r.cli.name + "` in a terminal to see that it works and is signed in"
	if t.session != "" {
		remedy += ". It must also still have the session " + t.session + ", which it saves at the first prompt"
	}
	return remedy
}

func (r runner) command(ctx context.Context, planned run) *exec.Cmd {
	args := planned.args
	if r.Model != "" && !planned.modelless {
		args = append(args, "--model", r.Model)
	}
	cmd := r.start(ctx, args, planned.env)
	cmd.Stdin = strings.NewReader(planned.stdin)
	return cmd
}

// start prepares the CLI's program in the question's folder.
func (r runner) start(ctx context.Context, args, env []string) *exec.Cmd {
	cmd := command(ctx, r.program, args...)
	cmd.Env = slices.Concat(cmd.Env, r.Env, env)
	if r.Cwd != "" {
		cmd.Dir, _ = filepath.Abs(r.Cwd)
		cmd.Env = append(cmd.Env, "PWD="+cmd.Dir) // some CLIs believe this, not their working directory
	}
	return cmd
}

// deleteSession keeps a fork from being the "last session" that the person's next start of the CLI continues.
func (r runner) deleteSession(ctx context.Context, planned run, id string) {
	if planned.deleteSession == nil || !sessionID.MatchString(id) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, tidyWait)
	defer cancel()
	planned.deleteSession(id, func(args ...string) {
		_, _ = process.Output(r.start(ctx, args, planned.env)) // the answer is good without it
	})
}

func (r run) read(stdout string) output {
	out := output{answer: stdout}
	if r.parse != nil {
		out = r.parse(stdout)
	}
	out.session = cmp.Or(r.session, out.session)
	out.answer = strings.ToValidUTF8(strings.TrimSpace(out.answer), "\uFFFD")
	return out
}

// failure says why a finished run gave no answer. The CLI's own complaint says more than its exit status.
func (out output) failure(exit error) error {
	switch {
	case out.complaint != "":
		return errors.New(process.LastWords(out.complaint))
	case exit != nil:
		return exit
	case out.answer == "":
		return errors.New("it ended without an answer")
	}
	return nil
}

// newUUID returns a random id, for a CLI that can be told which its session is to have.
func newUUID() string {
	var b [16]byte
	_, _ = rand.Read(b[:])  // it never fails
	b[6] = b[6]&0x0f | 0x40 // version 4
	b[8] = b[8]&0x3f | 0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

// jsonLines decodes each line of a CLI's output that is a JSON object of the right shape.
func jsonLines[Event any](stdout string) []Event {
	var events []Event
	for line := range strings.Lines(stdout) {
		var event Event
		if json.Unmarshal([]byte(line), &event) == nil {
			events = append(events, event)
		}
	}
	return events
}
