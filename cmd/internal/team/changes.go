package team

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"earshot/mesh"
)

// countChanges counts the uncommitted files in the checkout at a real path, and in its submodules. env is added to git's.
func countChanges(ctx context.Context, dir string, env ...string) (int, error) {
	list := func(args ...string) (string, error) {
		cmd := gitCommand(ctx, dir, args...)
		cmd.Env = append(cmd.Env, env...)
		out, err := cmd.Output() // of any length
		if err != nil {
			return "", fmt.Errorf("git %s failed in %s: %w", args[0], short(dir), err)
		}
		return string(out), nil
	}
	status, statusErr := list("status", "--porcelain", "--untracked-files=all", "--ignore-submodules=dirty")
	index, err := list("ls-files", "--stage", "-z")
	err = errors.Join(statusErr, err)
	count := strings.Count(status, "\n")
	for entry := range strings.SplitSeq(index, "\x00") {
		const submoduleMode = "160000"
		if _, name, _ := strings.Cut(entry, "\t"); strings.HasPrefix(entry, submoduleMode) {
			more, moreErr := countInSubmodule(ctx, dir, filepath.Join(dir, name))
			count += more
			err = errors.Join(err, moreErr)
		}
	}
	return count, err
}

// countInSubmodule gives git an empty repository with the submodule's commit, index and objects, and so none of its settings.
func countInSubmodule(ctx context.Context, parent, dir string) (int, error) {
	top, own, common := mesh.FindCheckout(dir)
	if top != dir || !strings.HasPrefix(dir, parent+string(filepath.Separator)) {
		return 0, nil // it is not checked out
	}
	head, err := git(ctx, dir, "rev-parse", "--verify", "HEAD")
	if err != nil {
		return 0, err
	}
	empty, err := os.MkdirTemp("", "earshot-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(empty)
	if err := errors.Join(os.Mkdir(filepath.Join(empty, "refs"), 0o700), os.WriteFile(filepath.Join(empty, "HEAD"), []byte(head), 0o600)); err != nil {
		return 0, err
	}
	return countChanges(ctx, dir, "GIT_DIR="+empty, "GIT_WORK_TREE="+dir,
		"GIT_INDEX_FILE="+filepath.Join(own, "index"), "GIT_OBJECT_DIRECTORY="+filepath.Join(common, "objects"))
}
