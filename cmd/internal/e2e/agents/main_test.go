//go:build full && linux

// Package agents tests earshot with the real Claude Code, Codex, Gemini CLI and
// OpenCode, which `make test-agents` installs. Their terminal UIs run in tmux
// against a scripted model, with dummy keys and no network but loopback.
package agents

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"earshot/cmd/internal/testenv"
)

// installed holds the CLIs' programs, and node is the Node.js that runs some of them.
var installed, node string

func TestMain(m *testing.M) {
	testenv.EnterNamespaces()
	if err := furnishNamespaces(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	testenv.Main(m)
}

func furnishNamespaces() error {
	repo, _ := filepath.Abs("../../../..")
	installed = filepath.Join(repo, ".cache/agents/node_modules/.bin")
	_, missing := os.Stat(installed)
	nodePath, err := exec.Command("node", "-p", "process.execPath").Output()
	if err := errors.Join(missing, err); err != nil {
		return fmt.Errorf("run these tests with `make test-agents`: %w", err)
	}
	node = strings.TrimSpace(string(nodePath))
	goDirs, err := exec.Command("go", "env", "GOROOT", "GOCACHE", "GOMODCACHE").Output()
	if err != nil {
		return err
	}
	return privateTmp(append(strings.Split(string(goDirs), "\n"), repo, filepath.Dir(node), filepath.Dir(os.Args[0])))
}

// privateTmp keeps the CLIs from the user's sockets with an empty /tmp, in which only the given folders stay visible.
func privateTmp(keep []string) error {
	old, err := os.Open("/tmp")
	if err != nil {
		return err
	}
	defer old.Close()
	err = unix.Mount("tmpfs", "/tmp", "tmpfs", 0, "")
	for _, dir := range keep {
		if rest, under := strings.CutPrefix(dir, "/tmp/"); under && err == nil {
			err = errors.Join(os.MkdirAll(dir, 0o700), unix.Mount(fmt.Sprintf("/proc/self/fd/%d/%s", old.Fd(), rest), dir, "", unix.MS_BIND|unix.MS_REC, ""))
		}
	}
	return err
}
