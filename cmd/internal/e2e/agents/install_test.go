//go:build full && linux

package agents

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"earshot/cmd/internal/testenv"
)

// make runs a target in a fresh clone of the last commit, and returns the clone.
func (w *world) make(args ...string) string {
	w.T.Helper()
	goEnv, err := exec.Command("go", "env", "GOROOT", "GOCACHE", "GOMODCACHE").Output()
	testenv.Must(w.T, err)
	goDirs := strings.Split(string(goEnv), "\n")
	builder := *w
	builder.Env = w.With("PATH="+goDirs[0]+"/bin:/usr/bin:/bin", "GOCACHE="+goDirs[1], "GOMODCACHE="+goDirs[2],
		"REPO="+filepath.Dir(cache), "CLONE="+filepath.Join(w.Root, "clone"))
	builder.sh(`git clone -q "file://$REPO" "$CLONE" && make -C "$CLONE" ` + strings.Join(args, " "))
	return builder.Vars["CLONE"]
}

func TestTheArchivesBinaryGetsARequestAnswered(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "claude", "codex")
	clone := w.make("dist", "VERSION=v9", "TARGETS=linux/"+runtime.GOARCH)
	name := "earshot-v9-linux-" + runtime.GOARCH
	if out, err := exec.Command("tar", "-xf", filepath.Join(clone, "dist", name+".tar.gz"), "-C", w.Home).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	testenv.Must(t, os.RemoveAll(clone))
	w.StandIn("earshot", "exit 127") // the unpacked folder is not on the PATH

	w.sh("../" + name + "/earshot setup")
	w.getsRequestsAnswered(filepath.Join(w.Home, name, "earshot"))
}

func TestTheInstalledBinaryGetsARequestAnswered(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "claude", "codex")
	prefix := filepath.Join(w.Home, ".local")
	testenv.Must(t, os.RemoveAll(w.make("install", "PREFIX="+prefix)))
	w.Env = w.With("PATH=" + prefix + "/bin:" + w.Vars["PATH"])

	w.sh("earshot setup")
	w.getsRequestsAnswered(filepath.Join(prefix, "bin", "earshot"))
}

// getsRequestsAnswered starts Claude Code and Codex the ordinary way, and has each ask the other.
func (w *world) getsRequestsAnswered(binary string) {
	claude := w.open("one", "claude")
	codex := w.open("two", "codex")
	claude.awaitName("claude")
	codex.awaitName("codex")
	w.expectServersRun(binary)

	claude.prompt(`please call send {"to":"codex","text":"task:quick:1","expect_reply":true}`)
	claude.awaitMail("result:quick")
	codex.awaitIdle()
	codex.prompt(`please call send {"to":"claude","text":"job:codex:back","expect_reply":true}`)
	codex.awaitMail("result:back")
	if open := w.openRequests(); len(open) > 0 {
		w.T.Errorf("still open: %q", open)
	}
	w.expectNotices()
}

// expectServersRun checks that this world has MCP servers, and that each runs the given file.
func (w *world) expectServersRun(binary string) {
	w.T.Helper()
	want, err := filepath.EvalSymlinks(binary)
	testenv.Must(w.T, err)
	var running []string
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		environ, _ := os.ReadFile(process + "/environ")
		args, _ := os.ReadFile(process + "/cmdline")
		if strings.Contains(string(environ), "HOME="+w.Home+"\x00") && strings.Contains(string(args), "earshot\x00mcp\x00") {
			program, _ := os.Readlink(process + "/exe")
			running = append(running, program)
		}
	}
	if !slices.Equal(slices.Compact(running), []string{want}) {
		w.T.Fatalf("the servers run %q, want %s", running, want)
	}
}
