//go:build full && linux

// Package agents tests earshot with the real agent CLIs of table_test.go,
// which `make test-agents` installs. Their terminal UIs run in tmux
// against a scripted model, with dummy keys and no network but loopback.
//
// Each CLI that mail can wake goes through these scenarios:
//
//   - It is named without a join, and keeps its name through a restart. A non-interactive run takes neither its name nor its mail.
//   - A job wakes it without an approval, and spares a draft and an open dialog.
//   - Its activity follows a turn, a dialog, an API error and an interruption. It hears of mail in the middle of a turn.
//   - Where the CLI allows it, an interrupt ends its command and nothing else, and it goes on after a usage limit.
//   - Where its dialogs can be answered, each kind is, and no race lands an answer on one that was not shown.
//   - A request ends in an answer, or in a notice of silence, a dialog or its death. An abandoned wait loses no mail.
//   - No turn or command goes on unseen after a stop, a new session, quitting or a closed terminal.
//   - An ask cannot write, --remove gives the settings back, and a missing or older earshot breaks nothing.
//
// The five that up resumes keep their role through /clear, compaction and a resume, and finish a job after every process was killed.
//
// All but Claude Code, Codex, Gemini CLI and OpenCode also keep their name through /new or /clear, sit out their longest wait,
// and take a job from Claude Code while a second terminal is open in the same folder. That last one needs claude in AGENTS.
package agents

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"earshot/cmd/internal/testenv"
)

// cache is the folder that the CLIs are installed in, and node the Node.js that runs some of them.
var cache, node string

// four are the CLIs that also meet in the tests of a team. They share one installation.
var four = []string{"claude", "codex", "gemini", "opencode"}

func nodeModules(cli string) string {
	if slices.Contains(four, cli) {
		return filepath.Join(cache, "agents/node_modules")
	}
	return filepath.Join(cache, "agent-"+cli, "node_modules")
}

// isPicked goes by make's AGENTS. Without make, all that are installed are picked.
func isPicked(cli string) bool {
	if picked := os.Getenv("EARSHOT_TEST_AGENTS"); picked != "" {
		return slices.Contains(strings.Fields(picked), cli)
	}
	_, err := os.Stat(filepath.Dir(nodeModules(cli)))
	return err == nil
}

// picked lists the CLIs that each scenario runs against.
func picked() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(programs)), func(cli string) bool { return !isPicked(cli) })
}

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
	cache = filepath.Join(repo, ".cache")
	node = filepath.Join(cache, "node-24/bin/node")
	if _, err := os.Stat(node); err != nil {
		return fmt.Errorf("run these tests with `make test-agents`: %w", err)
	}
	goDirs, err := exec.Command("go", "env", "GOROOT", "GOCACHE", "GOMODCACHE").Output()
	if err != nil {
		return err
	}
	return privateTmp(append(strings.Split(string(goDirs), "\n"), repo, filepath.Dir(os.Args[0])))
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
