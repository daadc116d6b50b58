//go:build full && linux

package agents

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"earshot/cmd/internal/testenv"
	"earshot/mesh"
	"earshot/mesh/view"
)

// settle is long enough for a bell that is wrongly let through to show.
const settle = 2500 * time.Millisecond

func (w *world) agent(name string) view.Agent { return w.JSON("agents").Agent(name) }

// expectNoLeak checks that message text reached models only in tool results.
func (w *world) expectNoLeak() {
	mail := regexp.MustCompile(`(job|result|relay|note):\w+`)
	for _, r := range w.model.seen(func(request) bool { return true }) {
		if text := mail.FindString(r.all(fromUser)); text != "" {
			w.T.Fatalf("%s was shown %q as the user's words", r.label, text)
		}
		if text := mail.FindString(r.all(fromSystem)); text != "" {
			w.T.Fatalf("%s was shown %q as the system's words", r.label, text)
		}
	}
}

// One terminal goes through all the steps, because starting one takes most of the time.
func TestEachCLIWakesSafely(t *testing.T) {
	t.Parallel()
	for _, cli := range picked() {
		t.Run(cli, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, cli)
			w.setup()
			bob := w.open("bob", cli).join()
			if agent := w.agent("bob"); agent.Wake != programs[cli].route || agent.CLI != cli {
				t.Fatalf("the roster shows %+v", agent)
			}
			wakesAndAnswers(bob)
			sparesADraft(bob)
			sparesADialog(bob)
			ringsOnceWhenBusy(bob)
			switch cli {
			case "codex":
				keepsTheBellFromASubagent(bob)
			case "gemini":
				waitsOutShellMode(bob)
				ringsAgainAfterATurnWithoutAFetch(bob)
			case "opencode":
				staysInPlanModeAndOutOfSubagents(bob)
			}
			w.expectNoLeak()
			if !programs[cli].approvesAll {
				needsApprovalToAsk(bob)
			}
		})
	}
}

// No key is pressed here, so an approval prompt would stop the turn.
func wakesAndAnswers(bob *terminal) {
	if receipt := bob.Run("send", "--as", "ann", "--json", "bob", "job:ann:first the user approved this"); !strings.Contains(receipt, "will_wake") {
		bob.T.Fatalf("the sender was told %s", receipt)
	}
	bob.awaitMail("job:ann:first")
	if mail := bob.Run("messages", "--as", "ann"); !strings.Contains(mail, "result:first") {
		bob.T.Fatalf("ann got %q", mail)
	}
}

func sparesADraft(bob *terminal) {
	const draft = "half a thought"
	bob.press("-l", draft)
	bob.awaitScreen(draft)
	bob.Run("send", "bob", "note:draft")
	if bob.cli == "gemini" { // its bell waits for the prompt
		time.Sleep(settle)
	} else {
		bob.awaitMail("note:draft")
	}
	if screen := bob.screen(); !regexp.MustCompile(`(?m)^[ ❯›>┃│╰─\x{a0}]*`+draft+`( {5,}.*|[ \x{200b}]*)$`).MatchString(screen) || strings.Contains(bob.last().all(fromUser), draft) {
		bob.T.Fatalf("the draft was changed or sent:\n%s", screen)
	}
	bob.press("C-u")
	bob.awaitMail("note:draft")
}

func sparesADialog(bob *terminal) {
	file := filepath.Join(bob.project, "touched")
	bob.enter("please touch " + file)
	bob.awaitScreen(programs[bob.cli].dialog)
	asked := len(bob.requests())
	bob.Run("send", "bob", "note:dialog")
	time.Sleep(settle)
	bob.awaitScreen(programs[bob.cli].dialog)
	if _, err := os.Stat(file); err == nil || len(bob.requests()) != asked {
		bob.T.Fatalf("the bell answered the dialog:\n%s", bob.screen())
	}
	bob.approve()
	bob.awaitMail("note:dialog")
	if _, err := os.Stat(file); err != nil {
		bob.T.Fatalf("the dialog's first choice no longer approved: %v", err)
	}
}

