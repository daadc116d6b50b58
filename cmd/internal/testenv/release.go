package testenv

import (
	"os"
	"os/exec"
	"strings"
	"sync"
)

// releasedBinary has the Makefile, which knows the commit, build the release if it is missing.
var releasedBinary = sync.OnceValues(func() (string, error) {
	build := exec.Command("make", "-s", "--no-print-directory", "-C", moduleRoot, "released-binary")
	build.Stderr = os.Stderr
	path, err := build.Output()
	return strings.TrimSpace(string(path)), err
})

// Released returns the same world, in which Command and all that uses it run the last release.
// That is built from git's history, so a test that calls this belongs behind the build tag full.
func (e *Env) Released() *Env {
	e.T.Helper()
	binary, err := releasedBinary()
	Must(e.T, err)
	released := e.With()
	released.binary = binary
	return released
}

// Current undoes Released.
func (e *Env) Current() *Env {
	current := e.With()
	current.binary = Binary
	return current
}
