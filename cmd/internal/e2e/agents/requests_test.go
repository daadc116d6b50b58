//go:build full && linux

package agents

import (
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"earshot/cmd/internal/testenv"
	"earshot/mesh/mail"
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
			killed := w.open("kim", cast[2])
			lead := w.open("lead", cast[3])
			for _, member := range []*terminal{silent, blocked, killed, lead} {
				member.join()
			}

			// No key is pressed after this prompt.
			lead.prompt("please assign sue=silent:1 bea=touch:" + filepath.Join(w.project, "touched") + " kim=endless:1")
			killed.awaitEndlessWork()
			killed.kill()

			lead.awaitNotice(mail.NoticeLeft)
			restarted := w.run("kim", killed.cli)
			restarted.label = "" // it is never prompted
			lead.awaitNotice(mail.NoticeIdle)
			lead.awaitNotice(mail.NoticeBlocked)
			restarted.await("it has found its job", func() bool { return strings.Contains(restarted.last().all(fromTool), `"owed":[{`) })
			lead.awaitMail("result:endless")

			w.expectNotices("bea blocked", "kim left", "sue idle")
			if open := w.openRequests(); !slices.Equal(open, []string{"lead>bea", "lead>sue"}) {
				t.Errorf("the open requests are %q", open)
			}
			if silent.bells() != 2 || silent.reminders() != 1 || restarted.bells() != 1 {
				t.Errorf("sue heard %d bells with %d reminders, and the new kim %d bells", silent.bells(), silent.reminders(), restarted.bells())
			}
			words := silent.wordsAfter("task:silent")
			shown := lead.last()
			if !strings.Contains(shown.all(fromTool), words) || strings.Contains(shown.all(fromUser)+shown.all(fromSystem), words) {
				t.Errorf("the lead was not shown %q in a tool result alone:\n%s", words, shown.all(fromTool))
			}
			blocked.awaitScreen(programs[blocked.cli].dialog)
		})
	}
}

// These workers are started the ordinary way and keep the names that they are given.
// Nothing is typed, but for the first prompt that Codex needs.
func TestALeadHearsOfWorkersThatBreakDown(t *testing.T) {
	t.Parallel()
	w := newWorld(t, four...)
	w.Run("setup")
	lead := w.Agent("lead")
	start := func() (workers []*terminal) {
		for _, cli := range four {
			workers = append(workers, w.open("", cli))
		}
		for _, worker := range workers {
			worker.awaitName(worker.cli)
		}
		return workers
	}
	workers := start()

	failing := lead.Call("send", testenv.Args{"to": strings.Join(four, ","), "text": "task:fail:1", "expect_reply": true})
	var notices []string
	for _, worker := range workers {
		if text := worker.awaitNoticeFor(lead, worker.cli, mail.NoticeIdle); !strings.Contains(text, "stopped on an error") {
			t.Errorf("the lead was told %q", text)
		}
		notices = append(notices, worker.cli+" idle", "lead withdrawn", worker.cli+" left")
	}
	lead.Call("ack", testenv.Args{"ids": []string{failing.ID}})

	lead.Call("send", testenv.Args{"to": strings.Join(four, ","), "text": "task:endless:1", "expect_reply": true})
	for _, worker := range workers {
		worker.awaitEndlessWork()
		worker.kill()
	}
	for _, worker := range workers {
		worker.awaitNoticeFor(lead, worker.cli, mail.NoticeLeft)
	}
	for _, worker := range start() {
		worker.await("it has answered", func() bool { return !slices.Contains(w.openRequests(), "lead>"+worker.cli) })
	}
	w.expectNotices(notices...)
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
	asPlainMail := c.modelCalls(func() {
		for _, worker := range c.workers {
			c.lead.Send(worker.label, "job:lead:plain")
		}
		for _, worker := range c.workers {
			worker.awaitMail("job:lead:plain")
		}
	})
	asRequest := c.modelCalls(func() {
		c.assign("quick")
		c.awaitAnswers()
		time.Sleep(pastReminder)
	})
	if !maps.Equal(asRequest, asPlainMail) {
		c.T.Errorf("the calls of each model were %v for a request, and %v for a job in plain mail", asRequest, asPlainMail)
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
		worker.awaitNotice(mail.NoticeLeft)
	}
	for _, worker := range c.workers {
		worker.awaitNoticeFor(c.lead, worker.label, mail.NoticeIdle)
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

// kill does kill -9 to the program that the terminal started. Its servers and Codex's daemon are left to notice.
func (t *terminal) kill() {
	t.T.Helper()
	pid, err := strconv.Atoi(strings.TrimSpace(t.Tmux("display-message", "-p", "-t", t.pane, "#{pane_pid}").Stdout))
	testenv.Must(t.T, err)
	testenv.Must(t.T, syscall.Kill(pid, syscall.SIGKILL))
}

func (t *terminal) awaitEndlessWork() {
	t.T.Helper()
	t.await("it is at work", func() bool { return t.last().replied.held })
}

// awaitNoticeFor waits until a plain client has an unread notice from a worker, and returns its text.
func (t *terminal) awaitNoticeFor(lead *testenv.Client, from, kind string) (text string) {
	t.T.Helper()
	t.await("the lead has the notice "+kind, func() bool {
		for _, message := range lead.Call("messages", testenv.Args{"peek": true, "limit": 100}).Messages {
			if message.From == from && message.Notice == kind {
				text = message.Text
			}
		}
		return text != ""
	})
	return text
}
