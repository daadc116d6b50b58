package team

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/process"
	"earshot/cmd/internal/refusal"
	"earshot/cmd/internal/render"
	"earshot/cmd/internal/state"
	"earshot/mesh"
)

const branchPrefix = "earshot/"

func branchOf(worktree string) string { return branchPrefix + filepath.Base(worktree) }

// environ is this process's, without what a git hook that runs earshot would bind each git to its own checkout by.
func environ() []string {
	return cli.AnonymousEnviron("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
}

func gitCommand(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := process.Command(ctx, "git", append([]string{"-c", "core.fsmonitor=false"}, args...)...)
	cmd.Dir = dir
	cmd.Env = append(environ(), "LC_ALL=C", "GIT_OPTIONAL_LOCKS=0")
	return cmd
}

func git(ctx context.Context, dir string, args ...string) (string, error) {
	out, err := process.Output(gitCommand(ctx, dir, args...))
	if err != nil {
		return "", fmt.Errorf("git %s failed: %w", args[0], err)
	}
	return out, nil
}

// A checkout is one entry of git's list of worktrees.
type checkout struct {
	path, head, branch string
	isLocked           bool
	// isUnfinished is the lock that git holds while it makes one.
	isUnfinished bool
}

func (t Team) checkouts(ctx context.Context) (list []checkout, err error) {
	out, err := git(ctx, t.Place.Here, "worktree", "list", "--porcelain")
	for entry := range strings.SplitSeq(strings.TrimSpace(out), "\n\n") {
		fields := map[string]string{}
		for line := range strings.SplitSeq(entry, "\n") {
			key, value, _ := strings.Cut(line, " ")
			fields[key] = value
		}
		reason, isLocked := fields["locked"]
		list = append(list, checkout{
			path:         fields["worktree"],
			head:         fields["HEAD"],
			branch:       strings.TrimPrefix(fields["branch"], "refs/heads/"),
			isLocked:     isLocked,
			isUnfinished: reason == "initializing",
		})
	}
	return list, err
}

func checkoutAt(list []checkout, path string) (checkout, bool) {
	i := slices.IndexFunc(list, func(c checkout) bool { return state.RealPath(c.path) == state.RealPath(path) })
	if i < 0 {
		return checkout{}, false
	}
	return list[i], true
}

// gitDirOf returns the folder in which the repository keeps a worktree's HEAD, index and settings, or "".
func (t Team) gitDirOf(path string) string {
	for _, git := range cli.FilesIn(t.Place.Key, "worktrees/*") {
		if checkoutOf(git) == state.RealPath(path) {
			return git
		}
	}
	return ""
}

// isCheckout is false for a folder in which git would use any other than that, whose settings could name programs.
func (t Team) isCheckout(path string) bool {
	top, git, _ := mesh.FindCheckout(path)
	return top == state.RealPath(path) && git == t.gitDirOf(path)
}

// planWorktree returns the step that makes a worktree, nil if it is there, or what is in the way. It needs [gitLock].
func (t Team) planWorktree(ctx context.Context, path string) (func() error, error) {
	list, err := t.checkouts(ctx)
	if err != nil {
		return nil, err
	}
	own, isListed := checkoutAt(list, path)
	branch := branchOf(path)
	holder := slices.IndexFunc(list, func(c checkout) bool { return c.branch == branch })
	switch {
	case own.isUnfinished:
		return nil, refusal.Errorf("git was ended while it made %s: remove that with `git worktree remove -f -f %[1]s`", short(path))
	case t.isCheckout(path):
		return nil, nil
	case !isFree(path):
		return nil, refusal.Errorf("%s is in the way, and is no worktree of this repository: move it, or run `git worktree repair %[1]s` if it was one", short(path))
	case own.isLocked:
		return nil, refusal.Errorf("%s is locked, and is not there: bring it back, or run `git worktree unlock %[1]s`", short(path))
	case isListed:
		return func() error { return t.restoreWorktree(ctx, path) }, nil
	case holder >= 0:
		return nil, t.heldElsewhere(list[holder], path)
	}
	exists, err := t.planBranch(ctx, branch)
	if exists {
		return func() error { return t.addWorktree(ctx, path, branch) }, nil
	}
	return func() error { return t.addWorktree(ctx, path, "HEAD", "--no-track", "-b", branch) }, err
}

// heldElsewhere says how to free the branch of the worktree at path. Git's list is out of date once a repository is moved or copied.
func (t Team) heldElsewhere(holder checkout, path string) error {
	there := short(holder.path)
	held := "the branch " + holder.branch + " is checked out in " + there
	entry := t.gitDirOf(holder.path)
	top, _, _ := mesh.FindCheckout(holder.path)
	switch {
	case entry == "" || t.isCheckout(holder.path): // the main checkout has no entry
		return refusal.Errorf("%s: switch that to another branch", held)
	case isFree(holder.path):
		return refusal.Errorf("%s, which is gone: give `git worktree repair` its new path or, if you deleted it, run `git worktree prune`", held)
	case top == state.RealPath(holder.path):
		return refusal.Errorf("%s, which belongs to the repository that this is a copy of: have the copy forget it with `rm -r %s`", held, short(entry))
	}
	return refusal.Errorf("%s, from before the repository was moved: bring it along with `mkdir -p %s && mv %s %[2]s && git worktree repair %[4]s`",
		held, short(filepath.Dir(path)), there, short(filepath.Join(filepath.Dir(path), filepath.Base(holder.path))))
}

func isFree(path string) bool {
	entries, err := os.ReadDir(path)
	return errors.Is(err, os.ErrNotExist) || err == nil && len(entries) == 0
}

// planBranch says why a branch that does not exist cannot be made.
func (t Team) planBranch(ctx context.Context, branch string) (exists bool, err error) {
	succeeds := func(args ...string) bool { return gitCommand(ctx, t.Place.Here, args...).Run() == nil }
	has := func(revision string) bool { return succeeds("rev-parse", "--quiet", "--verify", revision) }
	parent := strings.TrimSuffix(branchPrefix, "/")
	switch {
	case has("refs/heads/" + branch):
		return true, nil
	case ctx.Err() != nil:
		return false, ctx.Err()
	case !succeeds("check-ref-format", "refs/heads/"+branch):
		return false, refusal.Errorf("git allows no branch called %s: give the agent another name", branch)
	case !has("HEAD^{commit}"):
		return false, refusal.Errorf("a worktree starts from a commit, and %s has none yet: commit something first", short(t.Place.Here))
	case has("refs/heads/" + parent):
		return false, refusal.Errorf("git allows no branch %s beside the branch %s: rename that with `git branch -m %[2]s NAME`", branch, parent)
	}
	return false, nil
}

// prepareWorktree makes a member's worktree if need be, and does what a new one still lacks.
func (t Team) prepareWorktree(ctx context.Context, name string, m Member) (isNew bool, err error) {
	includes := m.Includes
	if !m.IsFromFile {
		includes, err = t.Place.includes()
	}
	if err != nil {
		return false, err
	}
	var isMade bool
	err = t.locked(ctx, gitLock, func() error {
		create, err := t.planWorktree(ctx, m.Worktree)
		if err != nil {
			return err
		}
		isReady, isKnown := t.history().Worktrees[m.Worktree]
		isMade = create != nil
		isNew = isMade || isKnown && !isReady
		if err := t.noteWorktree(m.Worktree, !isNew); err != nil || !isMade {
			return err
		}
		t.Tell(name, "making the worktree "+short(m.Worktree))
		return create()
	})
	if err != nil || !isNew {
		return false, err
	}
	if err := t.copyIncluded(ctx, includes, m.Worktree); err != nil {
		return false, fmt.Errorf("the files that %s names were not copied: %w", includeName, err)
	}
	if err := t.runSetup(ctx, name, m); err != nil {
		return false, err
	}
	if !isMade && !m.IsFromFile {
		return true, nil // the file's setup is still owed
	}
	return true, t.locked(ctx, gitLock, func() error { return t.noteWorktree(m.Worktree, true) })
}

func (t Team) addWorktree(ctx context.Context, path, revision string, options ...string) error {
	// Git would make the branch before it found that it cannot write there.
	if err := os.MkdirAll(path, 0o777); err != nil {
		return fmt.Errorf("its worktree cannot be made (%w): allow that, or go without one", err)
	}
	args := slices.Concat([]string{"worktree", "add", "--quiet"}, options, []string{path, revision})
	_, err := git(context.WithoutCancel(ctx), t.Place.Here, args...) // which could not tidy up after a kill
	if err != nil {
		_ = os.Remove(path) // only if it is empty
	}
	return err
}

// restoreWorktree fills one that was deleted by hand from its index. Adding it anew would drop what git still
// has of it: staged changes, commits on no branch, and those of its submodules.
func (t Team) restoreWorktree(ctx context.Context, path string) error {
	gitDir := t.gitDirOf(path)
	// In half a checkout, the rest would seem to have been deleted.
	draft := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".earshot-draft")
	if err := errors.Join(os.RemoveAll(draft), os.MkdirAll(draft, 0o777)); err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	if err := os.WriteFile(filepath.Join(draft, ".git"), []byte("gitdir: "+gitDir+"\n"), 0o666); err != nil {
		return err
	}
	if _, err := git(ctx, draft, "checkout-index", "--all", "--index"); err != nil {
		return err
	}
	_ = os.Remove(path) // only if it is empty
	return os.Rename(draft, path)
}

func (t Team) noteWorktree(path string, isReady bool) error {
	return t.changeHistory(func(h *history) { h.Worktrees[path] = isReady })
}

func (t Team) runSetup(ctx context.Context, name string, m Member) error {
	if len(m.Setup) == 0 {
		return nil
	}
	words := render.ShellWords(m.Setup...)
	t.Tell(name, "running "+words)
	cmd := process.Command(ctx, cli.InHome(m.Setup[0]), m.Setup[1:]...)
	cmd.Dir = m.Worktree
	cmd.Env = append(environ(), "PWD="+m.Worktree)
	if _, err := process.GuardedOutput(cmd); err != nil {
		return fmt.Errorf("it was not started, since its setup failed. The next `earshot up` runs that again.\n%s: %w", words, err)
	}
	return nil
}
