//go:build full && linux

// Package leaving tests when a team that is left alone calls the person, with real
// processes on the real clock. The CLIs are played, and tmux is off unless `run` needs it.
package leaving

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"earshot/cmd/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func newWorld(t *testing.T) *testenv.Env {
	t.Parallel()
	return testenv.New(t).RecordAlerts()
}

// An agent is a Claude Code session with hooks and a bell, played by the test.
type agent struct {
	*testenv.Client
	t     testing.TB
	bells chan string
}

func startAgent(e *testenv.Env, name string) agent {
	e.T.Helper()
	a := agent{t: e.T, bells: make(chan string, 16)}
	dir, err := os.MkdirTemp(e.Root, "")
	testenv.Must(e.T, err)
	socket := filepath.Join(dir, fmt.Sprint(os.Getpid(), ".sock"))
	listener, err := net.Listen("unix", socket)
	testenv.Must(e.T, err)
	e.Cleanup(func() { listener.Close() })
	go a.listen(listener)
	inbox := e.With("CLAUDE_CODE_MESSAGING_SOCKET="+socket, "CLAUDE_CODE_MESSAGING_TOKEN=token", "CLAUDE_CODE_SESSION_ID=one")
	a.Client = inbox.Connect(testenv.Peer{Name: "claude-code", Protocol: testenv.Stateless}, inbox.Command("mcp"))
	a.Call("join", testenv.Args{"name": name})
	a.endTurn()
	return a
}

func (a agent) listen(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		lines := bufio.NewScanner(conn)
		lines.Scan() // the token
		var bell struct{ Message struct{ Content string } }
		if lines.Scan() && json.Unmarshal(lines.Bytes(), &bell) == nil {
			a.bells <- bell.Message.Content
		}
		conn.Close()
	}
}

func (a agent) hook(event, text string) {
	a.Begin("hook", testenv.Args{"event": event, "session": "one", "text": text}).Await()
}

func (a agent) endTurn() { a.hook("Stop", "") }

// wake begins the turn that the next bell starts, and fetches in it.
func (a agent) wake() testenv.Result {
	a.t.Helper()
	select {
	case bell := <-a.bells:
		a.hook("UserPromptSubmit", bell)
	case <-time.After(3 * time.Minute):
		a.t.Fatal("no bell came")
	}
	return a.Call("messages", nil)
}

// ignore has the agent hear of a notice, and end its turn.
func (a agent) ignore(notice string) {
	a.t.Helper()
	if got := a.wake(); len(got.Messages) != 1 || got.Messages[0].Notice != notice {
		a.t.Fatalf("want the notice %s, got %s", notice, got.Text)
	}
	a.endTurn()
}

func (a agent) ask(to string) {
	a.Call("send", testenv.Args{"to": to, "text": "job", "expect_reply": true})
}

// teamAtWork returns an idle lead that awaits a worker, which is in its turn.
func teamAtWork(e *testenv.Env) (lead, worker agent) {
	lead = startAgent(e, "lead")
	worker = startAgent(e, "worker")
	lead.ask("worker")
	worker.wake()
	return lead, worker
}

// theKeeper waits until exactly one process keeps the watch.
func theKeeper(e *testenv.Env) int {
	e.T.Helper()
	return testenv.EventuallyValue(e.T, "one process keeps the watch", e.Keepers, func(pids []int) bool {
		return len(pids) == 1 && !e.Runs("--detach")
	})[0]
}

func awaitNoKeeper(e *testenv.Env) {
	e.T.Helper()
	testenv.Eventually(e.T, "no keeper is left", func() bool { return len(e.Keepers()) == 0 })
}

func signalAll(t *testing.T, signal syscall.Signal, pids ...int) {
	for _, pid := range pids {
		testenv.Must(t, syscall.Kill(pid, signal))
	}
}