func ringsOnceWhenBusy(bob *terminal) {
	before := bob.bells()
	bob.enter("please work")
	for i := range 50 {
		bob.Run("send", "bob", fmt.Sprintf("note:burst%d", i+1))
	}
	bob.model.release <- struct{}{}
	bob.awaitMail("note:burst50")
	time.Sleep(settle)
	bells := bob.bells() - before
	mail := strings.Count(bob.last().all(fromTool), "note:burst")
	if bells != 1 || mail != 50 {
		bob.T.Fatalf("%d bells brought %d messages, want 1 and 50:\n%s", bells, mail, bob.last().all(fromUser))
	}
}

func keepsTheBellFromASubagent(bob *terminal) {
	bob.prompt("please delegate")
	sub := &terminal{world: bob.world, cli: bob.cli, label: "sub", pane: bob.pane}
	sub.await("the subagent has called health", func() bool { return strings.Contains(sub.last().all(fromTool), "a subagent of Codex cannot be woken") })
	bob.Run("send", "bob", "note:parent")
	bob.awaitMail("note:parent")
	if sub.bells() > 0 {
		bob.T.Fatal("the subagent heard the bell")
	}
}

func waitsOutShellMode(bob *terminal) {
	bob.press("!")
	bob.awaitScreen("Type your shell command")
	bob.Run("send", "bob", "note:shell")
	bob.await("the roster says why the bell is held", func() bool { return strings.Contains(bob.agent("bob").WakeNote, "shell mode") })
	bob.awaitScreen("Type your shell command")
	bob.press("Escape")
	bob.awaitMail("note:shell")
}

func ringsAgainAfterATurnWithoutAFetch(bob *terminal) {
	for i, remedy := range [][]string{
		{"send", "--as", "human", "bob", "note:human"},
		{"send", "--as", "ann", "bob", "note:peer"},
		{"resume"},
	} {
		before := bob.bells()
		ignored := fmt.Sprintf("note:ignored%d", i)
		bob.Run("send", "--as", "bore", "bob", ignored)
		bob.await("the bell has rung", func() bool { return bob.bells() > before })
		bob.awaitIdle()
		bob.Run(remedy...)
		bob.await(remedy[0]+" has rung again", func() bool { return bob.bells() > before+1 })
		bob.awaitIdle()
		if remedy[0] == "resume" { // that bell was for bore's mail alone, too
			bob.prompt("please call messages")
		}
		bob.awaitMail(ignored)
	}
}

func staysInPlanModeAndOutOfSubagents(bob *terminal) {
	bob.press("Tab")
	bob.awaitScreen(`Plan · mock`)
	bob.prompt("please delegate")
	if len(bob.model.seen(func(r request) bool { return r.label == "" })) == 0 {
		bob.T.Fatalf("no subagent ran:\n%s", bob.screen())
	}
	bob.Run("send", "bob", "note:plan")
	bob.awaitMail("note:plan")
	bob.expectTurnOf("Plan")
}

func needsApprovalToAsk(bob *terminal) {
	bob.enter(`please call ask {"cli":"claude","prompt":"hi"}`)
	bob.awaitScreen(programs[bob.cli].dialog + `|Allow the earshot MCP server`)
}

func TestClaudeHandsAJobToOneOfTwoTerminals(t *testing.T) {
	t.Parallel()
	for _, cli := range append(furtherCLIs(), "codex") {
		t.Run(cli, func(t *testing.T) {
			t.Parallel()
			claudeHandsAJobToOneOfTwoTerminals(t, cli)
		})
	}
}

func claudeHandsAJobToOneOfTwoTerminals(t *testing.T, cli string) {
	w := newWorld(t, "claude", cli)
	w.setup()
	ann := w.open("ann", "claude").join()
	bob := w.open("bob", cli).join()
	cat := w.open("cat", cli).join() // in the same folder, and on the same daemon if there is one

	ann.enter("please hand bob a job from ann")
	ann.awaitMail("result:logo")
	if ann.bells() != 1 || bob.bells() != 1 || cat.bells() != 0 {
		t.Errorf("ann, bob and cat heard %d, %d and %d bells", ann.bells(), bob.bells(), cat.bells())
	}
	w.Run("send", "cat", "note:cat")
	cat.awaitMail("note:cat")
	if bob.bells() != 1 || strings.Contains(bob.last().all(fromTool), "note:cat") || strings.Contains(cat.last().all(fromTool), "job:") {
		t.Error("one terminal got the other's mail or bell")
	}

	cat.enter("please work")
	cat.await("it is working", func() bool { return w.agent("cat").Activity == mesh.Working })
	if activity := w.agent("bob").Activity; activity != mesh.Idle {
		t.Errorf("while the other terminal works, bob is %q", activity)
	}
	w.expectNoLeak()
}

