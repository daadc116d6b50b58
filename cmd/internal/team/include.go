package team

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"earshot/cmd/internal/process"
)

// copyIncluded gives a worktree those of the main checkout's ignored files that the patterns name. It replaces none.
func (t Team) copyIncluded(ctx context.Context, patterns, worktree string) error {
	if strings.TrimSpace(patterns) == "" {
		return nil
	}
	paths, err := t.included(ctx, patterns)
	if err != nil {
		return err
	}
	// The branch may have a link where the main checkout has a folder.
	root, err := os.OpenRoot(worktree)
	if err != nil {
		return err
	}
	defer root.Close()
	for path := range strings.FieldsFuncSeq(paths, func(r rune) bool { return r == 0 }) {
		if err := errors.Join(ctx.Err(), copyIfMissing(filepath.Join(t.Place.Main, path), root, path)); err != nil {
			return err
		}
	}
	return nil
}

// included returns paths that each end in a NUL. Git is given the patterns that were agreed to, and not their file.
func (t Team) included(ctx context.Context, patterns string) (string, error) {
	dir, err := t.private().Dir()
	if err != nil {
		return "", err
	}
	file, err := os.CreateTemp(dir, "include-")
	if err != nil {
		return "", err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(patterns)
	if err := errors.Join(err, file.Close()); err != nil {
		return "", err
	}
	named, err := git(ctx, t.Place.Main, "ls-files", "-z", "--others", "--ignored", "--exclude-from="+file.Name())
	if err != nil {
		return "", err
	}
	check := gitCommand(ctx, t.Place.Main, "check-ignore", "-z", "--stdin", "--no-index") // with the index, a name would be a pattern
	check.Stdin = strings.NewReader(named)
	ignored, err := process.Output(check)
	if exit, failed := errors.AsType[*exec.ExitError](err); failed && exit.ExitCode() == 1 {
		return "", nil // none is
	}
	return ignored, err
}

func copyIfMissing(source string, root *os.Root, path string) error {
	if _, err := root.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	info, err := os.Lstat(source)
	if err != nil || info.IsDir() { // git lists a nested repository as a folder
		return err
	}
	if err := root.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	if target, err := os.Readlink(source); err == nil {
		return root.Symlink(target, path)
	}
	in, err := os.Open(source)
	if err != nil {
		return err
	}
	defer in.Close()
	// Half a file under its own name would be taken for a whole one next time.
	draft := filepath.Join(filepath.Dir(path), ".earshot-draft")
	_ = root.Remove(draft)
	out, err := root.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	if err := errors.Join(err, out.Close()); err != nil {
		return errors.Join(err, root.Remove(draft))
	}
	return root.Rename(draft, path)
}
