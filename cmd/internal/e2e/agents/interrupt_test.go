//go:build full && linux

package agents

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"earshot/mesh"
	"earshot/mesh/mail"
)

var interruptible = []string{"claude", "codex", "gemini", "opencode", "kilo"}

// inBackground has the calls with which a CLI leaves a chore running after its turn.
var inBackground = map[string]string{
	"claude": `Bash {"command":"sh chore.sh task","run_in_background":true}`,
	"codex":  `exec_command {"cmd":"sh chore.sh task","yield_time_ms":500,"sandbox_permissions":"require_escalated","justification":"May I?"}`,
	"gemini": `run_shell_command {"command":"sh chore.sh task","is_background":true}`,
}

// askForChore returns once the command runs, for which the turn then waits.
func (t *terminal) askForChore(file string) chore {
	t.T.Helper()
	t.write("project/chore.sh", "while :; do echo x >>$1; sleep 0.2; done\n")
	t.Run("send", "--as", "ann", "--expect-reply", t.label, "task:chore:"+file)
	return t.approveChore(file)
}

func (t *terminal) expectInterrupt(code int, words string) {
	t.T.Helper()
	if got := t.Try("interrupt", t.label); got.Code != code || !strings.Contains(got.Stdout+got.Stderr, words) {
		t.T.Fatalf("want exit %d and %q, got %+v\n%s", code, words, got, t.screen())
	}
}

func (t *terminal) staysIdleFor(span time.Duration) {
	t.T.Helper()
	asked := len(t.requests())
	time.Sleep(span)
	if len(t.requests()) > asked || t.agent(t.label).Activity != mesh.Idle {
		t.T.Errorf("it is %s, and its model was asked %d times:\n%s", t.agent(t.label).Activity, len(t.requests())-asked, t.screen())
	}
}

func TestAnInterruptEndsTheTurnAndItsCommandAndNothingElse(t *testing.T) {
	t.Parallel()
	for _, cli := range interruptible {
		t.Run(cli, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, cli)
			w.setup()
			bob := w.open("bob", cli).join()
			var task chore
			if call := inBackground[cli]; call != "" {
				w.write("project/chore.sh", "while :; do echo x >>$1; sleep 0.2; done\n")
				bob.enter("please use " + call)
				task = bob.approveChore("task")
				bob.awaitIdle()
			}

			interruptsACommand(bob)
			if task.terminal != nil && !task.isRunning() {
				t.Errorf("the background task has ended:\n%s", bob.screen())
			}
			interruptsARequest(bob)

			bob.enter("please touch " + filepath.Join(w.project, "touched"))
			bob.awaitScreen(programs[cli].dialog)
			bob.await("it is blocked", func() bool { return w.agent("bob").Activity == mesh.Blocked })
			bob.expectInterrupt(1, "on a dialog")
			time.Sleep(time.Second) // a dialog ignores the keys of its first moment
			bob.approve()
			bob.awaitIdle()
		})
	}
}

func interruptsACommand(bob *terminal) {
	const draft = "my unsent draft"
	command := bob.askForChore("job")
	for _, note := range []string{"note:before", "note:also"} {
		bob.Run("send", "--as", "human", "bob", note)
		time.Sleep(time.Second) // for its bell to be queued
	}
	bob.press("-l", draft)
	bob.awaitScreen(draft)

	asked := len(bob.requests())
	bob.expectInterrupt(0, "interrupted bob")
	time.Sleep(time.Second)
	if command.isRunning() || len(bob.requests()) > asked {
		bob.T.Errorf("the command or the turn goes on:\n%s", bob.screen())
	}
	bob.expectInterrupt(0, "bob was not working")
	bob.staysIdleFor(pastReminder)
	if screen := bob.screen(); !strings.Contains(screen, draft) {
		bob.T.Errorf("the draft is gone:\n%s", screen)
	}
	told := bob.JSON("messages", "--as", "ann").Messages
	if len(told) != 1 || told[0].Notice != mail.NoticeIdle || !told[0].Quiet || !strings.Contains(told[0].Text, "interrupted by the person") {
		bob.T.Errorf("the asker was told %+v", told)
	}

	bob.press("C-u")
	bob.Run("send", "bob", "note:after")
	bob.awaitMail("note:after")
	if !strings.Contains(bob.last().all(fromUser), "please join as bob") {
		bob.T.Errorf("the conversation is a new one:\n%s", bob.screen())
	}
}

func interruptsARequest(bob *terminal) {
	bob.Run("send", "--as", "ann", "--expect-reply", "bob", "task:endless:1")
	bob.awaitEndlessWork()
	bob.expectInterrupt(0, "interrupted bob")
	bob.staysIdleFor(settle)
	bob.Run("send", "bob", "note:again")
	bob.awaitMail("note:again")
}

