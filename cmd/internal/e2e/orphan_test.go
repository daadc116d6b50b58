//go:build unix

package e2e

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"earshot/cmd/internal/testenv"
	"earshot/mesh/view"
)

// A wrappedServer is `earshot mcp --name bob` under a shell, on pipes that outlive that shell.
type wrappedServer struct {
	*testing.T
	parent *exec.Cmd
	stdin  io.Writer
	// lines closes when the server has exited.
	lines chan string
}

func startWrapped(t *testing.T, e *testenv.Env) wrappedServer {
	serverIn, stdin, err := os.Pipe()
	testenv.Must(t, err)
	stdout, serverOut, err := os.Pipe()
	testenv.Must(t, err)
	s := wrappedServer{T: t, stdin: stdin, lines: make(chan string, 100)}
	s.parent = e.Program("/bin/sh", "-c", `exec 3<&0; earshot mcp --name bob <&3 & wait`)
	s.parent.Stdin = serverIn
	s.parent.Stdout = serverOut
	testenv.Must(t, s.parent.Start())
	serverIn.Close()
	serverOut.Close()
	go func() {
		defer close(s.lines)
		defer stdout.Close()
		lines := bufio.NewScanner(stdout)
		for lines.Scan() {
			s.lines <- lines.Text()
		}
	}()
	t.Cleanup(func() {
		stdin.Close()
		s.awaitExit()
		s.killParent()
	})
	fmt.Fprintln(stdin, initializeBody)
	expectTexts(t, nextHeard(t, s.lines), "serverInfo")
	return s
}

func (s wrappedServer) killParent() {
	_ = s.parent.Process.Kill() // which fails the second time
	_ = s.parent.Wait()
}

func (s wrappedServer) awaitExit() {
	for range s.lines {
	}
}

func (s wrappedServer) begin(tool, arguments string) {
	fmt.Fprintf(s.stdin, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`+"\n", tool, arguments)
}

func TestAServerWhoseParentWasKilledExits(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	server := startWrapped(t, e)
	server.begin("messages", `{"wait":200}`)
	awaitWaiting(e, "bob")
	server.killParent()
	e.Run("send", "bob", "for the next session")
	untilAgent(e, "bob", "offline", func(a view.Agent) bool { return !a.Online })
	server.awaitExit()
	wantTexts(t, e.JSON("messages", "--as", "bob"), "for the next session")
}

func TestAServerOutlivesALauncherWhileItsClientAnswers(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	server := startWrapped(t, e)
	server.killParent()
	expectTexts(t, nextHeard(t, server.lines), `"method":"ping"`)
	fmt.Fprintln(server.stdin, `{"jsonrpc":"2.0","id":"earshot-ping","result":{}}`)

	// This wait outlasts the time that the ping had.
	server.begin("messages", `{"wait":4.5}`)
	expectTexts(t, nextHeard(t, server.lines), `"messages":[]`)
	e.Run("send", "bob", "still served")
	server.begin("messages", "{}")
	expectTexts(t, nextHeard(t, server.lines), "still served")
	untilAgent(e, "bob", "through its mail", func(a view.Agent) bool { return a.Online && a.Unread == 0 })
}

// untilGuarded outlasts the moment after a program's start, in which earshot has not yet told its guard the pid.
const untilGuarded = "sleep 2; "

func TestARunEndsWithAKilledAsk(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	e.StandIn("codex", untilGuarded+`sleep 600 & echo $! >child; wait`)
	ann := e.Agent("ann")
	ann.Begin("ask", testenv.Args{"cli": "codex", "prompt": "hi"})
	read := func() string { return contentOf(filepath.Join(e.Home, "child")) }
	child := testenv.EventuallyValue(t, "the run has started", read, func(pid string) bool { return pid != "" })
	testenv.Must(t, ann.Cmd.Process.Kill())
	testenv.Eventually(t, "the run has ended", func() bool { return !isRunning(e, child) })
}
