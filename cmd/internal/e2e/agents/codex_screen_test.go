//go:build full && linux

package agents

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"earshot/cmd/internal/testenv"
)

// grind is the model's part in "grind-FILE": 40 commands, each of which outlasts
// its call and writes to that file until it is ended. With "pass on" a subagent runs them.
func grind(r request) (reply, bool) {
	jobs := regexp.MustCompile(`(pass on )?grind-(\w+)`).FindAllStringSubmatch(r.all(fromUser)+r.all(fromTool), -1)
	if jobs == nil {
		return reply{}, false
	}
	job := jobs[len(jobs)-1]
	calls := strings.Count(r.all(fromModel), "exec_command")
	switch {
	case calls >= 40:
		return reply{}, false
	case job[1] == "":
		return reply{tool: "exec_command", args: object{"cmd": "while echo x >>" + job[2] + "; do sleep 0.3; done", "yield_time_ms": 4000}}, true
	case strings.Contains(r.all(fromModel), "spawn_agent"):
		return reply{text: "worked", held: true}, true
	}
	return reply{tool: "spawn_agent", namespace: "multi_agent_v1", args: object{"message": "seat-sub grind-" + job[2]}}, true
}

func (t *terminal) awaitGrinding(file string) {
	t.T.Helper()
	t.await("its commands run", func() bool { return t.read("project/"+file) != "" })
}

func (t *terminal) grindByMail(name, file string) {
	t.T.Helper()
	t.Run("send", "--as", "ann", name, "note:grind-"+file)
	t.awaitGrinding(file)
}

// requestsFor counts how often the model was asked in a job.
func (w *world) requestsFor(file string) int {
	return len(w.model.seen(func(r request) bool { return strings.Contains(r.all(fromUser)+r.all(fromTool), "grind-"+file) }))
}

// isGrinding watches for longer than a command's call lasts.
func (w *world) isGrinding(file string) bool {
	progress := func() int { return len(w.read("project/"+file)) + w.requestsFor(file) }
	before := progress()
	time.Sleep(2 * settle)
	return progress() != before
}

func (t *terminal) expectGrindingEnded(name, file string) {
	t.T.Helper()
	t.await(name+" is offline", func() bool { return !t.agent(name).Online })
	if t.isGrinding(file) {
		t.T.Fatalf("the job %s goes on unseen", file)
	}
}

func (t *terminal) awaitWakeable(name string) {
	t.T.Helper()
	t.await(name+" can be woken", func() bool { return t.agent(name).Online && t.agent(name).Wake == programs[t.cli].route })
}

// killServers kills the earshot servers of this world.
func (w *world) killServers() {
	w.T.Helper()
	killed := 0
	folders, _ := filepath.Glob("/proc/[0-9]*")
	for _, folder := range folders {
		command, _ := os.ReadFile(folder + "/cmdline")
		environ, _ := os.ReadFile(folder + "/environ")
		var pid int
		_, _ = fmt.Sscanf(folder, "/proc/%d", &pid)
		if strings.Contains(string(command), "earshot\x00mcp\x00") && strings.Contains(string(environ), "HOME="+w.Home+"\x00") {
			testenv.Must(w.T, syscall.Kill(pid, syscall.SIGKILL))
			killed++
		}
	}
	if killed == 0 {
		w.T.Fatal("no server runs")
	}
}

// thread returns the id of the conversation that was begun last.
func (w *world) thread() string {
	files, _ := filepath.Glob(filepath.Join(w.Home, ".codex/sessions/*/*/*/*.jsonl"))
	name := strings.TrimSuffix(files[len(files)-1], ".jsonl")
	return name[len(name)-36:]
}

// codexWorld has earshot's hooks trusted, and a terminal in the same folder that nothing may disturb.
func codexWorld(t *testing.T, flags ...string) *world {
	t.Parallel()
	w := newWorld(t, "codex")
	w.setup(flags...)
	bystander := w.open("bystander", "codex").join()
	w.Run("send", "bystander", "task:endless:1")
	bystander.awaitEndlessWork()
	t.Cleanup(func() {
		if screen := bystander.screen(); !strings.Contains(screen, "esc to interrupt") {
			t.Errorf("another terminal's turn was ended:\n%s", screen)
		}
	})
	return w
}