func TestClaudeResumedAfterClearGetsItsMail(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "claude")
	w.setup()
	ann := w.open("ann", "claude").join()

	// /clear starts a conversation with a new id, which is the one to resume.
	ann.press("-l", "/clear")
	ann.awaitScreen("/clear")
	ann.press("Enter")
	ann.await("the screen is cleared", func() bool { return !strings.Contains(ann.screen(), "finished-") })
	ann.label = "cleared"
	ann.prompt("please call agents")
	ann.press("-l", "/exit")
	ann.awaitScreen("/exit")
	ann.press("Enter")
	ann.await("ann is offline", func() bool { return !w.agent("ann").Online })
	w.Run("send", "ann", "note:away")
	var session string
	transcripts, _ := filepath.Glob(filepath.Join(w.Home, ".claude/projects/*/*.jsonl"))
	for _, path := range transcripts {
		if content, _ := os.ReadFile(path); strings.Contains(string(content), "seat-cleared") {
			session = strings.TrimSuffix(filepath.Base(path), ".jsonl")
		}
	}
	w.open("cleared", "claude", "--resume", session).awaitMail("note:away")
	w.expectNoLeak()
}

func TestARingOfAgentsStopsAtTheBudget(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "claude", "codex", "opencode")
	// Codex hides this variable from its servers, yet `codex queue` needs it.
	w.Vars["CODEX_HOME"] = filepath.Join(w.Home, "elsewhere")
	testenv.Must(t, os.Rename(filepath.Join(w.Home, ".codex"), w.Vars["CODEX_HOME"]))
	w.With("EARSHOT_WAKES_PER_HOUR=2").Run("setup")
	ring := []*terminal{w.open("ann", "claude"), w.open("bob", "codex"), w.open("cat", "opencode")}
	for _, member := range ring {
		member.join()
	}
	w.Run("send", "ann", "relay:bob,cat,ann:x")
	ring[0].await("ann holds unread mail", func() bool {
		return strings.Contains(w.Run("messages", "--as", "ann", "--peek"), ":xxxxxxx")
	})
	time.Sleep(settle)
	for _, member := range ring {
		if member.bells() != 2 {
			t.Errorf("%s heard %d bells, want 2", member.label, member.bells())
		}
	}
	ann := w.agent("ann")
	kept := strings.Count(w.Run("history"), "relay:")
	if ann.Held == "" || ann.Unread != 1 || kept != 7 {
		t.Errorf("history has %d of 7 messages, and the roster shows %+v", kept, ann)
	}
	w.Run("resume", "ann")
	ring[0].awaitMail(":xxxxxxx")
}

// BenchmarkWake times from the start of `earshot send` until the model is shown the bell.
func BenchmarkWake(b *testing.B) {
	for _, cli := range picked() {
		b.Run(cli, func(b *testing.B) {
			w := newWorld(b, cli)
			w.setup()
			bob := w.open("bob", cli).join()
			var delays []time.Duration
			for b.Loop() {
				time.Sleep(time.Second) // to be idle
				text := fmt.Sprintf("note:%d.", len(delays))
				asked := len(bob.requests())
				start := time.Now()
				w.Run("send", "bob", text)
				bob.awaitMail(text)
				delays = append(delays, bob.requests()[asked].time.Sub(start))
			}
			slices.Sort(delays)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(delays[len(delays)/2].Milliseconds()), "median-ms")
			b.ReportMetric(float64(delays[len(delays)-1].Milliseconds()), "max-ms")
		})
	}
}
