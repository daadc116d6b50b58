//go:build linux && full

// Package limits gives earshot too much under a cap of 256 MB, and ten times
// the usual to see how its cost grows. The race detector cannot run under the cap.
package limits

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"earshot/cmd/internal/testenv"
	"earshot/mesh"
)

func TestMain(m *testing.M) { testenv.Main(m) }

type args = testenv.Args

const mib = 1 << 20

// capped prepares earshot with 256 MB of memory, and with a minute of processor time so that a slow way shows too.
func capped(e *testenv.Env, arguments ...string) *exec.Cmd {
	// Threads' stacks count as data, so the number of cores must not matter.
	return e.With("GOMAXPROCS=2").Program("/bin/sh", append([]string{"-c", `ulimit -d 262144 && ulimit -t 60 && exec "$0" "$@"`, testenv.Binary}, arguments...)...)
}

func cappedAgent(e *testenv.Env, name string) *testenv.Client {
	return e.Connect(testenv.Peer{}, capped(e, "mcp", "--name", name))
}

type cost struct {
	cpu  time.Duration
	peak int // kB resident
}

// finish checks that a server still works, ends it, and returns what it used.
func finish(t *testing.T, server *testenv.Client) (used cost) {
	t.Helper()
	server.Call("health", nil)
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", server.Cmd.Process.Pid))
	testenv.Must(t, err)
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	used.peak, _ = strconv.Atoi(strings.Fields(peak)[0])
	server.Close()
	used.cpu = server.Cmd.ProcessState.UserTime() + server.Cmd.ProcessState.SystemTime()
	t.Logf("%v of processor time, %d MB resident at most", used.cpu.Round(time.Millisecond), used.peak>>10)
	return used
}

// endless repeats its text for ever.
type endless string

func (text endless) Read(p []byte) (int, error) {
	return copy(p, bytes.Repeat([]byte(text), len(p)/len(text)+1)), nil
}

func TestEachArgumentPastItsLimitIsRefused(t *testing.T) {
	huge := strings.Repeat("a, ", 7*mib/3)
	for _, c := range []struct {
		tool, argument string
		justOver       any
		others         args
	}{
		{"send", "text", strings.Repeat("a", mesh.MaxText+1), args{"to": "ann"}},
		{"send", "to", strings.Repeat("a,", 2049), args{"text": "a"}},
		{"send", "reply_to", strings.Repeat("a", 65), args{"to": "ann", "text": "a"}},
		{"join", "name", strings.Repeat("a", 129), args{}},
		{"join", "about", strings.Repeat("a", 501), args{"name": "ann"}},
		{"join", "groups", strings.Repeat("a,", 17), args{"name": "ann"}},
		{"ack", "ids", strings.Repeat("a,", 1001), args{}},
		{"history", "search", strings.Repeat("a", 1025), args{}},
		{"history", "agent", strings.Repeat("a", 129), args{}},
		{"history", "before", "a." + strings.Repeat("_", 7*mib), args{}},
		{"emit_change_ping", "summary", strings.Repeat("a", 501), args{}},
		{"emit_change_ping", "tag", strings.Repeat("a", 41), args{"summary": "a"}},
	} {
		t.Run(c.tool+" "+c.argument, func(t *testing.T) {
			ann := cappedAgent(testenv.New(t), "ann")
			for _, c.others[c.argument] = range []any{c.justOver, huge} {
				ann.Refused(c.tool, c.others)
			}
			finish(t, ann)
		})
	}
}

func TestARequestPastItsLimitIsRefused(t *testing.T) {
	const call = `{"jsonrpc":"2.0","id":"big","method":"tools/call","params":{"name":"agents",`
	for name, request := range map[string]io.Reader{
		"a line of 400 MB":   io.MultiReader(strings.NewReader(call+`"x":"`), io.LimitReader(endless("a"), 400*mib), strings.NewReader(`"}}`)),
		"millions of values": strings.NewReader(call + `"_meta":{"x":[` + strings.Repeat(`{"":0},`, mib) + `0]}}}`),
		"millions of levels": strings.NewReader(call + `"_meta":{"x":` + strings.Repeat("[", 3*mib) + strings.Repeat("]", 3*mib) + `}}}`),
	} {
		t.Run(name, func(t *testing.T) {
			ann := cappedAgent(testenv.New(t), "ann")
			_, _ = io.Copy(ann.Stdin, io.MultiReader(request, strings.NewReader("\n")))
			finish(t, ann)
			if len(ann.Others) != 1 || (<-ann.Others).Error == nil {
				t.Error("the request got no error")
			}
		})
	}
}

func TestAClientNameOfMegabytesIsShortened(t *testing.T) {
	e := testenv.New(t)
	client := e.Connect(testenv.Peer{Name: strings.Repeat("a ", 3*mib)}, capped(e, "mcp"))
	client.Send("bob", "hello")
	finish(t, client)
}

