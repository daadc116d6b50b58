// Package testenv gives a test the real earshot binary and a world of its own:
// a throwaway home, folder and tmux server, no inherited variables, and no
// agent CLI on the PATH.
//
// A test package calls Main from TestMain, and each test calls New. A test
// that fails shows its world, and one that leaves a process behind fails.
package testenv

import (
	"bytes"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// An Env is one test's world.
type Env struct {
	T    testing.TB
	Root string // holds everything else
	Home string // also the working directory of commands
	Dir  string // EARSHOT_DIR
	Bin  string // first on the PATH, for stand-in programs
	// Vars is the whole environment of the commands that the Env starts.
	Vars map[string]string

	shared *shared
}

// shared is what an Env has in common with the copies that With makes.
type shared struct {
	shown    sync.Once
	withTmux *Env // the copy that turned panes on, if any
}

// New returns a world whose panes are off. WithTmux turns them on.
func New(t testing.TB) *Env {
	t.Helper()
	if testing.Short() {
		t.Skip("-short leaves out the tests of the real binary")
	}
	dependOnSources()
	// t.TempDir's names are too long for a socket's path.
	root, err := os.MkdirTemp("", "es")
	Must(t, err)
	e := &Env{
		T:      t,
		Root:   root,
		Home:   filepath.Join(root, "home"),
		Dir:    filepath.Join(root, "mesh"),
		Bin:    filepath.Join(root, "bin"),
		shared: new(shared),
	}
	e.Cleanup(func() {
		e.endLeakedProcesses()
		_ = os.RemoveAll(root)
	})
	tmp := filepath.Join(root, "tmp")
	for _, dir := range []string{e.Home, e.Bin, tmp} {
		Must(t, os.Mkdir(dir, 0o700))
	}
	e.Vars = map[string]string{
		"HOME":                e.Home,
		"PATH":                e.Bin + string(os.PathListSeparator) + filepath.Dir(Binary),
		"TMPDIR":              tmp,
		"TMUX_TMPDIR":         tmp,
		"LANG":                "C.UTF-8",
		"TERM":                "xterm-256color",
		"SHELL":               "/bin/sh",
		"GORACE":              "halt_on_error=1 atexit_sleep_ms=0",
		"EARSHOT_DIR":         e.Dir,
		"EARSHOT_TMUX":        "off",
		"EARSHOT_TMUX_SOCKET": filepath.Join(root, "tmux.sock"),
	}
	return e
}

// WithTmux turns panes on, with the tmux named by EARSHOT_TEST_TMUX or else the system's.
func (e *Env) WithTmux() *Env {
	e.T.Helper()
	program := os.Getenv("EARSHOT_TEST_TMUX")
	if program == "" {
		program = "tmux"
	}
	path, err := exec.LookPath(program)
	Must(e.T, err)
	Must(e.T, os.Symlink(path, filepath.Join(e.Bin, "tmux")))
	delete(e.Vars, "EARSHOT_TMUX")
	e.Cleanup(func() { e.Tmux("kill-server") })
	e.shared.withTmux = e
	return e
}

// With returns a copy of e with more variables, each given as KEY=VALUE. A bare KEY removes one.
func (e *Env) With(vars ...string) *Env {
	changed := *e
	changed.Vars = maps.Clone(e.Vars)
	for _, pair := range vars {
		if key, value, set := strings.Cut(pair, "="); set {
			changed.Vars[key] = value
		} else {
			delete(changed.Vars, key)
		}
	}
	return &changed
}

// Environ returns Vars in the form that os/exec takes.
func (e *Env) Environ() []string {
	var environ []string
	for _, key := range slices.Sorted(maps.Keys(e.Vars)) {
		environ = append(environ, key+"="+e.Vars[key])
	}
	return environ
}

// Program prepares any program to run in this world.
func (e *Env) Program(path string, args ...string) *exec.Cmd {
	cmd := exec.Command(path, args...)
	cmd.Env = e.Environ()
	cmd.Dir = e.Home
	return cmd
}

// Command prepares earshot with the given arguments.
func (e *Env) Command(args ...string) *exec.Cmd { return e.Program(Binary, args...) }

// An Outcome is what a finished program left.
type Outcome struct {
	Stdout, Stderr string
	Code           int
}

// Finish runs cmd to its end.
func (e *Env) Finish(cmd *exec.Cmd) Outcome {
	e.T.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	var exit *exec.ExitError
	if err := cmd.Run(); err != nil && !errors.As(err, &exit) {
		e.T.Fatalf("%v: %v", cmd.Args, err)
	}
	return Outcome{Stdout: stdout.String(), Stderr: stderr.String(), Code: cmd.ProcessState.ExitCode()}
}

// Try runs earshot, whatever its exit code.
func (e *Env) Try(args ...string) Outcome {
	e.T.Helper()
	return e.Finish(e.Command(args...))
}

// Run runs earshot, which must succeed, and returns its output.
func (e *Env) Run(args ...string) string {
	e.T.Helper()
	outcome := e.Try(args...)
	if outcome.Code != 0 {
		e.T.Fatalf("earshot %q: exit %d\n%s%s", args, outcome.Code, outcome.Stdout, outcome.Stderr)
	}
	return outcome.Stdout
}

// Tmux runs a command on this world's tmux server.
func (e *Env) Tmux(args ...string) Outcome {
	e.T.Helper()
	return e.Finish(e.Program(filepath.Join(e.Bin, "tmux"), e.tmuxArgs(args...)...))
}

func (e *Env) tmuxArgs(args ...string) []string {
	options := []string{"-u"}
	if socket := e.Vars["EARSHOT_TMUX_SOCKET"]; socket != "" {
		options = append(options, "-S", socket)
	}
	return append(options, args...)
}

// StandIn puts a shell script on the PATH under the given name and returns its path.
func (e *Env) StandIn(name, script string) string {
	e.T.Helper()
	path := filepath.Join(e.Bin, name)
	// Written by a child: a file that this process holds open for writing while
	// a parallel test forks cannot be executed.
	write := e.Program("/bin/sh", "-c", `rm -f "$0" && cat >"$0" && chmod 700 "$0"`, path)
	write.Stdin = strings.NewReader("#!/bin/sh\n" + script + "\n")
	Must(e.T, write.Run())
	return path
}

// Log returns the path of an agent's log.
func (e *Env) Log(name string) string { return filepath.Join(e.Dir, "logs", name+".jsonl") }

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
