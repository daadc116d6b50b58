package testenv

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// Binary is the path of the earshot that Main built.
var Binary string

// moduleRoot is the folder of go.mod.
var moduleRoot string

// systemTools are the only programs of this machine that a test can reach by name.
var systemTools = strings.Fields(`awk cat chmod cut date dd dirname echo env false git grep head ln ls
	mkdir mv printf ps rm sed sh sleep stty tail tee touch tr true wc`)

// Main builds earshot, runs the package's tests and cleans up.
// With -short it builds nothing, and [New] skips the test.
func Main(m interface{ Run() int }) {
	flag.Parse()
	if testing.Short() {
		os.Exit(m.Run())
	}
	code, err := buildAndRun(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(code)
}

func buildAndRun(m interface{ Run() int }) (code int, err error) {
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return 0, fmt.Errorf("finding the module: %w", err)
	}
	moduleRoot = filepath.Dir(string(goMod))

	dir, err := os.MkdirTemp("", "earshot-bin")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	Binary = filepath.Join(dir, "earshot")
	if err := buildBinary(); err != nil {
		return 0, err
	}
	if err := linkSystemTools(dir); err != nil {
		return 0, err
	}
	stopIgnoringSignals()
	return m.Run(), nil
}

func buildBinary() error {
	build := exec.Command("go", "build", raceFlag, "-buildvcs=false", "-ldflags=-w", "-o", Binary, "earshot/cmd/earshot")
	// Another binary, such as a release, shows whether a new test would have caught an old fault.
	if other := os.Getenv("EARSHOT_TEST_BINARY"); other != "" {
		build = exec.Command("cp", other, Binary)
	}
	build.Env = append(os.Environ(), "CGO_ENABLED="+cgo)
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building earshot: %w\n%s", err, out)
	}
	return nil
}

func linkSystemTools(dir string) error {
	for _, tool := range systemTools {
		path, err := exec.LookPath(tool)
		if err != nil {
			continue
		}
		if err := os.Symlink(path, filepath.Join(dir, tool)); err != nil {
			return err
		}
	}
	return nil
}

// stopIgnoringSignals lets tests signal earshot under `nohup make test` too.
// A child inherits an ignored signal, but not a handler.
func stopIgnoringSignals() {
	for _, candidate := range []os.Signal{syscall.SIGHUP, os.Interrupt} {
		if signal.Ignored(candidate) {
			signal.Notify(make(chan os.Signal, 1), candidate)
		}
	}
}

// dependOnSources has `go test` run a package again after any change to the binary's sources.
// Its cache knows only a test's imports, and the files and variables that a running test looks at.
var dependOnSources = sync.OnceFunc(func() {
	_ = os.Getenv("EARSHOT_TEST_BINARY")
	if moduleRoot == "" {
		return
	}
	_ = filepath.WalkDir(moduleRoot, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != moduleRoot && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		return nil
	})
})
