package team

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/clis"
	"earshot/cmd/internal/clis/adapter"
	"earshot/cmd/internal/launch"
	"earshot/cmd/internal/refusal"
	"earshot/mesh"
)

// Options say how agents are started.
type Options struct {
	// Resume brings back each one's last conversation, and Restart first stops one that runs.
	Resume, Restart bool
}

// A Start is an agent whose command has been started.
type Start struct {
	Name string
	// Resumes is the id of the conversation that it was told to open, if any.
	Resumes string
	member  Member
}

// Run starts one agent, and returns as soon as its window has the command. It refuses a name that is in use.
func (t Team) Run(ctx context.Context, m Member, options Options) (started Start, err error) {
	if err := cmp.Or(t.checkConsent(m), t.checkProgram(m)); err != nil {
		return Start{}, err
	}
	if err := t.CheckMeans(); err != nil {
		return Start{}, err
	}
	name, err := t.Mesh.NameIn(t.projectOf(m), m.Name)
	if err != nil {
		return Start{}, err
	}
	if _, err := t.Mesh.Vacant(name); err != nil {
		return Start{}, err
	}
	err = t.locked(ctx, m.PlainName, func() (err error) {
		started, err = t.start(ctx, name, m, options)
		return err
	})
	if err == nil && m.Role != "" {
		t.remark(hookProblemOf(m))
	}
	return started, err
}

// CheckMeans returns why no agent can be started, if that is so.
func (t Team) CheckMeans() error {
	if err := t.Mesh.Writable(); err != nil {
		return err
	}
	if err := t.Launcher.Check(); err != nil {
		return err
	}
	if _, err := t.private().Dir(); err != nil {
		return fmt.Errorf("run needs earshot's private state: %w", err)
	}
	return nil
}

func (t Team) projectOf(m Member) mesh.Project {
	if m.Worktree != "" { // which may not be there yet
		return t.Place.project
	}
	return mesh.FindProject(m.Dir)
}

// program resolves a relative path from the agent's folder.
func (m Member) program() string {
	program := cli.InHome(m.Args[0])
	if strings.Contains(program, "/") {
		return from(m.Dir, program)
	}
	return program
}

// checkProgram passes over what lies in a worktree, which its setup may yet make.
func (t Team) checkProgram(m Member) error {
	switch {
	case m.Worktree == "":
		return m.check()
	case strings.HasPrefix(m.program(), m.Worktree+string(filepath.Separator)):
		return nil
	}
	return m.findProgram()
}

func (m Member) check() error {
	switch {
	case cli.IsDir(m.Dir):
		return m.findProgram()
	case m.IsFromFile:
		return refusal.Errorf("there is no folder %s: make it, or correct it in %s", short(m.Dir), FileName)
	}
	return refusal.Errorf("%s last ran in %s, which is gone: go to its new folder, and give the command again", m.Name, m.Dir)
}

func (m Member) findProgram() error {
	if _, err := exec.LookPath(m.program()); err != nil {
		return refusal.Errorf("cannot start %q (%v): install it, or give a program on the PATH or its path, then its arguments", m.Args[0], errors.Unwrap(err))
	}
	return nil
}

// start needs the agent's lock. Until the name is certain, its steps are told under the likely one.
func (t Team) start(ctx context.Context, likely string, m Member, options Options) (Start, error) {
	known := clis.ByProgram(m.Args[0])
	if m.Worktree != "" {
		isNew, err := t.prepareWorktree(ctx, likely, m)
		if err != nil {
			return Start{}, err
		}
		if advise := known.Launch.InWorktree; advise != nil {
			t.remark(advise(adapter.Worktree{Path: m.Worktree, IsNew: isNew}))
		}
	}
	if err := cmp.Or(ctx.Err(), t.checkNotDown(), m.check()); err != nil {
		return Start{}, err
	}
	// From here on an interruption waits, or it could leave an agent running that `down` knows nothing of.
	ctx = context.WithoutCancel(ctx)
	// On the roster at once, so that another project's run gets another name, and the next line of a script can write to it.
	name, err := t.Mesh.Expect(t.projectOf(m), m.Name)
	if err != nil {
		return Start{}, err
	}
	var conversation launch.Conversation
	if last := t.Launcher.LastConversation(m.PlainName, m.Dir); options.Resume && known.Launch.Resuming != nil && last.CLI == known.Info.Name {
		conversation = last
		// What an earlier command has left on that screen must not be taken for this one's refusal.
		_, _ = t.Launcher.CloseDeadWindow(ctx, name)
	}
	if err := t.open(ctx, name, m, conversation); err != nil {
		return Start{}, err
	}
	t.record(name, m)
	return Start{Name: name, Resumes: conversation.ID, member: m}, nil
}

func (t Team) remark(text string) {
	if text != "" {
		t.Tell("", text)
	}
}

// opening has windows opened in turn. Each takes a moment, and tmux would have those that came at once try again.
var opening sync.Mutex

// open runs a member's command in its window, as the named agent and in this shell's environment.
func (t Team) open(ctx context.Context, name string, m Member, conversation launch.Conversation) error {
	known := clis.ByProgram(m.Args[0])
	window := launch.Window{Name: name, PlainName: m.PlainName, Dir: m.Dir, Role: m.Role}
	args := m.Args[1:]
	if conversation.ID != "" {
		args = known.Launch.Resuming(args, conversation.ID)
	}
	if m.Role != "" && known.Launch.WithRole != nil {
		if with := known.Launch.WithRole(args, launch.RoleText(m.Role)); with != nil {
			args = with
			// A resumed session keeps its former instructions until it is compacted, so its server tells a new role too.
			window.HasRole = conversation.ID == "" || conversation.Role == m.Role
		}
	}
	named := known.WithName(args, name)
	child := exec.Command(m.program(), named.Args...)
	child.Args[0] = m.Args[0]
	child.Dir = m.Dir
	child.Env = slices.Concat(environ(), named.Env, []string{"EARSHOT_DIR=" + t.Mesh.Dir(), "PWD=" + m.Dir})
	opening.Lock()
	defer opening.Unlock()
	return t.Launcher.Run(ctx, window, child)
}

// record saves a command that has started, and gives the roster what it says of its agent.
func (t Team) record(name string, m Member) {
	before, _ := t.Launcher.LastCommand(name)
	request := mesh.Request{Name: name, About: m.About, FormerAbout: before.About, Groups: m.Groups}
	if len(before.Groups) > 0 && len(m.Groups) == 0 {
		request.Groups = []string{}
	}
	if m.About != "" || before.About != "" || request.Groups != nil {
		if _, err := t.Mesh.Register(t.projectOf(m), request); err != nil {
			t.remark("What " + name + " is for did not reach the roster: " + err.Error())
		}
	}
	if err := t.Mesh.NoteStarted(name); err != nil {
		t.remark("You will not be called if " + name + " does not come up: " + err.Error())
	}
	m.Name = name
	if err := t.Launcher.SaveCommand(m.Command); err != nil {
		t.remark("The command of " + name + " was not saved for next time: " + err.Error())
	}
}
