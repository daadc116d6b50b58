//go:build full && linux

package agents

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func TestClaudeIsToldItsNameAfterClearAndNotRemindedDuringATask(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "claude")
	w.setup()
	bob := w.open("bob", "claude").join()
	bob.command("/clear")
	bob.await("the screen is cleared", func() bool { return !strings.Contains(bob.screen(), "finished-") })
	bob.label = "cleared"
	bob.prompt("hello")
	bob.expectToldName("bob")

	w.Run("send", "--as", "ann", "--expect-reply", "bob", "note:long, please run in the background")
	bob.awaitMail("note:long")
	time.Sleep(13 * time.Second)
	if bob.bells() != 1 {
		t.Fatalf("it was reminded while its task ran:\n%s", bob.screen())
	}
	bob.await("it is reminded after the task", func() bool { return bob.bells() == 2 })
}

func TestClaudeWorksWhileTheUsersStopHookRuns(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "claude")
	w.replace(".claude/settings.json", "{", `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "touch ~/stopping; until rm ~/go; do sleep 0.2; done"}]}]},`)
	w.setup()
	bob := w.open("bob", "claude")
	bob.awaitName("claude")
	bob.enter("seat-bob hello")
	bob.await("the user's hook runs", func() bool { return w.Finish(w.Program("/bin/sh", "-c", "test -e ~/stopping")).Code == 0 })
	time.Sleep(settle) // earshot's own Stop hook has run by then
	bob.await("it is working", func() bool { return w.agent("claude").Activity == "working" })
	w.write("go", "")
	bob.await("it is idle", func() bool { return w.agent("claude").Activity == "idle" })
}

func TestACodexFromRunRunsNoJobAfterItHasQuit(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "codex")
	before := w.read(".codex/config.toml")
	w.setup()
	w.open("ann", "codex").prompt("please delegate")
	bob := w.run("bob", "codex")
	bob.await("it can be woken", func() bool { return w.agent("bob").Wake == programs["codex"].route })
	if roster := w.JSON("agents").Agents; len(roster) != 2 {
		t.Errorf("a subagent took a name, or a session took two: %+v", roster)
	}
	bob.command("/quit")
	bob.awaitScreen(`To reconnect|Disconnected|^\s*$`)
	w.Run("send", "--as", "zoe", "bob", "job:zoe:unseen")
	bob.await("it is offline", func() bool { return !w.agent("bob").Online })
	time.Sleep(settle)
	if w.agent("bob").Unread != 1 {
		t.Error("the job was taken unseen")
	}

	w.Run("setup", "--codex-unload")
	w.sh("codex mcp get earshot") // which reads the whole file
	w.Run("setup", "--remove")
	// Codex has added a table of its own.
	if after := w.read(".codex/config.toml"); !strings.HasPrefix(after, before) || strings.Contains(after, "hooks") || w.read(".codex/hooks.json") != "" {
		t.Errorf("removal left\n%s", after)
	}
}

const callsInABurst = 10

// callsLeft counts down the tool calls that "please burst" asks for.
func callsLeft(r request) int {
	left := callsInABurst
	for _, e := range slices.Backward(r.entries) {
		if e.role == fromTool {
			left--
		}
		if e.role == fromUser && strings.Contains(e.text, "please burst") {
			return left
		}
	}
	return 0
}

// burst returns the time from each request of one turn to the next, which is one tool call's.
func (t *terminal) burst() []time.Duration {
	asked := len(t.requests())
	t.prompt("please burst")
	requests := t.requests()[asked:]
	var calls []time.Duration
	for i := 1; i < len(requests); i++ {
		calls = append(calls, requests[i].time.Sub(requests[i-1].time))
	}
	return calls
}

// BenchmarkHooks has a session with hooks and one without take turns, and compares their tool calls.
func BenchmarkHooks(b *testing.B) {
	for _, cli := range picked() {
		b.Run(cli, func(b *testing.B) {
			start := func(flag string) *terminal {
				w := newWorld(b, cli)
				w.setup(flag)
				return w.open("bob", cli).join()
			}
			with := start("--hooks=true")
			without := start("--hooks=false")
			var plain, added []time.Duration
			for b.Loop() {
				hooked := with.burst()
				for i, call := range without.burst() {
					plain = append(plain, call)
					added = append(added, hooked[i]-call)
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(medianMilliseconds(plain), "ms/call")
			b.ReportMetric(medianMilliseconds(added), "added-ms/call")
		})
	}
}

func medianMilliseconds(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)/2].Seconds() * 1000
}
