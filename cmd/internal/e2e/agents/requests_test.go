//go:build full && linux

package agents

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"earshot/cmd/internal/report"
	"earshot/cmd/internal/testenv"
	"earshot/mesh"
)

// Each CLI has each of the four parts once.
func TestNoJobDiesInSilence(t *testing.T) {
	t.Parallel()
	for i := range four {
		cast := slices.Concat(four[i:], four[:i])
		t.Run("silent_"+cast[0], func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, four...)
			w.Run("setup")
			silent := w.open("sue", cast[0])
			blocked := w.open("bea", cast[1])
			killed := w.openMortal("kim", cast[2])
			lead := w.open("lead", cast[3])
			for _, member := range []*terminal{silent, blocked, killed, lead} {
				member.join()
			}

			// No key is pressed after this prompt.
			lead.prompt("please assign sue=silent:1 bea=touch:" + filepath.Join(w.project, "touched") + " kim=endless:1")
			killed.await("it is at work", func() bool { return killed.last().replied.text == "worked" })
			killed.kill()

			lead.awaitNotice(mesh.NoticeLeft)
			restarted := w.run("kim", killed.cli)
			restarted.label = "" // it is never prompted
			lead.awaitNotice(mesh.NoticeIdle)
			lead.awaitNotice(mesh.NoticeBlocked)
			restarted.await("it has found its job", func() bool { return strings.Contains(restarted.last().all(fromTool), `"owed":[{`) })
			lead.awaitMail("result:endless")

			w.expectNotices("bea blocked", "kim left", "sue idle")
			if open := w.openRequests(); !slices.Equal(open, []string{"lead>bea", "lead>sue"}) {
				t.Errorf("the open requests are %q", open)
			}
			if silent.bells() != 2 || silent.reminders() != 1 || restarted.bells() != 1 {
				t.Errorf("sue heard %d bells with %d reminders, and the new kim %d bells", silent.bells(), silent.reminders(), restarted.bells())
			}
			if words := silent.wordsAfter("task:silent"); !strings.Contains(lead.last().all(fromTool), words) {
				t.Errorf("the lead was not shown %q:\n%s", words, lead.last().all(fromTool))
			}
			blocked.awaitScreen(screens[blocked.cli].dialog)
		})
	}
}

// The four workers take each step together, so that their waits overlap.
func TestWorkersThatDoTheirJobAreLeftAlone(t *testing.T) {
	t.Parallel()
	w := newWorld(t, four...)
	w.Run("setup")
	team := crew{world: w, lead: w.Agent("lead"), delegates: map[string]*testenv.Client{}}
	for _, cli := range four {
		team.workers = append(team.workers, w.open("on"+cli, cli))
	}
	for _, worker := range team.workers {
		worker.join()
		team.delegates[worker.label] = w.Agent(delegateOf(worker))
	}
	team.answersAtNoExtraCost()
	team.saysOnItAndWorksOn()
	team.passesTheJobOn()
	team.losesItsDelegates()
}

// A crew is a real worker on each CLI. Their lead and their delegates are plain clients.
type crew struct {
	*world
	lead      *testenv.Client
	workers   []*terminal
	delegates map[string]*testenv.Client // by worker
}

func delegateOf(worker *terminal) string { return "for" + worker.cli }

func (c crew) assign(kind string) {
	for _, worker := range c.workers {
		c.lead.Call("send", testenv.Args{"to": worker.label, "text": "task:" + kind + ":" + delegateOf(worker), "expect_reply": true})
	}
}

// awaitAnswers waits until every request is closed and every turn is over.
func (c crew) awaitAnswers() {
	for _, worker := range c.workers {
		worker.await("it has answered", func() bool { return !slices.Contains(c.openRequests(), "lead>"+worker.label) })
		worker.awaitIdle()
	}
}

// expectNoFuss checks that nobody has been reminded or reported so far.
func (c crew) expectNoFuss(step string) {
	c.T.Helper()
	for _, worker := range c.workers {
		if worker.reminders() > 0 {
			c.T.Fatalf("%s was reminded although it %s:\n%s", worker.label, step, worker.screen())
		}
	}
	c.expectNotices()
}

// modelCalls returns how often a step made each worker's CLI call its model.
func (c crew) modelCalls(step func()) map[string]int {
	calls := map[string]int{}
	for _, worker := range c.workers {
		calls[worker.cli] = -len(worker.requests())
	}
	step()
	for _, worker := range c.workers {
		calls[worker.cli] += len(worker.requests())
	}
	return calls
}

