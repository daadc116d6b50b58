//go:build full && linux

package agents

import (
	"cmp"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"earshot/cmd/internal/testenv"
	"earshot/mesh"
)

// A chore is a shell command that an agent runs for mail, and which writes to a file until it is ended.
type chore struct {
	*terminal
	file string
}

// startChore returns once the command runs.
func (t *terminal) startChore(name, file string) chore {
	t.T.Helper()
	t.write("project/chore.sh", "while :; do echo x >>$1; sleep 0.2; done\n")
	t.Run("send", "--as", "ann", name, "task:touch:begun; sh chore.sh "+file)
	return t.approveChore(file)
}

func (t *terminal) approveChore(file string) chore {
	t.T.Helper()
	c := chore{terminal: t, file: filepath.Join("project", file)}
	t.awaitScreen(programs[t.cli].dialog)
	time.Sleep(time.Second) // a dialog ignores the keys of its first moment
	t.approve()
	t.await("the command runs", func() bool { return t.read(c.file) != "" })
	time.Sleep(settle) // keys are lost while the dialog closes
	return c
}

func (c chore) isRunning() bool {
	before := c.read(c.file)
	time.Sleep(settle)
	return c.read(c.file) != before
}

// expectEnded is patient for less time than any CLI is with a command.
func (c chore) expectEnded(after string) {
	c.T.Helper()
	for range 4 {
		if !c.isRunning() {
			return
		}
	}
	c.T.Errorf("the command still runs after %s:\n%s", after, c.screen())
}

func forEachCLIButCodex(t *testing.T, scenario func(t *testing.T, cli string)) {
	t.Parallel()
	for _, cli := range picked() {
		if cli != "codex" {
			t.Run(cli, func(t *testing.T) {
				t.Parallel()
				scenario(t, cli)
			})
		}
	}
}

func TestNoCommandOutlivesStop(t *testing.T) {
	forEachCLIButCodex(t, func(t *testing.T, cli string) {
		w := newWorld(t, cli)
		w.setup()
		bob := w.run("bob", cli)
		bob.label = ""
		bob.await("it can be woken", func() bool { return w.agent("bob").Wake == programs[cli].route })
		job := bob.startChore("bob", "stopped")
		w.Run("stop", "bob")
		if job.isRunning() {
			t.Error("the command still runs")
		}
	})
}

func TestNoTurnOutlivesItsScreen(t *testing.T) {
	forEachCLIButCodex(t, func(t *testing.T, cli string) {
		w := newWorld(t, cli)
		w.setup()
		bob := w.open("bob", cli).join()
		job := bob.startChore("bob", "cleared")
		clear := cmp.Or(programs[cli].clear, "/clear")
		bob.command(clear)
		time.Sleep(settle)
		if !strings.Contains(bob.screen(), "chore.sh cleared") { // some put the command off until the turn has ended
			job.expectEnded(clear)
		}
		w.Tmux("kill-pane", "-t", bob.pane)
		job.expectEnded("its terminal was closed")

		cat := w.open("cat", cli).join()
		job = cat.startChore("cat", "quit")
		cat.command(programs[cli].quitCommand())
		time.Sleep(settle)
		if !strings.Contains(cat.screen(), "chore.sh quit") {
			job.expectEnded("it has quit")
		}
	})
}

func forEachOf(t *testing.T, clis string, scenario func(w *world, cli string)) {
	t.Parallel()
	for _, cli := range strings.Fields(clis) {
		t.Run(cli, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, cli)
			w.setup()
			scenario(w, cli)
		})
	}
}

func TestATurnInADaemonEndsWithAKilledTerminal(t *testing.T) {
	forEachOf(t, "cline grok", func(w *world, cli string) {
		bob := w.open("bob", cli).join()
		job := bob.startChore("bob", "killed")
		bob.kill()
		job.expectEnded("its terminal was killed")
		bob.expectNoTurnFor("bob", "note:killed")
	})
}

// Nothing of earshot's runs in these sessions, so stop itself must end their turns.
func TestStopEndsATurnInADaemonAndSparesTheOthers(t *testing.T) {
	forEachOf(t, "cline grok", func(w *world, cli string) {
		other := w.open("other", cli).join() // which starts the daemon
		spared := other.startChore("other", "spared")
		w.Run("setup", "--remove")
		if cli == "grok" {
			w.write(".grok/config.toml", w.read(".grok/config.toml")+"\n[cli]\nuse_leader = true\n")
		}
		w.sh(testenv.Binary + " run idle -- env " + cli)
		w.sh(testenv.Binary + " run bob -- env " + cli)
		bob := &terminal{world: w, cli: cli, label: "bob", pane: w.paneOf("bob")}
		bob.awaitReady()
		bob.enter("seat-bob please do a chore")
		job := bob.approveChore("chore")
		w.Run("stop", "bob", "idle")
		if job.isRunning() {
			w.T.Error("the command still runs")
		}
		if cli == "grok" && !spared.isRunning() { // Cline ends a command after 30 s
			w.T.Error("another terminal's command was ended")
		}
	})
}

// expectHeldBell sends mail that must start no turn, and whose sender must be told why.
func (t *terminal) expectHeldBell(name, text, why string) {
	t.T.Helper()
	t.await("the roster says "+why, func() bool { return strings.Contains(t.agent(name).WakeNote, why) })
	everything := func(request) bool { return true }
	asked := len(t.model.seen(everything))
	told := t.JSON("send", "--as", "ann", name, text).Recipients[0]
	time.Sleep(2 * settle)
	if turns := len(t.model.seen(everything)) - asked; turns > 0 || told.Status != mesh.NextCall || !strings.Contains(told.Why, why) {
		t.T.Fatalf("the sender was told %+v, and the model was asked %d times", told, turns)
	}
}

