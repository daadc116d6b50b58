//go:build full && linux

package agents

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"earshot/mesh"
)

func (t *terminal) awaitActivity(wanted mesh.Activity) {
	t.T.Helper()
	began := time.Now()
	t.await("it is "+string(wanted), func() bool { return t.agent(t.cli).Activity == wanted })
	t.T.Logf("%s after %v", wanted, time.Since(began).Round(100*time.Millisecond))
}

func (t *terminal) staysAt(wanted mesh.Activity) {
	t.T.Helper()
	time.Sleep(settle) // for a second source to disagree
	if activity := t.agent(t.cli).Activity; activity != wanted {
		t.T.Errorf("it is %q, and not %s:\n%s", activity, wanted, t.screen())
	}
}

func TestActivityAndTheHint(t *testing.T) {
	t.Parallel()
	for _, cli := range picked() {
		t.Run(cli, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, cli)
			w.setup()
			bob := w.open("bob", cli)
			bob.prompt("hello")
			bob.awaitActivity(mesh.Idle)
			fetchesInTheMiddleOfATurn(bob)
			showsADialog(bob)
			if bob.asksTwice() {
				showsTwoDialogs(bob)
			}
			failsATurn(bob)
			interruptsATurn(bob)
			refusesADialog(bob)
			if stored := w.Finish(w.Program("/bin/sh", "-c", `grep -rE "please|step-|touched" "$EARSHOT_DIR"`)); stored.Code != 1 {
				t.Errorf("a prompt or a tool's input was stored: %+v", stored)
			}
			w.expectNoLeak()
		})
	}
}

func fetchesInTheMiddleOfATurn(bob *terminal) {
	bob.enter("please take six steps")
	bob.await("the second step is under way", func() bool { return bob.last().replied.held })
	bob.awaitActivity(mesh.Working)
	if recipient := bob.JSON("send", bob.cli, "note:stop").Recipients[0]; recipient.Status != mesh.WillWake || recipient.Activity != mesh.Working {
		bob.T.Errorf("the sender was told %+v", recipient)
	}
	time.Sleep(time.Second) // as a real step would take
	bob.model.release <- struct{}{}
	bob.awaitMail("note:stop")
	requests := bob.requests()
	fetched := slices.IndexFunc(requests, func(r request) bool { return strings.Contains(r.all(fromTool), "note:stop") })
	if steps := stepsIn(requests[fetched]); steps > 3 {
		bob.T.Errorf("the mail was fetched after step %d", steps)
	}
	bob.awaitActivity(mesh.Idle)
	asked := len(bob.requests())
	time.Sleep(settle)
	if len(bob.requests()) > asked || stepsIn(bob.last()) != 6 {
		bob.T.Errorf("a stale bell started a turn, or the steps were cut short:\n%s", bob.screen())
	}
	bob.Run("send", bob.cli, "note:later")
	bob.awaitMail("note:later")
}

func showsADialog(bob *terminal) {
	bob.enter("please touch " + filepath.Join(bob.project, "touched"))
	bob.awaitScreen(programs[bob.cli].dialog)
	bob.awaitActivity(mesh.Blocked)
	bob.staysAt(mesh.Blocked)
	bob.approve()
	bob.awaitIdle()
	bob.awaitActivity(mesh.Idle)
}

// asksTwice holds for the CLIs of the chat protocol. Grok asks once for both.
func (t *terminal) asksTwice() bool { return programs[t.cli].earshot != nil && t.cli != "grok" }

func showsTwoDialogs(bob *terminal) {
	bob.enter("please touch two files")
	bob.awaitScreen(programs[bob.cli].dialog)
	time.Sleep(time.Second) // for the second
	bob.approve()
	time.Sleep(settle)
	bob.awaitScreen(programs[bob.cli].dialog)
	bob.staysAt(mesh.Blocked)
	bob.approve()
	bob.awaitIdle()
	bob.awaitActivity(mesh.Idle)
}

func failsATurn(bob *terminal) {
	bob.enter("please fail")
	bob.awaitScreen("scripted failure")
	bob.awaitActivity(mesh.Idle)
}

func interruptsATurn(bob *terminal) {
	bob.enter("please work")
	bob.awaitActivity(mesh.Working)
	if slices.Contains([]string{"claude", "qwen", "grok"}, bob.cli) { // which say nothing, and take the prompt back
		bob.press(cmp.Or(programs[bob.cli].stop, "Escape"))
		bob.awaitScreen(`[❯>].please work.*\n *[─╰]`)
		bob.press("C-u")
	} else {
		bob.interrupt()
	}
	bob.awaitActivity(mesh.Idle)
}