func (c crew) answersAtNoExtraCost() {
	const fetchSendAndEnd = 3 // what a job in plain mail takes
	calls := c.modelCalls(func() {
		c.assign("quick")
		c.awaitAnswers()
		time.Sleep(pastReminder)
	})
	for cli, count := range calls {
		if count != fetchSendAndEnd {
			c.T.Errorf("a request cost %s %d calls of its model, want %d", cli, count, fetchSendAndEnd)
		}
	}
	c.expectNoFuss("answered at once")
}

func (c crew) saysOnItAndWorksOn() {
	c.assign("slow")
	c.awaitAnswers()
	if progress := c.JSON("history", "--search", "on it").History; len(progress) != len(c.workers) {
		c.T.Fatalf("the reports of progress are %+v", progress)
	}
	c.expectNoFuss("was at work")
}

// delegate has each worker pass a job on and end its turn.
func (c crew) delegate() {
	c.assign("pass")
	for _, worker := range c.workers {
		worker.await("it has passed the job on", func() bool { return slices.Contains(c.openRequests(), worker.label+">"+delegateOf(worker)) })
		worker.awaitIdle()
		c.delegates[worker.label].Call("messages", nil)
	}
}

func (c crew) passesTheJobOn() {
	c.delegate()
	time.Sleep(pastReminder)
	for worker, delegate := range c.delegates {
		delegate.Send(worker, "result:delegated")
	}
	c.awaitAnswers()
	time.Sleep(settle)
	c.expectNoFuss("waited for its delegate")
}

// The workers read that their delegates have left, and keep it to themselves.
func (c crew) losesItsDelegates() {
	c.delegate()
	var notices []string
	for _, worker := range c.workers {
		c.delegates[worker.label].Kill()
		notices = append(notices, delegateOf(worker)+" left", worker.label+" idle")
	}
	for _, worker := range c.workers {
		worker.awaitNotice(mesh.NoticeLeft)
	}
	for _, worker := range c.workers {
		worker.await("the lead has a notice", func() bool {
			return slices.ContainsFunc(c.lead.Call("messages", testenv.Args{"peek": true, "limit": 100}).Messages, func(m report.Message) bool {
				return m.From == worker.label && m.Notice == mesh.NoticeIdle
			})
		})
		if worker.reminders() != 1 {
			c.T.Errorf("%s was reminded %d times", worker.label, worker.reminders())
		}
	}
	c.expectNotices(notices...)
}

// openRequests lists them as ASKER>RECIPIENT, sorted.
func (w *world) openRequests() (open []string) {
	for _, request := range w.JSON("requests").Requests {
		open = append(open, request.From+">"+request.To)
	}
	slices.Sort(open)
	return open
}

// expectNotices checks all the notices so far, each given as "SENDER KIND".
func (w *world) expectNotices(want ...string) {
	w.T.Helper()
	var got []string
	for _, entry := range w.JSON("history", "--limit", "100").History {
		if entry.Notice != "" {
			got = append(got, entry.From+" "+entry.Notice)
		}
	}
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		w.T.Fatalf("the notices are %q, want %q:\n%s", got, want, w.Run("history", "--limit", "100"))
	}
}

func (t *terminal) awaitNotice(kind string) {
	t.T.Helper()
	t.awaitMail(`"notice":"` + kind + `"`)
}

func (t *terminal) reminders() int { return strings.Count(t.last().all(fromUser), reminderWords) }

// wordsAfter returns what the model said on reading a text in a tool result.
func (t *terminal) wordsAfter(text string) string {
	t.T.Helper()
	for _, r := range t.requests() {
		if strings.Contains(r.fresh(fromTool), text) && r.replied.text != "" {
			return r.replied.text
		}
	}
	t.T.Fatalf("%s said nothing about %s", t.label, text)
	return ""
}

// mortalVariable marks the processes of a CLI that is to be killed, among them Codex's daemon.
const mortalVariable = "MORTAL_CLI=1"

// openMortal is open for a CLI that kill can end. A world can have one, and it must not be
// the first to open, since the tmux server would be marked too.
func (w *world) openMortal(label, cli string) *terminal {
	marked := *w
	marked.Env = w.With(mortalVariable)
	mortal := marked.open(label, cli)
	mortal.world = w
	return mortal
}

// kill ends the CLI as kill -9 does.
func (t *terminal) kill() {
	paths, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, path := range paths {
		environ, _ := os.ReadFile(path)
		variables := strings.Split(string(environ), "\x00")
		if !slices.Contains(variables, mortalVariable) || !slices.Contains(variables, "HOME="+t.Home) {
			continue
		}
		pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
		_ = syscall.Kill(pid, syscall.SIGKILL) // it may have ended with its parent
	}
}
