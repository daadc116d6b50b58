package state

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"earshot/cmd/internal/configfile"
)

// CheckFolder refuses an earshot folder that holds what hooks, plugins and setup trust. They cannot know where that folder is.
// One that holds the whole home is let through, since whoever may write there needs no help from earshot.
func CheckFolder(folder string) error {
	dir, err := userDir()
	if err != nil {
		return nil //nolint:nilerr // without a home there is nothing to protect
	}
	home, _ := os.UserHomeDir()
	for _, trusted := range []string{dir, filepath.Join(home, ".cache", "earshot")} {
		if Contains(folder, trusted) && !Contains(folder, home) {
			return fmt.Errorf("whoever may write to %s could change %s, which earshot trusts: set EARSHOT_DIR to a folder of its own, move logs/ there, and run `earshot setup`", folder, trusted)
		}
	}
	return nil
}

func isInEarshotsFolder(path string) bool {
	folder, err := FullPath(cmp.Or(strings.TrimSpace(os.Getenv("EARSHOT_DIR")), DefaultFolder))
	return err == nil && Contains(folder, path)
}

// isReplaceable reports whether a writer to earshot's folder could put something else at a path. As in [CheckFolder], one who has the whole home does not count.
func isReplaceable(path string) bool {
	home, _ := os.UserHomeDir()
	return isInEarshotsFolder(path) && !isInEarshotsFolder(home)
}

// LookPath is [exec.LookPath] for a program that the person has named. It refuses one that a writer to earshot's folder could replace.
func LookPath(program string) (string, error) {
	path, err := exec.LookPath(program)
	if err == nil && isReplaceable(path) {
		return "", &exec.Error{Name: program, Err: errors.New("it must lie outside earshot's folder, which sandboxes and containers can write to")}
	}
	return path, err
}

// Contains reports whether whoever can write to folder can change what path leads to.
// That is so if path lies in it, or a link on the way to path leads into it. Neither has to exist.
func Contains(folder, path string) bool {
	folder = RealPath(folder)
	isFolder := func(place string) bool { return configfile.Same(place, folder) }
	return slices.ContainsFunc(UpFrom(path), func(step string) bool { return slices.ContainsFunc(UpFrom(RealPath(step)), isFolder) })
}

// UpFrom lists a path and all the folders above it, the outermost first.
func UpFrom(path string) []string {
	parent := filepath.Dir(path)
	if parent == path {
		return []string{path}
	}
	return append(UpFrom(parent), path)
}

// RealPath resolves the links in as much of a path as exists, so that it is the same once the rest has been made.
func RealPath(path string) string {
	path, _ = filepath.Abs(path) // fails only in a deleted working folder
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	parent := filepath.Dir(path)
	if parent == path || parent == "." {
		return path
	}
	return filepath.Join(RealPath(parent), filepath.Base(path))
}