func refusesADialog(bob *terminal) {
	if bob.cli == "codex" {
		if recipient := bob.JSON("send", bob.cli, "note:stalled").Recipients[0]; recipient.Status != mesh.NextCall {
			bob.T.Errorf("after Esc, the sender was told %+v", recipient)
		}
	}

	bob.enter("please touch " + filepath.Join(bob.project, "touched2"))
	bob.awaitActivity(mesh.Blocked)
	bob.awaitScreen(programs[bob.cli].dialog)
	bob.press(cmp.Or(programs[bob.cli].stop, "Escape"))
	if bob.cli == "kilo" {
		bob.awaitScreen("Reject permission")
		bob.press("Enter")
	}
	bob.awaitActivity(mesh.Idle)
}

func compacts(bob *terminal) {
	bob.command("/compact please work")
	bob.await("the summary is asked for", func() bool { return bob.last().replied.held })
	bob.awaitActivity(mesh.Working)
	bob.await("it has compacted", func() bool {
		select {
		case bob.model.release <- struct{}{}: // it asks more than once
		default:
		}
		return strings.Contains(bob.screen(), "Compacted")
	})
	bob.awaitActivity(mesh.Idle)
}

func TestClaudeWorksWhileItCompactsAndIsIdleBesideABackgroundShell(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "claude")
	w.setup()
	bob := w.open("bob", "claude")
	bob.prompt("hello")
	bob.prompt(`please use Bash {"command":"sleep 600","run_in_background":true}`)
	interruptsATurn(bob)
	refusesADialog(bob)
	bob.staysAt(mesh.Idle)
	compacts(bob)
}

func TestCodexsActivityIsRightOffItsDaemonAndInItsFirstLaunch(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(*world) *terminal{
		"--no-daemon": func(w *world) *terminal { return w.open("bob", "codex", "--no-daemon") },
		"plain":       func(w *world) *terminal { return w.open("bob", "codex") },
		"run": func(w *world) *terminal {
			bob := w.run("codex", "codex")
			bob.await("it can be woken", func() bool { return w.agent("codex").Wake != "" })
			return bob
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, "codex")
			w.Env = w.With("EARSHOT_NOTIFY=" + w.StandIn("notify", `cat >>"`+w.Home+`/alerts"`))
			w.setup()
			bob := start(w)
			bob.prompt("hello")

			bob.enter(`please use exec_command {"cmd":"sleep 45","yield_time_ms":60000,"sandbox_permissions":"require_escalated","justification":"May I?"}`)
			bob.awaitScreen(programs["codex"].dialog)
			bob.staysAt(mesh.Blocked)
			if w.agent("codex").ActivityUnsure {
				t.Error("nothing confirms the dialog")
			}
			bob.approve()
			bob.awaitActivity(mesh.Working)
			bob.staysAt(mesh.Working)
			bob.awaitIdle()
			if alerts := w.read("alerts"); alerts != "" {
				t.Errorf("the person was called: %s", alerts)
			}

			w.Run("send", "--as", "ann", "--expect-reply", "codex", "note:reach your limit")
			bob.awaitScreen("usage limit")
			bob.await("the asker is told", func() bool { return strings.Contains(w.Run("history"), "usage or rate limit") })
		})
	}
}

func TestCodexIsNotTakenForIdleDuringASideChat(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "codex")
	w.setup()
	bob := w.open("bob", "codex", "--no-daemon")
	bob.prompt("hello")
	failsATurn(bob)
	bob.enter("please work")
	bob.command("/side")
	bob.awaitScreen("Side chat")
	bob.staysAt(mesh.Working)
}

func TestMailWakesAResumedGeminiThatHasOtherHooks(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "gemini")
	const own = `[{"hooks": [{"type": "command", "command": "cat >>~/hooks.log"}]}]`
	w.replace(".gemini/settings.json", `"privacy"`, `"hooks": {"SessionStart": `+own+`, "BeforeAgent": `+own+`}, "privacy"`)
	w.setup()
	const id = "0b5c1d0e-7a57-4c0e-9d5e-3f1f6f0c2a11"
	bob := w.open("bob", "gemini", "--session-id", id).join()
	// The bell races with the loading of the conversation.
	for _, note := range []string{"note:one", "note:two", "note:three", "note:four"} {
		w.Tmux("kill-pane", "-t", bob.pane)
		bob.await("it is offline", func() bool { return !w.agent("bob").Online })
		w.Run("send", "bob", note)
		bob = w.open("bob", "gemini", "--resume", id)
		bob.awaitMail(note)
	}
}

func TestOpenCodeWithAnAgentCalledDebugIsNamed(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "opencode")
	w.replace(".config/opencode/opencode.json", `"model"`, `"agent": {"debug": {"mode": "primary"}}, "model"`)
	w.setup()
	w.open("bob", "opencode", "--agent", "debug").awaitName("opencode")
}
