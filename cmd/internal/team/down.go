package team

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"earshot/cmd/internal/state"
)

// downRecords has the time of each team's last `down`.
const downRecords = "downs"

// NoteDown calls off the starts that are under way, as in a setup.
func (t Team) NoteDown() {
	_ = t.private().Write(downRecords, t.recordName(), time.Now()) // at worst they are stopped once they have started
}

// checkNotDown disregards a time that a clock which was set back has left in the future.
func (t Team) checkNotDown() error {
	var at time.Time
	if t.private().Read(downRecords, t.recordName(), &at) == nil && at.After(t.Began) && !at.After(time.Now()) {
		return errors.New("it was not started, since `earshot down` came meanwhile. The next `earshot up` starts it")
	}
	return nil
}

// AwaitStarts returns once no `up` or `run` is in the middle of starting one of the members.
func (t Team) AwaitStarts(ctx context.Context, members []Member) error {
	for _, m := range members {
		// Where the lock cannot be taken, nothing can be started either.
		if err := t.inTurn(ctx, m, func() error { return nil }); err != nil && ctx.Err() != nil {
			return fmt.Errorf("%s is still being started: press Ctrl-C where `earshot up` runs, and run `earshot down` again", m.Name)
		}
	}
	return nil
}

// StillRunning has a warning for each of the members that goes on after `down`, which stops only what it knows to be this team's.
func (t Team) StillRunning(ctx context.Context, members []Member) (warnings []string) {
	for _, m := range members {
		switch name, now, _ := t.presenceOf(ctx, m); now {
		case byHand:
			warnings = append(warnings, name+" runs in a terminal of its own, and goes on: end it there")
		case running, taken:
			warnings = append(warnings, fmt.Sprintf("%s was not started as part of this checkout's team, and goes on: `earshot stop %[1]s` ends it", name))
		}
	}
	return warnings
}

// A Leftover is the work in an agent's worktree, or on its branch, that the main checkout does not have.
type Leftover struct {
	Worktree string `json:"worktree"`
	// Branch is the one that holds the commits, or else the last of them.
	Branch string `json:"branch"`
	// Uncommitted counts files, and Unmerged commits.
	Uncommitted int `json:"uncommitted"`
	Unmerged    int `json:"unmerged"`
}

// Leftovers looks only at the worktrees that earshot has given to agents, and so runs no git where nothing was agreed to.
// One that cannot be looked at is remarked on.
func (t Team) Leftovers(ctx context.Context) []Leftover {
	found := []Leftover{}
	for _, path := range slices.Sorted(maps.Keys(t.history().Worktrees)) {
		left, err := t.leftIn(ctx, path)
		if err != nil {
			t.remark(fmt.Sprintf("%s may hold work, since it could not be looked at: %v", short(path), err))
		}
		found = append(found, slices.DeleteFunc(left, func(l Leftover) bool { return l.Uncommitted+l.Unmerged == 0 })...)
	}
	return found
}

// leftIn has a second entry if the agent has turned to another branch than its own.
func (t Team) leftIn(ctx context.Context, path string) (left []Leftover, err error) {
	list, err := t.checkouts(ctx)
	if err != nil {
		return nil, err
	}
	own := Leftover{Worktree: path, Branch: branchOf(path)}
	own.Unmerged, err = t.unmerged(ctx, "refs/heads/"+own.Branch)
	current, isListed := checkoutAt(list, path)
	if err != nil || !isListed {
		return []Leftover{own}, err
	}
	if current.branch != own.Branch {
		left = append(left, own)
		own.Branch = cmp.Or(current.branch, current.head)
		own.Unmerged, err = t.unmerged(ctx, current.head)
	}
	if err == nil && !isFree(path) {
		own.Uncommitted, err = t.uncommitted(ctx, path)
	}
	return append(left, own), err
}

func (t Team) unmerged(ctx context.Context, revision string) (int, error) {
	out, err := git(ctx, t.Place.Main, "rev-list", "--count", "--ignore-missing", revision, "^HEAD", "--")
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(strings.TrimSpace(out))
}

// uncommitted uses no other repository's settings, which a sandboxed agent could have written, and which name programs.
func (t Team) uncommitted(ctx context.Context, path string) (int, error) {
	if !t.isCheckout(path) {
		return 0, errors.New("its .git no longer leads to this repository")
	}
	return countChanges(ctx, state.RealPath(path))
}
