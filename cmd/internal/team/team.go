// Package team starts a project's agents, and brings them back with their conversations: `up`, `down` and `run`.
//
//	place.go     the repository, found without running git
//	file.go      earshot.toml, and what it means for each agent
//	parse.go     its syntax and its mistakes
//	consent.go   what the person is shown of it, and what they have agreed to
//	worktree.go  an agent's own checkout; include.go has the ignored files that it gets
//	start.go     one agent's start; await.go has the wait until mail would wake it
//	up.go        all of them, side by side
//	down.go      their end, and what they leave behind; changes.go counts the uncommitted files
//
// The file comes with a clone. Until the person has consented no program runs, not even git.
package team

import (
	"context"
	"path/filepath"
	"time"

	"github.com/rogpeppe/go-internal/lockedfile"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/launch"
	"earshot/cmd/internal/state"
	"earshot/mesh"
)

// A Team is the agents of one place.
type Team struct {
	Place    Place
	Mesh     *mesh.Mesh
	Launcher launch.Launcher
	// Began is when the person gave the command. A `down` since then keeps it from starting anybody.
	Began time.Time
	// Stop ends an agent as `earshot stop` does.
	Stop func(ctx context.Context, name string) error
	// Tell shows a step of an agent's or, without a name, a remark. Several goroutines call it.
	Tell func(name, text string)
}

// A Member is an agent as it is to be started. It gets its Name unless another project has that.
type Member struct{ launch.Command }

// Started returns those whose names `run` or `up` has last started here, whether or not they still run.
func (t Team) Started() (members []Member) {
	for _, name := range t.Launcher.NamesRun() {
		if command, found := t.Launcher.LastCommand(name); found && command.Team == t.Place.Key {
			members = append(members, Member{command})
		}
	}
	return members
}

// StartedByRun is the team of a place that has no file. What a file once started needs that file, and consent.
func (t Team) StartedByRun() (members []Member) {
	for _, name := range t.Launcher.NamesRunIn(t.Place.Key) {
		if command, found := t.Launcher.LastCommandIn(t.Place.Key, name); found && !command.IsFromFile {
			members = append(members, Member{command})
		}
	}
	return members
}

// IsCalled reports whether a name is a member's, with or without the project's suffix.
func (t Team) IsCalled(m Member, name string) bool {
	return name == m.Name || t.Place.PlainName(name) == m.PlainName
}

// Names lists the members' names.
func Names(members []Member) (names []string) {
	for _, m := range members {
		names = append(names, m.Name)
	}
	return names
}

func (t Team) private() state.Store { return state.OfFolder(t.Mesh.Dir()) }

// recordName is that of the team's private records.
func (t Team) recordName() string { return cli.ShortID(t.Place.Key) }

const historyRecords = "teams"

// A history is what earshot has done for a team. Change it only under [gitLock].
type history struct {
	// Worktrees has for each one that was made or used whether it is ready, with its ignored files and its setup.
	Worktrees map[string]bool `json:"worktrees,omitempty"`
	// Remarks are those that are made only once.
	Remarks []string `json:"remarks,omitempty"`
}

func (t Team) history() history {
	h := history{Worktrees: map[string]bool{}}
	_ = t.private().Read(historyRecords, t.recordName(), &h) // a new team has none
	return h
}

func (t Team) changeHistory(change func(*history)) error {
	h := t.history()
	change(&h)
	return t.private().Write(historyRecords, t.recordName(), h)
}

// gitLock is held while worktrees are made or listed, and an agent's name while that is started, before it.
const gitLock = "git lock"

// locked runs do while no other goroutine or process holds the team's lock of that purpose. A holder's death frees it.
func (t Team) locked(ctx context.Context, purpose string, do func() error) error {
	dir, err := t.private().Dir()
	if err != nil {
		return err
	}
	mutex := lockedfile.MutexAt(filepath.Join(dir, "lock-"+cli.ShortID(t.Place.Key+"\x00"+purpose)))
	taken := make(chan error)
	done := make(chan struct{})
	defer close(done)
	go func() { // since the wait for a file's lock cannot be ended
		unlock, err := mutex.Lock()
		select {
		case taken <- err:
			<-done
		case <-done:
		}
		if err == nil {
			unlock()
		}
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case err := <-taken:
		if err != nil {
			return err
		}
		return do()
	}
}
