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

// expectEndedOrShown allows for the CLIs that put a command off until the turn has ended.
func (c chore) expectEndedOrShown(after string) {
	c.T.Helper()
	if !strings.Contains(c.screen(), "chore.sh "+filepath.Base(c.file)) {
		c.expectEnded(after)
	}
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
		for _, command := range append(programs[cli].clearCommands(), programs[cli].quitCommand()) {
			name := strings.TrimPrefix(command, "/")
			agent := w.open(name, cli).join()
			job := agent.startChore(name, name)
			agent.command(command)
			time.Sleep(settle)
			job.expectEndedOrShown(command)
			w.Tmux("kill-pane", "-t", agent.pane)
			job.expectEnded("its terminal was closed")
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
		w.open("bob", cli).join().expectMailInNewSessions("bob")
		cat := w.run("cat", cli)
		cat.prompt("hello")
		cat.expectMailInNewSessions("cat")
		if roster := w.Run("agents"); strings.Contains(roster, "cat-2") {
			w.T.Errorf("a session got another name than run gave:\n%s", roster)
		}
	})
}

func (t *terminal) expectMailInNewSessions(name string) {
	t.T.Helper()
	asked := len(t.requests())
	fresh := *t
	fresh.label = ""
	for _, command := range programs[t.cli].clearCommands() {
		t.command(command)
		t.await("the screen is cleared", func() bool { return !strings.Contains(t.screen(), "finished-") })
		time.Sleep(settle)
		text := "note:" + name + strings.TrimPrefix(command, "/")
		t.Run("send", name, text)
		fresh.awaitMail(text)
	}
	if len(t.requests()) > asked {
		t.T.Error("the old session was rung")
	}
}

func TestClaudeIsRungInTheBackgroundOnlyWhileATerminalIsAttached(t *testing.T) {
	forEachOf(t, "claude", func(w *world, cli string) {
		bob := w.open("bob", cli).join()
		job := bob.startChore("bob", "moved")
		bob.command("/exit")
		bob.awaitScreen("2. Move to background")
		bob.press("2")
		job.expectEnded("it has quit")
		bob.await("it asks again in the background", func() bool { return w.agent("bob").Activity == mesh.Blocked })
		id := regexp.MustCompile(`"id": "(\w+)"`).FindStringSubmatch(w.sh("claude agents --json"))[1]
		bob = w.open("bob", cli, "attach", id)
		bob.awaitScreen(programs[cli].dialog)
		time.Sleep(time.Second) // a dialog ignores the keys of its first moment
		bob.press("Escape")
		bob.awaitScreen(programs[cli].interrupted)
		w.Tmux("kill-pane", "-t", bob.pane)

		bob.expectHeldBell("bob", "note:background", "in the background")
		w.open("bob", cli, "attach", id).awaitMail("note:background")
	})
}

func TestCopilotsSidebarKeepsOnlyThePersonsOwnTurn(t *testing.T) {
	forEachOf(t, "copilot", func(w *world, cli string) {
		first := w.run("bob", cli)
		first.awaitWakeable("bob")
		first.prompt("hello")
		second := *first
		second.label = "second"
		first.command("/new")
		first.awaitScreen("Started a new session")
		second.prompt("hello")

		job := second.startChore("bob", "switched")
		for _, key := range []string{"Left", "Left", "Down", "Enter"} {
			first.press(key)
			time.Sleep(time.Second)
		}
		first.awaitScreen(`❯ seat-bob`)
		job.expectEnded("another session was chosen")
		asked := len(second.requests())
		w.Run("send", "bob", "note:switched")
		first.awaitMail("note:switched")
		if len(second.requests()) > asked {
			w.T.Error("the session in the sidebar went on")
		}

		first.await("a prompt would not steer mail's turn", func() bool { return w.agent("bob").Activity == mesh.Idle })
		first.enter("please do a chore")
		job = first.approveChore("chore")
		first.command("/new")
		first.awaitScreen("Started a new session")
		time.Sleep(2 * settle)
		if !job.isRunning() {
			w.T.Error("the person's own command was ended")
		}
	})
}

