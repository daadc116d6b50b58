// Package fault words the mesh's errors, so that each names its remedy.
package fault

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

// Package mesh exports these two, and documents them.
var (
	ErrRefused = errors.New("refused")
	ErrHeld    = errors.New("held by a live session")
)

type refusal struct {
	reason string
	kind   error
}

func (r refusal) Error() string { return r.reason }

func (r refusal) Is(target error) bool { return target == ErrRefused || target == r.kind }

// Refuse returns an error that matches [ErrRefused].
func Refuse(format string, args ...any) error {
	return refusal{reason: fmt.Sprintf(format, args...), kind: ErrRefused}
}

// RefuseOwned refuses a name that a live session owns. It also matches [ErrHeld].
func RefuseOwned(format string, args ...any) error {
	return refusal{reason: fmt.Sprintf(format, args...), kind: ErrHeld}
}

// Quote shows input in an error: escaped, and short however long it was.
func Quote(input string) string {
	if len(input) > 80 {
		return fmt.Sprintf("%.60q…", input)
	}
	return fmt.Sprintf("%q", input)
}

// Explain adds the remedy to an error from the file system that holds dir. Other errors pass unchanged.
func Explain(dir string, err error) error {
	_, fromSystem := errors.AsType[syscall.Errno](err)
	switch {
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return fmt.Errorf("the disk that holds %s is full: free some space and try again (%w)", dir, err)
	case errors.Is(err, syscall.EMFILE), errors.Is(err, syscall.ENFILE):
		return fmt.Errorf("too many files are open: raise `ulimit -n` and try again (%w)", err)
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		return explainDenial(dir, err)
	case fromSystem:
		return fmt.Errorf("cannot use the folder %s: make it a writable directory, or set EARSHOT_DIR to one (%w)", dir, err)
	}
	return err
}

func explainDenial(dir string, err error) error {
	const inSandbox = "In an agent's sandbox, let the sandbox write there (in Codex, with writable_roots). Unless it holds MCP servers too, earshot's MCP tools work without that"
	if _, missing := os.Stat(dir); missing != nil {
		return fmt.Errorf("cannot use the folder %s: make it a writable directory, or set EARSHOT_DIR to one for all agents. %s (%w)", dir, inSandbox, err)
	}
	// Another folder would not help, since the other agents look in this one.
	return fmt.Errorf("cannot use the folder %s: make it a writable directory. %s (%w)", dir, inSandbox, err)
}

// A Reporter is told of errors that no caller can act on, such as a missed heartbeat. It may be nil.
type Reporter func(error)

// Note reports err, unless it is nil, with what was being done.
func (report Reporter) Note(doing string, err error) {
	if err != nil && report != nil {
		report(fmt.Errorf("%s: %w", doing, err))
	}
}
