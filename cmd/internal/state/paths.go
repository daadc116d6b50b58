package state

import (
	"os"
	"path/filepath"
)

// Contains reports whether whoever can write to folder can change what path leads to.
// That is so if path lies in it, or a link on the way to path leads into it. Neither has to exist.
func Contains(folder, path string) bool {
	folder = RealPath(folder)
	for _, step := range withParents(path) {
		for _, place := range withParents(RealPath(step)) {
			if place == folder || sameFile(place, folder) {
				return true
			}
		}
	}
	return false
}

// sameFile sees through letter case and bind mounts.
func sameFile(a, b string) bool {
	infoA, _ := os.Stat(a)
	infoB, _ := os.Stat(b)
	return os.SameFile(infoA, infoB)
}

func withParents(path string) []string {
	paths := []string{path}
	for path != filepath.Dir(path) {
		path = filepath.Dir(path)
		paths = append(paths, path)
	}
	return paths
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
