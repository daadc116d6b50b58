//go:build full && linux

package agents

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"earshot/cmd/internal/testenv"
	"earshot/mesh/mail"
)

// Each further CLI goes through this file's scenarios alone. The four go through most of them together, as a team.

// furtherCLIs lists those that are picked and are not among the four.
func furtherCLIs() []string {
	return slices.DeleteFunc(picked(), func(cli string) bool { return slices.Contains(four, cli) })
}

func forEachFurtherCLI(t *testing.T, scenario func(t *testing.T, cli string)) {
	t.Parallel()
	for _, cli := range furtherCLIs() {
		t.Run(cli, func(t *testing.T) {
			t.Parallel()
			scenario(t, cli)
		})
	}
}

func TestARequestEndsInAnAnswerOrANotice(t *testing.T) {
	forEachFurtherCLI(t, func(t *testing.T, cli string) {
		w := newWorld(t, cli)
		w.setup()
		lead := w.Agent("lead")
		worker := w.open("", cli)
		worker.awaitName(cli)
		assign := func(kind string) string {
			text := "task:" + kind + ":" + filepath.Join(w.project, "touched")
			return lead.Call("send", testenv.Args{"to": cli, "text": text, "expect_reply": true}).ID
		}

		assign("quick")
		worker.await("it has answered", func() bool { return len(w.openRequests()) == 0 })
		worker.awaitIdle()

		silent := assign("silent")
		notice := worker.awaitNoticeFor(lead, cli, mail.NoticeIdle)
		if words := worker.wordsAfter("task:silent"); worker.reminders() != 1 || !strings.Contains(notice, words) {
			t.Errorf("after %d reminders the notice is %q, want 1 and the words %q", worker.reminders(), notice, words)
		}
		lead.Call("ack", testenv.Args{"ids": []string{silent}})

		// A dialog in a bell's turn is the terminal's, as any other.
		blocked := assign("touch")
		worker.awaitScreen(programs[cli].dialog)
		worker.awaitNoticeFor(lead, cli, mail.NoticeBlocked)
		lead.Call("ack", testenv.Args{"ids": []string{blocked}})
		worker.approve()
		worker.awaitIdle()
		// The withdrawal's bell may only just have missed that turn, and the scripted model drops a job at a second bell.
		time.Sleep(settle)
		worker.awaitIdle()

		assign("endless")
		worker.awaitEndlessWork()
		worker.kill()
		worker.awaitNoticeFor(lead, cli, mail.NoticeLeft)
		w.expectNotices(cli+" idle", "lead withdrawn", cli+" blocked", "lead withdrawn", cli+" left")
	})
}

func TestRunNamesItAndMailWakesItWithoutHooks(t *testing.T) {
	forEachFurtherCLI(t, func(t *testing.T, cli string) {
		w := newWorld(t, cli)
		w.setup("--hooks=false")
		bob := w.run("bob", cli)
		bob.label = "" // it is never prompted
		bob.await("it can be woken", func() bool { return w.agent("bob").Wake == programs[cli].route })
		w.Run("send", "--as", "ann", "bob", "job:ann:first")
		bob.await("it has answered", func() bool { return w.agent("ann").Unread == 1 })
		if activity := w.agent("bob").Activity; activity != "" {
			t.Errorf("without hooks it is said to be %s", activity)
		}
	})
}

func TestHealthNamesTheFlagThatABellNeeds(t *testing.T) {
	forEachFurtherCLI(t, func(t *testing.T, cli string) {
		flags := programs[cli].setupFlags
		if flags == nil {
			t.Skip("it needs none")
		}
		w := newWorld(t, cli)
		w.Run("setup")
		health := w.open("bob", cli).prompt("please call health")
		for _, wanted := range []string{`"name":"` + cli + `"`, `"wake":"none"`, flags[0]} {
			if !strings.Contains(health, wanted) {
				t.Errorf("health lacks %s: %s", wanted, health)
			}
		}
	})
}

// The longest wait takes up to four minutes, and little work. So the CLIs start
// one after another and wait together, in the place of a single parallel test.
func TestTheLongestWaitEndsBeforeTheCLIGivesUp(t *testing.T) {
	t.Parallel()
	var waits sync.WaitGroup
	for _, cli := range furtherCLIs() {
		started := make(chan struct{})
		startNext := sync.OnceFunc(func() { close(started) })
		waits.Go(func() {
			defer startNext() // if it fails, or -run leaves it out
			t.Run(cli, func(t *testing.T) { sitsOutTheLongestWait(t, cli, startNext) })
		})
		<-started
	}
	waits.Wait()
}

func sitsOutTheLongestWait(t *testing.T, cli string, waitBegan func()) {
	w := newWorld(t, cli)
	w.setup()
	bob := w.open("bob", cli).join()
	bob.enter(`please call messages {"wait":240}`)
	began := time.Now()
	waitBegan()
	for bob.last().replied.tool != "" && time.Since(began) < 4*time.Minute {
		time.Sleep(time.Second)
	}
	bob.awaitIdle()
	t.Logf("it ended after %v", time.Since(began).Round(time.Second))
	if result := bob.last().fresh(fromTool); !strings.Contains(result, `"messages":[]`) {
		t.Errorf("the wait ended with %s", result)
	}
}

func TestRemoveGivesBackTheSettingsAfterASession(t *testing.T) {
	forEachFurtherCLI(t, func(t *testing.T, cli string) {
		w := newWorld(t, cli)
		// A CLI's first run may rewrite its own settings.
		first := w.open("first", cli)
		first.prompt("hello")
		first.leave()
		before := map[string]string{}
		for _, file := range w.filesOfSetup() {
			before[file] = w.read(file)
		}
		w.setup()
		w.open("bob", cli).join().leave()
		w.Run("setup", "--remove")
		for file, content := range before {
			if after := w.read(file); after != content {
				t.Errorf("%s was\n%s\nand is now\n%s", file, content, after)
			}
		}
	})
}

// filesOfSetup lists the files in the home folder that setup would change.
func (w *world) filesOfSetup() (files []string) {
	for line := range strings.Lines(w.setup("--dry-run")) {
		if _, file, found := strings.Cut(line, " to "+w.Home+"/"); found && strings.Contains(line, "would add") {
			files = append(files, strings.TrimSpace(file))
		}
	}
	if len(files) == 0 {
		w.T.Fatal("setup would change nothing")
	}
	return files
}
