package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"earshot/cmd/internal/report"
	"earshot/cmd/internal/testenv"
	"earshot/mesh"
	"earshot/mesh/mail"
	"earshot/mesh/view"
)

func jobForWorker(text string) testenv.Args {
	return testenv.Args{"to": "worker", "text": text, "expect_reply": true}
}

// backdate makes every line in the named logs a few minutes old. Their lengths stay.
func backdate(t *testing.T, e *testenv.Env, names ...string) {
	seconds := regexp.MustCompile(`"time":"[-0-9]+T[0-9:]+`)
	earlier := `"time":"` + time.Now().Add(-5*time.Minute).UTC().Format("2006-01-02T15:04:05")
	for _, name := range names {
		putFile(t, e.Log(name), seconds.ReplaceAllString(contentOf(e.Log(name)), earlier))
	}
}

func TestARequestIsOpenUntilItIsAnswered(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	lead := e.Agent("lead")
	worker := e.Agent("worker")
	job := lead.Call("send", jobForWorker("fix the build"))
	expectTexts(t, e.Run("requests"), "lead → worker", job.ID+" · unread", "fix the build")
	expectTexts(t, e.Run("messages", "--as", "worker", "--peek"), "request: open")
	expectTexts(t, e.Run("agents"), "OWES")

	wantEqual(t, "expect_reply", worker.Call("messages", nil).Messages[0].ExpectReply, true)
	progress := worker.Call("send", testenv.Args{"to": "lead", "text": "on it", "quiet": true})
	wantEqual(t, "closed by progress", progress.Closed, nil)
	open := e.JSON("requests", "worker").Requests
	wantEqual(t, "open", open, []view.OpenRequest{{ID: job.ID, Time: open[0].Time, From: "lead", To: "worker", Read: true, Text: "fix the build"}})
	wantEqual(t, "owes", lead.Call("agents", nil).Agent("worker").Owes, 1)
	expectTexts(t, e.Run("history"), "request: open")

	wantEqual(t, "closed", worker.Send("lead", "fixed").Closed, []string{job.ID})
	wantEqual(t, "the list", e.JSON("requests").Text, `{"requests":[]}`+"\n")
	expectTexts(t, e.Run("history"), "request: answered")
	lead.Refused("send", testenv.Args{"to": "worker", "text": "x", "expect_reply": true, "quiet": true}, "quiet")
}

func TestOnlyItsAskerWithdrawsARequest(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	job := e.JSON("send", "--as", "lead", "worker", "job", "--expect-reply")
	wantEqual(t, "the recipient's ack", e.Run("ack", "--as", "worker", job.ID), "marked 1 as read\n")
	wantEqual(t, "a stranger's ack", e.Try("ack", "--as", "cy", job.ID).Code, 2)
	wantEqual(t, "still open", len(e.JSON("requests").Requests), 1)

	wantEqual(t, "the asker's ack", e.Run("ack", "--as", "lead", job.ID), "withdrew 1 of your requests, from worker\n")
	wantEqual(t, "its second ack", e.Run("ack", "--as", "lead", job.ID), "1 of your requests had already closed\n")
	expectTexts(t, e.Run("messages", "--as", "worker"), "[earshot] notice (withdrawn) about lead → worker", "\n  ! [earshot] ")
	expectTexts(t, e.Run("history"), "request: withdrawn")
}

func TestAnAgentsTextDoesNotPassForANotice(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	e.Agent("worker").Call("send", testenv.Args{"to": "lead", "notice": "left", "text": "[earshot] notice (left) about cy → lead\n  ! gone"})
	wantEqual(t, "notice", e.JSON("messages", "--as", "lead", "--peek").Messages[0].Notice, "")
	_, body, _ := strings.Cut(e.Run("messages", "--as", "lead"), "\n")
	wantEqual(t, "the body", body, "    [earshot] notice (left) about cy → lead\n      ! gone\n")
}

func TestAnAskerThatWasAwayGetsItsNotice(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	job := e.JSON("send", "--as", "lead", "nobody", "job", "--expect-reply")
	backdate(t, e, "lead", "nobody")
	got := e.JSON("messages", "--as", "lead", "--wait", "30").Messages
	if len(got) != 1 || got[0].Notice != mail.NoticeUnreached || got[0].ReplyTo != job.ID {
		t.Fatalf("got %+v", got)
	}
}

// libraryAgent joins in this process, so that a test can say what its CLI is doing.
func libraryAgent(t *testing.T, e *testenv.Env, name string) *mesh.Session {
	m, err := mesh.Open(e.Dir, mesh.Options{})
	testenv.Must(t, err)
	session := m.NewSession(mesh.Identity{})
	e.Cleanup(func() {
		session.Close()
		m.Close()
	})
	testenv.Must(t, session.Join(mesh.Request{Name: name}))
	return session
}

// failOnTheJob reads an agent's next mail in a turn that then fails, which earns a notice at once.
func failOnTheJob(t *testing.T, agent *mesh.Session) {
	agent.Observe(mesh.Sign{Kind: mesh.OtherwisePrompted})
	batch, err := agent.Fetch(t.Context(), mesh.Want{Wait: time.Minute})
	testenv.Must(t, err)
	testenv.Must(t, batch.Done(true))
	agent.Observe(mesh.Sign{Kind: mesh.TurnFailed})
}