func TestWithoutGroksLeaderTheWorkOfMailUsesNoToolAfterNew(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "grok")
	w.Run("setup")
	releaseAfterNew := func(agent *terminal) {
		agent.awaitEndlessWork()
		agent.command("/new")
		agent.awaitScreen("to switch between sessions")
		time.Sleep(2 * settle)
		w.model.release <- struct{}{}
		agent.await("the turn ends", func() bool { return strings.HasPrefix(agent.last().replied.text, "finished-") })
	}
	bob := w.open("bob", "grok", "--always-approve").join()
	w.Run("send", "--as", "ann", "bob", "task:late:unseen")
	bob.enter("please call messages")
	releaseAfterNew(bob)
	if result := bob.last().fresh(fromTool); !strings.Contains(result, "has left this session") || strings.Contains(w.sh("ls"), "unseen") {
		t.Errorf("the command ran, and gave %s", result)
	}

	own := *bob
	own.label = "own"
	own.enter("seat-own please take six steps")
	releaseAfterNew(&own)
	if results := own.last().all(fromTool); !strings.Contains(results, "step-6-") {
		t.Errorf("the person's own turn was halted: %s", results)
	}
}

func TestEachTerminalOnGroksLeaderHasItsOwnName(t *testing.T) {
	forEachOf(t, "grok", func(w *world, cli string) {
		ann := w.run("ann", cli)
		ann.awaitWakeable("ann")
		bob := w.run("bob", cli)
		bob.awaitWakeable("bob")
		bob.prompt("hello")
		w.Run("send", "bob", "note:second")
		bob.awaitMail("note:second")
		bob.enter(`please use run_terminal_command {"command":"echo as-$EARSHOT_NAME- >spoken","description":"x"}`)
		bob.awaitScreen(programs[cli].dialog)
		time.Sleep(time.Second) // a dialog ignores the keys of its first moment
		bob.approve()
		bob.awaitIdle()
		if spoken := w.read("project/spoken"); spoken != "as--\n" {
			w.T.Errorf("its commands would speak %s", spoken)
		}
	})
}

func TestGroksLeaderDoesNotPassOnTheNameOfItsFirstTerminal(t *testing.T) {
	forEachOf(t, "grok", func(w *world, cli string) {
		for _, name := range []string{"ann", "bob", ""} {
			named := *w
			named.Env = w.With("EARSHOT_NAME=" + name)
			named.open(name, cli).awaitWakeable(cmp.Or(name, cli))
		}
	})
}

// chooseAgent presses Tab in OpenCode or Kilo until the prompt shows an agent.
func (t *terminal) chooseAgent(agent string) {
	t.await(agent+" is chosen", func() bool {
		t.press("Tab")
		time.Sleep(settle)
		return regexp.MustCompile(`┃\s+` + agent + `\W+mock`).MatchString(t.screen())
	})
}

// expectTurnOf checks the agent of the last turn in OpenCode or Kilo.
func (t *terminal) expectTurnOf(agent string) {
	t.T.Helper()
	if screen := t.screen(); !strings.HasPrefix(strings.Trim(screen[strings.LastIndex(screen, "▣"):], "▣ "), agent) {
		t.T.Errorf("the last turn is not of the agent %s:\n%s", agent, screen)
	}
}

func TestMailWakesOpenCodeWithTheAgentOnScreen(t *testing.T) {
	forEachOf(t, "opencode kilo", func(w *world, cli string) {
		bob := w.open("bob", cli).join()
		wakeAs := func(agent, text string) {
			bob.chooseAgent(agent)
			w.Run("send", "bob", text)
			bob.awaitMail(text)
			bob.awaitIdle()
			bob.expectTurnOf(agent)
		}
		agents := map[string][2]string{"opencode": {"Plan", "Build"}, "kilo": {"Debug", "Code"}}[cli]
		wakeAs(agents[0], "note:first")
		wakeAs(agents[1], "note:second")
		bob.command("/new")
		bob.awaitScreen("Ask anything")
		bob.label = "" // nothing is typed into the new session
		wakeAs(agents[0], "note:home")
	})
}

func TestMailWakesAResumedOpenCodeInItsOwnSession(t *testing.T) {
	forEachOf(t, "opencode kilo", func(w *world, cli string) {
		bob := w.open("bob", cli).join()
		agent := map[string]string{"opencode": "Plan", "kilo": "Debug"}[cli]
		bob.chooseAgent(agent)
		bob.prompt("hello")
		bob.quit("bob")
		session := regexp.MustCompile(`ses_\w+`).FindString(w.sh(cli + " session list"))
		for _, args := range [][]string{{"-s", session}, {"--continue"}} {
			text := "note:" + strings.TrimLeft(args[0], "-")
			w.Run("send", "bob", text)
			bob = w.open("bob", cli, args...)
			bob.awaitMail(text)
			bob.expectTurnOf(agent)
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