func TestPipelinedRequestsWaitTheirTurn(t *testing.T) {
	for _, c := range []struct {
		name     string
		requests int
		args     args
	}{
		{"long messages", 100, args{"to": "bob", "text": strings.Repeat("a", mesh.MaxText)}},
		{"many messages", 20_000, args{"to": "bob", "text": ""}},
		{"long messages that await answers", 100, args{"to": "bob", "text": strings.Repeat("a", mesh.MaxText), "wait": 240}},
	} {
		t.Run(c.name, func(t *testing.T) {
			e := testenv.New(t)
			ann := cappedAgent(e, "ann")
			e.Agent("bob")
			// A lock that was left behind holds the first call up for five seconds, and the rest behind it.
			testenv.Must(t, os.WriteFile(strings.TrimSuffix(e.Log("bob"), "jsonl")+"lock", []byte("stuck"), 0o600))
			calls := []testenv.Pending{ann.Begin("send", args{"to": "bob", "text": "first"})}
			for range c.requests {
				calls = append(calls, ann.Begin("send", c.args))
			}
			if c.args["wait"] != nil {
				if refusal := calls[c.requests].Await().Error; refusal == nil || !strings.Contains(refusal.Message, "waiting") {
					t.Errorf("the last wait got %v", refusal)
				}
				for _, call := range calls {
					call.Cancel()
				}
				testenv.Eventually(t, "the waits are over", func() bool { return !e.JSON("agents").Agent("ann").Waiting })
				calls = nil
			}
			for _, call := range calls {
				call.Result()
			}
			finish(t, ann)
		})
	}
}

func TestEndlessInputToACommandIsRefused(t *testing.T) {
	e := testenv.New(t)
	for _, arguments := range [][]string{{"send", "bob"}, {"ping", "-"}} {
		command := capped(e, arguments...)
		command.Stdin = endless("y\n")
		if outcome := e.Finish(command); outcome.Code != 2 || !strings.Contains(outcome.Stderr, "limit") {
			t.Errorf("%q: %.300v", arguments, outcome)
		}
	}
}

func TestAHugeJunkLineCostsOnlyItself(t *testing.T) {
	e := testenv.New(t)
	first := e.JSON("send", "bob", "before").ID
	log, err := os.Stat(e.Log("bob"))
	testenv.Must(t, err)
	testenv.Must(t, os.Truncate(e.Log("bob"), log.Size()+400*mib))

	ann := cappedAgent(e, "ann")
	bob := cappedAgent(e, "bob")
	ann.Call("send", args{"to": "bob", "text": "after", "reply_to": first})
	viewer := e.Daemon(capped(e, "watch", "bob"))
	mail := bob.Call("messages", nil)
	history := ann.Call("history", nil)
	if len(mail.Messages) != 2 || len(history.History) != 2 {
		t.Errorf("the mail is %s, and the history %s", mail.Text, history.Text)
	}
	if check := e.Finish(capped(e, "check")); !strings.Contains(check.Stdout, "1 damaged") {
		t.Errorf("%.300v", check)
	}
	finish(t, ann)
	finish(t, bob)
	testenv.Eventually(t, "the viewer shows both", func() bool {
		return strings.Contains(viewer.Said(), "before") && strings.Contains(viewer.Said(), "after")
	})
}

func TestTheLongestMessageToAHundredAgentsFits(t *testing.T) {
	e := testenv.New(t)
	ann := cappedAgent(e, "ann")
	ann.Call("send", args{"to": agentNames(100), "text": strings.Repeat("a", mesh.MaxText), "create": true})
	if history := ann.Call("history", nil); len(history.History) != 1 {
		t.Errorf("the history is %.300s", history.Text)
	}
	finish(t, ann)
}

func agentNames(count int) (names []string) {
	for i := range count {
		names = append(names, fmt.Sprint("a", i))
	}
	return names
}

func TestTenTimesTheJobCostsAtMostTenTimesAsMuch(t *testing.T) {
	readAll := func(ann *testenv.Client, tool string, arguments args) {
		for result := ann.Call(tool, arguments); result.Remaining > 0 && tool == "messages" || result.NextBefore != ""; {
			arguments["before"] = result.NextBefore
			result = ann.Call(tool, arguments)
		}
	}
	for name, job := range map[string]func(e *testenv.Env, ann *testenv.Client, scale int){
		"messages": func(_ *testenv.Env, ann *testenv.Client, scale int) {
			for i := range 300 * scale {
				ann.Send("bob", fmt.Sprint("message ", i))
			}
			readAll(ann, "history", args{})
			ann.Call("join", args{"name": "bob"})
			readAll(ann, "messages", args{})
		},
		"agents": func(e *testenv.Env, ann *testenv.Client, scale int) {
			for _, name := range agentNames(20 * scale) {
				e.Run("register", name)
			}
			for range 10 {
				ann.Send("*", "hello")
				ann.Call("agents", nil)
			}
			readAll(ann, "history", args{})
		},
		"text": func(_ *testenv.Env, ann *testenv.Client, scale int) {
			for range 10 {
				ann.Send("ann", strings.Repeat("word \u202e\n", 10_000*scale))
			}
			readAll(ann, "history", args{"search": "WORD"})
		},
	} {
		t.Run(name, func(t *testing.T) {
			var costs []cost
			for _, scale := range []int{1, 10} {
				e := testenv.New(t)
				ann := cappedAgent(e, "ann")
				job(e, ann, scale)
				costs = append(costs, finish(t, ann))
			}
			// Processor time varies with the machine's load, but a square law would show as a hundred times.
			if usual, tenfold := costs[0], costs[1]; tenfold.cpu > 25*usual.cpu || tenfold.peak > 10*usual.peak {
				t.Errorf("the cost grew from %+v to %+v", usual, tenfold)
			}
		})
	}
}
