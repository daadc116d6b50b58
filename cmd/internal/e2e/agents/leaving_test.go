//go:build full && linux

package agents

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"earshot/cmd/internal/testenv"
	"earshot/mesh"
	"earshot/mesh/mail"
)

// These are the cases of docs/guides/leaving.md in which a CLI has a part. Nobody fetches, and no board is open.

// leftAlone runs a test for each of the four CLIs. earshot's tmux is off, but for Gemini CLI, whose bell needs it.
func leftAlone(t *testing.T, test func(w *world, cli string), vars ...string) {
	t.Parallel()
	for _, cli := range four {
		t.Run(cli, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, cli)
			w.RecordAlerts()
			w.Env = w.With(vars...)
			if cli != "gemini" {
				w.Env = w.With("EARSHOT_TMUX=off")
			}
			w.setup()
			test(w, cli)
		})
	}
}

// teamAtWork returns an idle lead that awaits a worker, whose turn goes on until the model is released.
func (w *world) teamAtWork(cli string) (lead, worker *terminal) {
	worker = w.open("bob", cli).join()
	lead = w.open("lead", cli).join()
	lead.prompt("please assign bob=endless:1")
	worker.awaitEndlessWork()
	return lead, worker
}

// pidsBesideKeeper lists the processes that run with the world's home, but for tmux and the keeper.
func (w *world) pidsBesideKeeper() (pids []int) {
	paths, _ := filepath.Glob("/proc/[0-9]*")
	for _, path := range paths {
		var pid int
		_, _ = fmt.Sscanf(path, "/proc/%d", &pid)
		environ, _ := os.ReadFile(path + "/environ")
		name, _ := os.ReadFile(path + "/comm")
		if strings.Contains(string(environ), "HOME="+w.Home+"\x00") && !strings.HasPrefix(string(name), "tmux") && !slices.Contains(w.Keepers(), pid) {
			pids = append(pids, pid)
		}
	}
	return pids
}

func signalAll(signal syscall.Signal, pids []int) {
	for _, pid := range pids {
		_ = syscall.Kill(pid, signal) // it may have ended
	}
}

func TestLeftAloneAKilledWorkerCalls(t *testing.T) {
	leftAlone(t, func(w *world, cli string) {
		bob := w.open("bob", cli).join()
		w.Run("send", "--as", "human", "--expect-reply", "bob", "task:endless:1")
		bob.awaitEndlessWork()
		bob.kill()
		w.ExpectOneAlert(mesh.AlertMessage, "bob has left without answering")
	})
}

func TestLeftAloneAKilledTeamCalls(t *testing.T) {
	leftAlone(t, func(w *world, cli string) {
		w.teamAtWork(cli)
		signalAll(syscall.SIGKILL, w.pidsBesideKeeper())
		w.ExpectOneAlert(mesh.AlertStalled, "lead waits for bob. bob has quit or died. lead is offline.")
	})
}

func TestLeftAloneALongJobCallsNobodyButALeadThatIgnoresANoticeDoes(t *testing.T) {
	leftAlone(t, func(w *world, cli string) {
		lead, worker := w.teamAtWork(cli)
		w.ExpectNoAlert()
		worker.kill()
		lead.awaitNotice(mail.NoticeLeft)
		w.ExpectOneAlert(mesh.AlertStalled, "bob has quit or died. lead was told, and has left it at that.")
	})
}

func TestLeftAloneASpentBudgetCalls(t *testing.T) {
	leftAlone(t, func(w *world, cli string) {
		lead := w.open("lead", cli).join()
		bob := w.Agent("bob")
		bob.Send("lead", "note:hello")
		lead.awaitMail("note:hello")
		lead.prompt("please assign bob=quick:1")
		bob.Call("send", testenv.Args{"reply_to": bob.Call("messages", nil).Messages[0].ID, "text": "result:quick"})
		w.ExpectOneAlert(mesh.AlertStalled, "bob has answered, but lead is over its wake budget")
	}, "EARSHOT_WAKES_PER_HOUR=1")
}

func TestLeftAloneAUsageLimitCalls(t *testing.T) {
	leftAlone(t, func(w *world, cli string) {
		if cli == "gemini" {
			w.T.Skip("Gemini CLI tells of no limit")
		}
		w.open("bob", cli).join()
		reset := time.Now().Add(30 * time.Minute).Truncate(time.Minute)
		w.Run("send", "--as", "human", "--expect-reply", "bob", fmt.Sprint("task:limit:", reset.Unix()))
		w.ExpectOneAlert(mesh.AlertLimited, "bob has reached a usage or rate limit")
	})
}

func TestLeftAloneAWorkerThatNeverEndsCalls(t *testing.T) {
	leftAlone(t, func(w *world, cli string) {
		bob := w.open("bob", cli).join()
		lead := w.open("lead", cli).join()
		lead.prompt(`please call send {"to": "bob", "text": "task:endless:1", "due": 10}`)
		bob.awaitEndlessWork()
		lead.awaitNotice(mail.NoticeOverdue)
		w.ExpectOneAlert(mesh.AlertStalled, "bob is overdue and still in its turn. lead was told")
	})
}

func TestLeftAloneASleepAndAStopCallNobody(t *testing.T) {
	leftAlone(t, func(w *world, cli string) {
		w.Env = w.With("EARSHOT_TMUX=on") // for run and stop
		began := time.Now()
		bob := w.run("bob", cli)
		bob.label = "" // it is never prompted
		bob.await("it can be woken", func() bool { return w.agent("bob").Wake == programs[cli].route })
		w.Run("send", "--as", "human", "--expect-reply", "bob", "task:endless:1")
		bob.awaitEndlessWork()
		if took := time.Since(began); took > 30*time.Second {
			w.T.Logf("it took %v to come up, which rightly calls", took)
			w.write("alerts.jsonl", "")
		}

		// A shell or tmux would wake a CLI that is suspended, so only earshot sleeps.
		asleep := slices.DeleteFunc(w.pidsBesideKeeper(), func(pid int) bool {
			args, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
			return !strings.Contains(string(args), "earshot\x00mcp")
		})
		asleep = append(asleep, w.Keepers()...)
		signalAll(syscall.SIGSTOP, asleep)
		time.Sleep(30 * time.Second)
		signalAll(syscall.SIGCONT, asleep)
		w.ExpectNoAlert()
		w.Run("stop", "bob")
		w.ExpectNoAlert()
	})
}

func TestLeftAloneATrustDialogCalls(t *testing.T) {
	leftAlone(t, func(w *world, cli string) {
		if cli == "opencode" {
			w.T.Skip("OpenCode asks for no trust")
		}
		w.Env = w.With("EARSHOT_TMUX=on") // for run
		untrusted := filepath.Join(w.Root, "untrusted")
		testenv.Must(w.T, os.MkdirAll(filepath.Join(untrusted, ".git"), 0o700))
		command := w.Command("run", "bob", "--", cli)
		command.Dir = untrusted
		if outcome := w.Finish(command); outcome.Code != 0 {
			w.T.Fatalf("%+v", outcome)
		}
		w.ExpectOneAlert(mesh.AlertBlocked, "bob was started and has not come up")
		pane := strings.TrimSpace(w.Tmux("list-panes", "-a", "-f", "#{==:#{window_name},bob}", "-F", "#{pane_id}").Stdout)
		(&terminal{world: w, cli: cli, pane: pane}).awaitScreen(`(?i)trust`)
	})
}
