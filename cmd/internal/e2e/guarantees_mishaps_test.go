//go:build unix

package e2e

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"earshot/cmd/internal/testenv"
)

// underStrace prepares earshot to run under strace, or skips the test.
func underStrace(e *testenv.Env, options string, args ...string) *exec.Cmd {
	strace, err := exec.LookPath("strace")
	if err == nil {
		err = e.Program(strace, "-o", os.DevNull, "true").Run()
	}
	if err != nil {
		e.T.Skipf("this test needs a working strace: %v", err)
	}
	return e.Program(strace, slices.Concat([]string{"-f", "-qq"}, strings.Fields(options), []string{testenv.Binary}, args)...)
}

func wantInOrder(t *testing.T, text string, patterns ...string) {
	t.Helper()
	if !regexp.MustCompile("(?s)" + strings.Join(patterns, ".*")).MatchString(text) {
		t.Errorf("wanted, in this order, %q in:\n%s", patterns, text)
	}
}

// stallOnOutput starts earshot and reads no more than the first byte that it prints.
func stallOnOutput(e *testenv.Env, args ...string) *os.Process {
	command := e.Command(args...)
	out, err := command.StdoutPipe()
	testenv.Must(e.T, err)
	testenv.Must(e.T, command.Start())
	e.T.Cleanup(func() { _, _ = command.Process.Kill(), command.Wait() })
	_, err = out.Read(make([]byte, 1))
	testenv.Must(e.T, err)
	return command.Process
}

// suspend returns once a child has stopped.
func suspend(t *testing.T, child *os.Process) {
	testenv.Must(t, child.Signal(syscall.SIGSTOP))
	t.Cleanup(func() { _ = child.Signal(syscall.SIGCONT) })
	_, err := syscall.Wait4(child.Pid, nil, syscall.WUNTRACED, nil)
	testenv.Must(t, err)
}

func TestAHolderSuspendedWithTheLockOnlyDelaysOthers(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	e.Run("register", "bob")
	lock := strings.TrimSuffix(e.Log("bob"), "jsonl") + "lock"
	sleeper := underStrace(e, "-o /dev/null -P "+filepath.Base(lock)+" -e trace=linkat -e inject=linkat:signal=SIGSTOP:when=1", "send", "bob", "from the sleeper")
	sleeper.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	testenv.Must(t, sleeper.Start())
	ended := make(chan error, 1)
	go func() { ended <- sleeper.Wait() }()
	defer func() {
		if t.Failed() {
			_ = syscall.Kill(-sleeper.Process.Pid, syscall.SIGKILL)
		}
	}()

	testenv.Eventually(t, "the sleeper has the lock", func() bool { return contentOf(lock) != "" })

	e.Run("send", "bob", "from the waiter")
	wantTexts(t, e.JSON("messages", "--as", "bob"), "from the waiter")
	testenv.Eventually(t, "the sleeper is done", func() bool {
		_ = syscall.Kill(-sleeper.Process.Pid, syscall.SIGCONT) // strace may stop each of its threads once
		return len(ended) > 0
	})
	testenv.Must(t, <-ended)
	wantTexts(t, e.JSON("messages", "--as", "bob"), "from the sleeper")
	if check := e.Run("check"); !strings.Contains(check, "no damaged lines") {
		t.Error(check)
	}
}

// onSmallDisk moves the folder to a tmpfs in a private mount namespace, which
// it reaches through /proc. It skips the test where there are no namespaces.
func onSmallDisk(t *testing.T) (e *testenv.Env, remount func(options string)) {
	e = testenv.New(t)
	testenv.Must(t, os.Mkdir(e.Dir, 0o700))
	unshare, _ := exec.LookPath("unshare")
	mount, _ := exec.LookPath("mount")
	const script = `"$0" -t tmpfs -o size=512k tmpfs "$1" || exit; echo 0; while read -r options; do "$0" -o "remount,$options" tmpfs "$1"; echo $?; done`
	keeper := e.Program(unshare, "--map-root-user", "--mount", "--propagation", "private", "/bin/sh", "-c", script, mount, e.Dir)
	orders, err := keeper.StdinPipe()
	testenv.Must(t, err)
	out, err := keeper.StdoutPipe()
	testenv.Must(t, err)
	answers := bufio.NewScanner(out)
	t.Cleanup(func() { _, _ = orders.Close(), keeper.Wait() })
	if keeper.Start() != nil || !answers.Scan() {
		t.Skip("this test needs unshare, mount, and a kernel that lets this user have a mount namespace")
	}
	e.Dir = fmt.Sprintf("/proc/%d/root%s", keeper.Process.Pid, e.Dir)
	e.Vars["EARSHOT_DIR"] = e.Dir
	return e, func(options string) {
		testenv.Eventually(t, "no open file keeps the disk from becoming "+options, func() bool {
			fmt.Fprintln(orders, options)
			return answers.Scan() && answers.Text() == "0"
		})
	}
}

func TestAFullDiskLosesNothing(t *testing.T) {
	t.Parallel()
	e, _ := onSmallDisk(t)
	ann, bob := e.Agent("ann"), e.Agent("bob")
	ballast := filepath.Join(e.Dir, "ballast")
	putFile(t, ballast, strings.Repeat("x", 200_000))
	ann.Send("bob", "before")
	ann.Refused("send", testenv.Args{"to": "bob", "text": strings.Repeat("too much ", 100_000)}, "is full", "free some space")
	ann.Refused("send", testenv.Args{"to": "bob", "text": "no room"}, "is full")
	for _, args := range [][]string{{"send", "bob", "no room"}, {"send", "newcomer", "no room"}, {"check"}} {
		if outcome := e.Try(args...); outcome.Code != 1 || !strings.Contains(outcome.Stdout+outcome.Stderr, "is full") {
			t.Errorf("%q on a full disk: %+v", args, outcome)
		}
	}
	mailOutlastsTheTrouble(t, e, ann, bob, "is full", func() { testenv.Must(t, os.Remove(ballast)) })
}

func TestAFolderGoneReadOnlyLosesNothing(t *testing.T) {
	t.Parallel()
	e, remount := onSmallDisk(t)
	ann, bob := e.Agent("ann"), e.Agent("bob")
	ann.Send("bob", "before")
	remount("ro")
	ann.Refused("send", testenv.Args{"to": "bob", "text": "no way"}, "read-only", "MCP tools", "writable_roots")
	if outcome := e.Try("send", "bob", "no way"); outcome.Code != 1 || !strings.Contains(outcome.Stderr, "read-only") {
		t.Errorf("a send to a read-only folder: %+v", outcome)
	}
	mailOutlastsTheTrouble(t, e, ann, bob, "read-only", func() { remount("rw") })
}

// mailOutlastsTheTrouble reads while nothing can be written, and goes on after the mend without a restart.
func mailOutlastsTheTrouble(t *testing.T, e *testenv.Env, ann, bob *testenv.Client, cause string, mend func()) {
	t.Helper()
	if health := ann.Call("health", nil); health.Writable || !strings.Contains(health.Problem, cause) {
		t.Errorf("health is %s", health.Text)
	}
	if history := e.JSON("history"); len(history.History) != 1 {
		t.Errorf("the history is %s", history.Text)
	}
	wantTexts(t, bob.Call("messages", nil), "before")
	wantTexts(t, bob.Call("messages", nil))

	mend()
	ann.Send("bob", "after")
	wantTexts(t, bob.Call("messages", nil), "after")
	bob.Close()
	wantTexts(t, e.Agent("bob").Call("messages", nil))
}
