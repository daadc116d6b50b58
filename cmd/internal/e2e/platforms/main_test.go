//go:build full && linux

// Package platforms tests earshot on stand-ins for what a Linux test machine
// lacks: bindfs for the mounts of WSL and Docker Desktop, Wine for Windows, and
// namespaces for a container engine. Run it with `make test-platforms`.
package platforms

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"earshot/cmd/internal/testenv"
)

var repo, _ = filepath.Abs("../../../..")

type suite struct{ *testing.M }

func (s suite) Run() int {
	defer stopWine()
	return s.M.Run()
}

func TestMain(m *testing.M) {
	testenv.EnterNamespaces()
	testenv.Main(suite{M: m})
}

// tool runs one of this machine's programs, with this machine's environment and more.
func tool(t *testing.T, dir string, vars []string, program string, args ...string) string {
	t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), vars...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, out)
	}
	return string(out)
}

func which(t *testing.T, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	testenv.Must(t, err)
	return path
}

// mirror shows a folder at a second place, as WSL shows C: at /mnt/c. File
// events and flock do not cross it, and it caches names and sizes for a second.
func mirror(t *testing.T, folder, at string) {
	t.Helper()
	testenv.Must(t, os.MkdirAll(folder, 0o700))
	testenv.Must(t, os.MkdirAll(at, 0o700))
	tool(t, "", nil, "bindfs", "--no-allow-other", folder, at)
	t.Cleanup(func() { _ = syscall.Unmount(at, syscall.MNT_DETACH) })
}

// pane waits for an agent's only pane, and returns its id.
func pane(e *testenv.Env, name string) (id string) {
	e.T.Helper()
	testenv.Eventually(e.T, name+" has a pane", func() bool {
		id = ""
		for line := range strings.Lines(e.Tmux("list-panes", "-s", "-t", "=earshot:", "-F", "#{pane_id} #{pane_title}").Stdout) {
			if fields := strings.Fields(line); len(fields) > 1 && fields[1] == name {
				if id != "" {
					e.T.Fatalf("%s has two panes", name)
				}
				id = fields[0]
			}
		}
		return id != ""
	})
	return id
}

// shows waits until a pane or its scrollback holds all of the texts, and returns both.
func shows(e *testenv.Env, pane string, texts ...string) (screen string) {
	e.T.Helper()
	failed := true
	defer func() {
		if failed {
			e.T.Log(screen[max(0, len(screen)-2000):])
		}
	}()
	testenv.Eventually(e.T, fmt.Sprintf("a pane shows %q", texts), func() bool {
		screen = e.Tmux("capture-pane", "-p", "-J", "-S", "-", "-t", pane).Stdout
		return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(screen, text) })
	})
	failed = false
	return screen
}

func hears(t *testing.T, agent *testenv.Client, text string) {
	t.Helper()
	if texts := agent.Call("messages", testenv.Args{"wait": 60}).Texts(); !slices.Equal(texts, []string{text}) {
		t.Fatalf("heard %q, want %q", texts, text)
	}
}

// converse has two agents write to each other.
func converse(t *testing.T, a *testenv.Client, aName string, b *testenv.Client, bName string) {
	t.Helper()
	a.Send(bName, "grüße from "+aName)
	hears(t, b, "grüße from "+aName)
	b.Send(aName, "返信 from "+bName)
	hears(t, a, "返信 from "+bName)
}