func TestMailWaitsBehindAWelcomeScreen(t *testing.T) {
	forEachOf(t, "cline grok", func(w *world, cli string) {
		bob := w.open("", cli)
		bob.expectHeldBell(cli, "note:welcome", "welcome screen")
		bob.command(map[string]string{"cline": "/earshot now", "grok": "/new"}[cli])
		bob.awaitMail("note:welcome")

		cat := w.open("cat", cli).join()
		w.Run("send", "cat", "note:prompted")
		cat.awaitMail("note:prompted")
	})
}

func TestRunSkipsTheWelcomeScreenAlsoWithOptions(t *testing.T) {
	forEachOf(t, "cline grok", func(w *world, cli string) {
		w.sh(testenv.Binary + " run bob -- " + cli + " --model mock")
		bob := &terminal{world: w, cli: cli, pane: w.paneOf("bob")}
		bob.await("it can be woken", func() bool { return w.agent("bob").Wake == programs[cli].route })
		if cli == "cline" { // which then loads the plugin anew
			bob.awaitScreen("are shown here")
			bob.press("Tab")
			bob.awaitScreen("● Plan")
			time.Sleep(2 * settle)
		}
		w.Run("send", "bob", "note:run")
		bob.awaitMail("note:run")
	})
}

func (w *world) paneOf(name string) string {
	pane := strings.TrimSpace(w.Tmux("list-panes", "-a", "-f", "#{==:#{window_name},"+name+"}", "-F", "#{pane_id}").Stdout)
	w.Tmux("resize-window", "-t", pane, "-x", "120", "-y", "50")
	return pane
}

func TestMailAfterANewSessionIsShownWithNoPrompt(t *testing.T) {
	forEachOf(t, "claude copilot gemini grok kilo omp opencode pi qwen", func(w *world, cli string) {
		old := w.open("bob", cli).join()
		asked := len(old.requests())
		old.command(cmp.Or(programs[cli].clear, "/clear"))
		old.await("the screen is cleared", func() bool { return !strings.Contains(old.screen(), "finished-") })
		time.Sleep(settle)
		w.Run("send", "bob", "note:new")
		fresh := *old
		fresh.label = ""
		fresh.awaitMail("note:new")
		if len(old.requests()) > asked {
			w.T.Error("the old session was rung")
		}
	})
}

func TestMailWakesAResumedOpenCodeInItsOwnSession(t *testing.T) {
	forEachOf(t, "opencode kilo", func(w *world, cli string) {
		bob := w.open("bob", cli).join()
		agent := map[string]string{"opencode": "Plan", "kilo": "Debug"}[cli]
		bob.await(agent+" is chosen", func() bool {
			bob.press("Tab")
			time.Sleep(settle)
			return regexp.MustCompile(agent + `\W+mock`).MatchString(bob.screen())
		})
		bob.prompt("hello")
		bob.quit("bob")
		session := regexp.MustCompile(`ses_\w+`).FindString(w.sh(cli + " session list"))
		for _, args := range [][]string{{"-s", session}, {"--continue"}} {
			text := "note:" + strings.TrimLeft(args[0], "-")
			w.Run("send", "bob", text)
			bob = w.open("bob", cli, args...)
			bob.awaitMail(text)
			if screen := bob.screen(); !strings.HasPrefix(strings.Trim(screen[strings.LastIndex(screen, "▣"):], "▣ "), agent) {
				w.T.Errorf("the bell's turn left the agent %s:\n%s", agent, screen)
			}
			bob.quit("bob")
		}
		if sessions := w.sh(cli + " session list"); strings.Count(sessions, "ses_") != 1 {
			w.T.Errorf("the sessions are\n%s", sessions)
		}
	})
}

func TestSwitchingOpenCodesSessionsEndsOnlyTheWorkOfMail(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "opencode")
	w.setup()
	first := w.open("bob", "opencode").join()
	first.command("/new")
	first.awaitScreen("Ask anything")
	second := *first
	second.label = "second"
	second.prompt("hello")
	switchSession := func(to *terminal) {
		first.command("/sessions")
		first.awaitScreen("Search")
		first.press("Down", "Enter")
		first.awaitScreen("seat-" + to.label)
	}

	job := second.startChore("bob", "switched")
	switchSession(first)
	job.expectEnded("another session was chosen")

	first.enter("please work")
	first.awaitEndlessWork()
	switchSession(&second)
	w.Run("send", "bob", "note:switched")
	second.awaitMail("note:switched")
	switchSession(first)
	w.model.release <- struct{}{}
	first.awaitScreen("worked")
}

func TestOpenCodeIsNotRungWithoutThePluginForItsScreen(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "opencode")
	w.setup()
	w.write(".config/opencode/tui.jsonc", "{}")
	if report := w.Try("check").Stdout; !strings.Contains(report, "which session is on screen") {
		t.Errorf("check said\n%s", report)
	}
	w.open("bob", "opencode").join().expectHeldBell("bob", "note:blind", "earshot setup opencode")
}

func TestOpenCodesServerIsRungOnlyWhileATerminalIsAttached(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "opencode")
	w.setup()
	port := w.freePort()
	w.open("server", "opencode", "serve", "--port", port).awaitScreen("listening")
	attach := []string{"attach", "http://127.0.0.1:" + port}
	bob := w.open("bob", "opencode", attach...).join()
	job := bob.startChore("bob", "killed")
	bob.kill()
	bob.await("the command has ended", func() bool { return !job.isRunning() })
	bob.expectHeldBell("bob", "note:detached", "no terminal")
	w.open("bob", "opencode", append(attach, "--continue")...).awaitMail("note:detached")
}
