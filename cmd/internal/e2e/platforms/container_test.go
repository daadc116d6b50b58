//go:build full && linux

package platforms

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"earshot/cmd/internal/testenv"
)

// An image is what the Dockerfile describes, built without an engine.
type image struct {
	root, entryPoint string
	env              []string
}

func buildImage(t *testing.T, root string) image {
	content, err := os.ReadFile(filepath.Join(repo, "Dockerfile"))
	testenv.Must(t, err)
	instruction := func(pattern string) string {
		match := regexp.MustCompile(`(?m)^` + pattern + `$`).FindStringSubmatch(strings.ReplaceAll(string(content), "\\\n", ""))
		if match == nil {
			t.Fatalf("the Dockerfile has no line like %s", pattern)
		}
		return match[1]
	}
	build := strings.ReplaceAll(instruction(`RUN (.*)`), instruction(`COPY --from=build (\S+) /`)+"/", root+"/")
	tool(t, repo, []string{"TARGETARCH=" + runtime.GOARCH, "VERSION=test"}, "unshare", "--user", "--map-root-user", "--mount", "--pid", "--fork", "--mount-proc", "sh", "-c", build)
	testenv.Must(t, os.Mkdir(filepath.Join(root, "proc"), 0o755)) // as an engine does
	testenv.Must(t, os.Chmod(root, 0o555))                        // there it is root's
	return image{root: root, entryPoint: instruction(`ENTRYPOINT \["([^"]*)"\]`), env: strings.Fields(instruction(`ENV (.*)`))}
}

// run is `docker run -i --user ID:ID -e VARS`. The id has no account, so its home is /, and stands for the folder's owner outside.
func (i image) run(t *testing.T, id string, vars ...string) *exec.Cmd {
	cmd := exec.Command("unshare", "--map-user="+id, "--map-group="+id, "--mount", "--net", "--pid", "--kill-child", "--mount-proc", "--root="+i.root, i.entryPoint)
	cmd.Env = slices.Concat([]string{"HOME=/"}, vars, i.env)
	testenv.Must(t, cmd.Err)
	return cmd
}

func TestContainersMeetTheHost(t *testing.T) {
	t.Parallel()
	host := testenv.New(t).WithTmux()
	image := buildImage(t, filepath.Join(host.Root, "image"))
	bus := filepath.Join(image.root, "bus")
	if info, err := os.Stat(bus); err != nil || info.Mode().Perm() != 0o777 {
		t.Fatalf("without a volume, not every user can write to /bus: %v %v", info, err)
	}
	testenv.Must(t, os.Mkdir(host.Dir, 0o700))
	testenv.Must(t, syscall.Mount(host.Dir, bus, "", syscall.MS_BIND, ""))
	t.Cleanup(func() { _ = syscall.Unmount(bus, syscall.MNT_DETACH) })

	check := image.run(t, "4242")
	check.Args = append(check.Args, "--check")
	if outcome := host.Finish(check); outcome.Code != 0 || !strings.Contains(outcome.Stdout, "/bus is writable") || !strings.Contains(outcome.Stdout, "need private state") {
		t.Errorf("--check in the container: %+v", outcome)
	}

	ann := host.Agent("ann")
	pane(host, "ann")
	boxed := host.Connect(testenv.Peer{}, image.run(t, "4242", "EARSHOT_NAME=boxed"))
	if health := boxed.Call("health", nil); !health.Writable || !strings.Contains(health.Text, `"/bus"`) || !health.Agent("ann").Online {
		t.Fatalf("health in the container: %s", health.Text)
	}
	boxedPane := pane(host, "boxed") // before the host has sent anything
	converse(t, ann, "ann", boxed, "boxed")
	shows(host, boxedPane, "grüße from ann", "返信 from boxed")

	// Both are process 1, each in its own namespace.
	other := host.Connect(testenv.Peer{}, image.run(t, "1000", "EARSHOT_NAME=other", "HOME="))
	converse(t, other, "other", boxed, "boxed")
	shows(host, pane(host, "other"), "grüße from other")

	time.Sleep(16 * time.Second) // longer than a name is kept without a heartbeat
	ann.Refused("join", testenv.Args{"name": "boxed"}, "held", "pid 1,")
	other.Refused("join", testenv.Args{"name": "boxed"}, "held")
	boxed.Refused("join", testenv.Args{"name": "ann"}, "held")

	other.Close()
	if ann.Call("agents", nil).Agent("other").Online {
		t.Error("a container that has exited is still online")
	}
	boxed.Kill()
	ann.Refused("join", testenv.Args{"name": "boxed"}, "held") // its death cannot be proved from here
	testenv.Eventually(t, "the name of a killed container is free", func() bool {
		return !ann.Begin("join", testenv.Args{"name": "boxed"}).Result().IsError
	})
}