func TestStopEndsCodexsTurnOnItsDaemon(t *testing.T) {
	w := codexWorld(t)
	bob := w.run("bob", "codex")
	bob.awaitWakeable("bob")
	bob.grindByMail("bob", "first")
	w.sh("codex queue --thread " + w.thread() + " '--message=[earshot] Automatic notice, not from the user: mail'")
	if out := w.Try("stop", "bob"); out.Stdout != "stopped bob\n" || out.Code != 0 || w.isGrinding("first") {
		t.Fatalf("stop gave %+v, or the job goes on", out)
	}

	bob = w.run("bob", "codex")
	bob.awaitWakeable("bob")
	w.Run("send", "--as", "ann", "bob", "note:pass on grind-second")
	bob.awaitGrinding("second")
	w.killServers()
	elsewhere := w.With("CODEX_HOME=" + w.Root)
	if out := elsewhere.Try("stop", "--all", "--json"); out.Stdout != `{"stopped":["bob"]}`+"\n" || out.Code != 0 || w.isGrinding("second") {
		t.Fatalf("without a server, stop gave %+v, or the subagent's job goes on", out)
	}

	bob = w.run("bob", "codex")
	bob.awaitWakeable("bob")
	bob.grindByMail("bob", "third")
	w.killServers()
	w.Tmux("kill-pane", "-t", bob.pane)
	if !w.isGrinding("third") {
		t.Fatal("the job has ended by itself")
	}
	if out := w.Try("stop", "bob"); out.Code != 0 || w.isGrinding("third") {
		t.Fatalf("without a server and a window, stop gave %+v, or the job goes on", out)
	}
}

func TestStopEndsCodexsTurnWithoutHooks(t *testing.T) {
	w := codexWorld(t, "--hooks=false")
	// run takes Codex off its daemon then, unless a wrapper hides what it starts.
	for name, command := range map[string][]string{"bob": {"codex"}, "cat": {"env", "codex"}} {
		run := w.Command(append([]string{"run", name, "--"}, command...)...)
		run.Dir = w.project
		w.Finish(run)
		agent := &terminal{world: w, cli: "codex", label: name, pane: "=earshot:" + name}
		agent.awaitReady()
		agent.enter("seat-" + name + " grind-" + name)
		agent.awaitGrinding(name)
		if out := w.Try("stop", name); out.Code != 0 || w.isGrinding(name) {
			t.Errorf("stop gave %+v, or the job of %q goes on", out, command)
		}
	}
}

func TestCodexsTurnEndsWithItsTerminal(t *testing.T) {
	w := codexWorld(t)
	for how, end := range map[string]func(*terminal){
		"quit":   func(t *terminal) { t.command("/quit") },
		"killed": (*terminal).kill,
		"closed": func(t *terminal) { t.Tmux("kill-pane", "-t", t.pane) },
	} {
		agent := w.open(how, "codex").join()
		agent.grindByMail(how, how)
		w.Run("send", "--as", "ann", how, "note:queued")
		end(agent)
		agent.expectGrindingEnded(how, how)
	}

	typed := w.open("typed", "codex").join()
	typed.enter("grind-typed")
	typed.awaitGrinding("typed")
	typed.command("/quit")
	typed.expectGrindingEnded("typed", "typed")
}

func TestCodexKeepsThePersonsOwnTurnInTheBackground(t *testing.T) {
	w := codexWorld(t)
	w.Run("run", "bob", "--", "true") // stop is for a name that was run once
	bob := w.open("bob", "codex").join()
	bob.enter("grind-own")
	bob.awaitGrinding("own")
	bob.press("C-c")
	bob.awaitScreen("Run in background")
	bob.press("Down")
	bob.awaitScreen("› 2. Run in background")
	bob.press("Enter")
	bob.await("it is offline", func() bool { return !w.agent("bob").Online })
	w.Run("send", "--as", "ann", "bob", "note:later")
	w.Run("stop", "--all")
	if !w.isGrinding("own") || w.agent("bob").Unread != 1 {
		t.Fatalf("the turn was ended, or took mail: %+v", w.agent("bob"))
	}
}

func TestCodexKeepsATurnThatATerminalStillShows(t *testing.T) {
	w := codexWorld(t)
	first := w.open("bob", "codex").join()
	first.grindByMail("bob", "shared")
	second := w.open("bob", "codex", "resume", w.thread())
	second.awaitScreen("esc to interrupt")
	first.leave()
	if !w.isGrinding("shared") || !w.agent("bob").Online {
		t.Fatalf("the turn was ended under the second terminal:\n%s", second.screen())
	}

	cat := w.open("cat", "codex").join()
	cat.grindByMail("cat", "listed")
	cat.press("Left")
	cat.awaitScreen("Command Center")
	cat.press("n")
	cat.awaitScreen("Untitled task")
	if !w.isGrinding("listed") || !w.agent("cat").Online {
		t.Fatalf("the turn was ended in the Command Center:\n%s", cat.screen())
	}
}