func TestAnInterruptLeavesClaudesSubagentInTheBackground(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "claude")
	w.setup()
	bob := w.open("bob", "claude").join()
	bob.enter(`please use Agent {"description":"Tests","prompt":"seat-sub please work","subagent_type":"general-purpose","run_in_background":true}`)
	bob.awaitScreen("Waiting for 1 background agent")
	bob.expectInterrupt(0, "bob was not working")

	command := bob.askForChore("job")
	bob.expectInterrupt(0, "interrupted bob")
	command.expectEnded("the interrupt")
	select {
	case w.model.release <- struct{}{}:
	default:
		t.Errorf("the subagent's request has ended:\n%s", bob.screen())
	}
}

// Gemini's title goes on saying that it works.
func TestAnInterruptTypesNothingIntoGeminisDialogAtALimit(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "gemini")
	w.setup()
	bob := w.open("bob", "gemini").join()
	bob.enter(cue(reply{limitedUntil: time.Now().Add(time.Hour)}))
	bob.awaitScreen("Usage limit reached")
	bob.expectInterrupt(1, "on a dialog")
	bob.await("it is blocked", func() bool { return w.agent("bob").Activity == mesh.Blocked })
}

// No prompt tells the plugin of this one.
func TestAnInterruptEndsACommandThatBeganOpenCodesSession(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "opencode")
	w.setup()
	bob := w.open("bob", "opencode").join()
	w.write("project/chore.sh", "while :; do echo x >>$1; sleep 0.2; done\n")
	bob.command("/new")
	time.Sleep(settle)
	bob.press("!")
	bob.command("sh chore.sh job")
	command := chore{terminal: bob, file: "project/job"}
	bob.await("the command runs", func() bool { return bob.read(command.file) != "" })
	time.Sleep(settle)
	bob.expectInterrupt(0, "interrupted bob")
	command.expectEnded("the interrupt")
}

func TestAnInterruptSaysWhyItCannotEndATurn(t *testing.T) {
	t.Parallel()
	for why, open := range map[string]func(*testing.T) *terminal{
		"off its daemon": func(t *testing.T) *terminal {
			w := newWorld(t, "codex")
			w.setup()
			return w.open("bob", "codex", "--no-daemon").join()
		},
		"only inside tmux": func(t *testing.T) *terminal {
			w := newWorld(t, "claude")
			w.setup()
			inside := *w
			inside.Env = w.With("TMUX=", "TMUX_PANE=")
			bob := inside.open("bob", "claude")
			bob.world = w
			return bob.join()
		},
		"copy mode": func(t *testing.T) *terminal {
			w := newWorld(t, "claude")
			w.setup()
			bob := w.open("bob", "claude").join()
			w.Tmux("copy-mode", "-t", bob.pane)
			return bob
		},
		"no way into a turn of pi": func(t *testing.T) *terminal {
			w := newWorld(t, "pi")
			w.setup()
			return w.open("bob", "pi").join()
		},
	} {
		t.Run(why, func(t *testing.T) {
			t.Parallel()
			bob := open(t)
			bob.await("it is idle", func() bool { return bob.agent("bob").Activity == mesh.Idle })
			// Claude Code is busy until the hook that has said so returns.
			bob.await("it is not working", func() bool { return strings.Contains(bob.Try("interrupt", "bob").Stdout, "bob was not working") })
			bob.Run("send", "--as", "ann", "--expect-reply", "bob", "task:endless:1")
			bob.awaitEndlessWork()
			bob.expectInterrupt(1, why)
			if told := bob.Run("history"); bob.agent("bob").Activity != mesh.Working || strings.Contains(told, "interrupted") {
				t.Errorf("it is %s, and the mail is:\n%s", bob.agent("bob").Activity, told)
			}
		})
	}
}

// BenchmarkInterrupt measures from the start of `earshot interrupt` until it has exited and the agent's command has written its last.
func BenchmarkInterrupt(b *testing.B) {
	for _, cli := range interruptible {
		b.Run(cli, func(b *testing.B) {
			w := newWorld(b, cli)
			w.setup()
			bob := w.open("bob", cli).join()
			var delays []time.Duration
			for b.Loop() {
				command := bob.askForChore(fmt.Sprint("job", len(delays)))
				start := time.Now()
				bob.expectInterrupt(0, "interrupted bob")
				took := time.Since(start)
				command.expectEnded("the interrupt")
				delays = append(delays, max(took, command.lastWrite().Sub(start)))
			}
			slices.Sort(delays)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(delays[len(delays)/2].Milliseconds()), "median-ms")
			b.ReportMetric(float64(delays[len(delays)-1].Milliseconds()), "max-ms")
		})
	}
}

func (c chore) lastWrite() time.Time {
	info, err := os.Stat(filepath.Join(c.Home, c.file))
	if err != nil {
		c.T.Fatal(err)
	}
	return info.ModTime()
}