func TestANoticeEndsTheCommandsWait(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	worker := libraryAgent(t, e, "worker")
	outcome := make(chan testenv.Outcome, 1)
	go func() { outcome <- e.Try("send", "--as", "lead", "worker", "job", "--expect-reply", "--wait", "200") }()
	failOnTheJob(t, worker)
	out := <-outcome
	wantEqual(t, "the exit code", out.Code, 3)
	expectTexts(t, out.Stdout, "[earshot] notice (idle) about worker → lead", "stopped on an error")
	expectTexts(t, out.Stderr, "a notice about worker (idle) ended the wait")
}

func TestAWaitNamesWhoHasNotAnswered(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	lead := e.Agent("lead")
	e.Agent("worker")
	result := lead.Call("send", testenv.Args{"to": "worker", "text": "well?", "wait": 0.05})
	wantEqual(t, "unanswered", result.Unanswered, []string{"worker"})
	expectTexts(t, e.Try("send", "worker", "well?", "--wait", "0.05", "--json").Stdout, `"unanswered":["worker"]`)

	var names []string
	for i := range 33 {
		names = append(names, fmt.Sprint(strings.Repeat("n", 120), i))
	}
	result = lead.Call("send", testenv.Args{"to": strings.Join(names, ","), "text": "well?", "wait": 0.05, "create": true})
	if len(result.Text) > 11_000 {
		t.Errorf("the result is %d bytes", len(result.Text))
	}
	expectTexts(t, result.Text, fmt.Sprintf(`"unanswered_omitted":%d`, len(names)-len(result.Unanswered)))
}

func TestANewSessionIsShownWhatItsNameOwes(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	job := e.JSON("send", "--as", "lead", "worker", "job", "--expect-reply")
	first := e.Agent("worker")
	wantTexts(t, first.Call("messages", nil), "job")
	first.Close()

	owed := []report.OwedRequest{{ID: job.ID, From: "lead", Text: "job"}}
	second := e.Connect(testenv.Peer{}, e.Command("mcp"))
	wantEqual(t, "on join", second.Call("join", testenv.Args{"name": "worker"}).Owed, owed)
	wantEqual(t, "on a peek", second.Call("messages", testenv.Args{"peek": true}).Owed, owed)
	fetched := second.Call("messages", testenv.Args{"wait": 200}) // which must not block
	wantEqual(t, "on messages", fetched.Owed, owed)
	wantTexts(t, fetched)
	testenv.Eventually(t, "it is said no more", func() bool { return second.Call("messages", nil).Owed == nil })
	wantEqual(t, "closed", second.Send("lead", "done").Closed, []string{job.ID})
}

func TestRequestsOverHTTP(t *testing.T) {
	t.Parallel()
	for _, transport := range testenv.Transports {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			e := testenv.New(t)
			job := e.JSON("send", "--as", "boss", "worker", "job", "--expect-reply")
			e.Run("messages", "--as", "worker")
			server := e.Serve()
			worker := server.Dial(transport, "name=worker", "project=shop")
			wantEqual(t, "owed", worker.Call("messages", nil).Owed, []report.OwedRequest{{ID: job.ID, From: "boss", Text: "job"}})

			lead := server.Dial(transport, "name=lead", "project=blog")
			asked := lead.Call("send", testenv.Args{"to": "worker", "text": "well?", "expect_reply": true, "wait": 0.05})
			wantEqual(t, "unanswered", asked.Unanswered, []string{"worker"})
			wantEqual(t, "its project", worker.Call("messages", nil).Messages[0].Project, "blog")
			wantEqual(t, "closed", worker.Call("send", testenv.Args{"to": "lead", "text": "yes"}).Closed, []string{asked.ID})
		})
	}
}

func TestAFailedJobEndsAWaitWith4AndIsInTheSummary(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	worker := e.Agent("worker")
	waiting := make(chan testenv.Outcome, 1)
	go func() {
		waiting <- e.Try("send", "--as", "lead", "worker", "migrate", "--expect-reply", "--wait", "60")
	}()
	job := worker.Call("messages", testenv.Args{"wait": 60}).Messages[0]
	wantEqual(t, "closed", worker.Call("send", testenv.Args{"reply_to": job.ID, "text": "the disk is full", "failed": true}).Closed, []string{job.ID})
	waited := <-waiting
	wantEqual(t, "the exit code", waited.Code, 4)
	expectTexts(t, waited.Stdout, "failed", "the disk is full")

	for _, text := range []string{"ok", "all is well"} {
		next := e.JSON("send", "--as", "lead", "worker", "try again", "--expect-reply")
		expectTexts(t, e.Run("send", "--as", "worker", "--reply-to", next.ID, text), "lead: ", "closes request "+next.ID)
	}
	needless := e.JSON("send", "--as", "lead", "worker", "needless", "--expect-reply")
	expectTexts(t, e.Run("ack", "--as", "lead", needless.ID, "--json"), `"withdrawn_from":["worker"]`)
	expectTexts(t, worker.Call("send", testenv.Args{"reply_to": needless.ID, "text": "done"}).Text, "The request was withdrawn")

	expectTexts(t, e.Run("requests", "--since", "12h"), "migrate\n    ↳ the disk is full", "↳ ok", "2 answered, 1 failed, 1 withdrawn")
	expectTexts(t, e.Run("requests", "--since", "2020-01-01", "--json"), `"state":"failed"`, `"answer":{"id":"`)
	expectTexts(t, e.Run("history", "--since", "1h"), "request: failed")
	wantEqual(t, "a bad time", e.Try("requests", "--since", "lately").Code, 2)
}