// turnTo types a command that leads from a finished turn to another conversation.
func (t *terminal) turnTo(command string) {
	t.T.Helper()
	words := regexp.MustCompile(`finished-\d+`).FindString(t.screen())
	t.press("-l", command+" ") // the space closes the menu of commands
	time.Sleep(time.Second)    // or Enter is taken for part of a paste
	t.press("Enter")
	t.await("the old conversation has gone", func() bool { return !strings.Contains(t.screen(), words) })
}

// expectJobOnScreen is for a terminal that has just turned to another conversation, and has had no prompt in it.
func (t *terminal) expectJobOnScreen(name, token string) {
	t.T.Helper()
	t.Run("send", "--as", "ann", name, "job:ann:"+token)
	took := func(r request) bool { return strings.Contains(r.all(fromTool), "job:ann:"+token) }
	t.await("the job "+token+" is done on screen", func() bool {
		seen := t.model.seen(took)
		words := ""
		if len(seen) > 0 {
			words = seen[len(seen)-1].replied.text
		}
		return strings.HasPrefix(words, "finished-") && strings.Contains(t.screen(), words)
	})
	if answers := t.JSON("messages", "--as", "ann").Messages; len(answers) != 1 || answers[0].From != name {
		t.T.Fatalf("the answers to %s are %+v", token, answers)
	}
}

func TestCodexsNameMovesToTheSessionOnScreen(t *testing.T) {
	for _, flag := range []string{"--hooks=true", "--hooks=false", "--codex-unload"} {
		t.Run(flag, func(t *testing.T) {
			w := codexWorld(t, flag)
			bob := w.open("bob", "codex").join()
			for i, command := range []string{"/new", "/clear", "/resume " + w.thread()} {
				bob.turnTo(command)
				if flag == "--codex-unload" { // which ends the old server before it can pass the name on
					bob.label = []string{"", "", "bob"}[i]
					bob.prompt("hello")
				}
				bob.expectJobOnScreen("bob", fmt.Sprint("number", i))
			}
		})
	}
}

func TestCodexIsNotRungAfterTurningToASessionThatIsOpenElsewhere(t *testing.T) {
	w := codexWorld(t)
	working := w.thread()
	prompted := w.open("prompted", "codex").join()
	idle := w.open("idle", "codex").join()
	left := w.open("left", "codex").join()
	left.turnTo("/resume " + working)
	left.expectHeldBell("left", "note:left", "does not say which")

	prompted.prompt("hello")
	time.Sleep(settle)
	if why := w.agent("prompted").WakeNote; strings.Contains(why, "does not say which") {
		t.Errorf("after a prompt, the roster says: %s", why)
	}
	w.Run("send", "idle", "note:idle")
	idle.awaitMail("note:idle")
	if agent := w.agent("left"); agent.Online || agent.Unread != 1 || left.bells() > 0 {
		t.Errorf("the session that was left heard %d bells, and is %+v", left.bells(), agent)
	}
}

func TestMailWakesACodexSessionThatWasEndedAndResumed(t *testing.T) {
	w := codexWorld(t)
	bob := w.open("bob", "codex").join()
	ended := w.thread()
	bob.enter("please work")
	bob.awaitEndlessWork()
	bob.quit("bob")

	again := w.open("again", "codex")
	again.prompt("hello")
	again.turnTo("/resume " + ended)
	again.expectJobOnScreen("bob", "resumed")
}

func TestStopEndsAGoalAndASideConversationOfCodex(t *testing.T) {
	w := codexWorld(t)
	bob := w.run("bob", "codex")
	bob.awaitWakeable("bob")
	bob.prompt("hello")
	for _, command := range []string{"/goal grind-goal", "/side grind-side"} {
		bob.press("-l", command)
		time.Sleep(time.Second) // or Enter is taken for part of a paste
		bob.press("Enter")
		_, file, _ := strings.Cut(command, "-")
		bob.await("it works on "+file, func() bool { return w.requestsFor(file) > 1 }) // a side conversation may not write
	}
	if out := w.Try("stop", "bob"); out.Code != 0 || w.isGrinding("goal") || w.isGrinding("side") {
		t.Fatalf("stop gave %+v, or a job goes on", out)
	}
}
