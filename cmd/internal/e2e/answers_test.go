//go:build unix

package e2e

import (
	"strings"
	"syscall"
	"testing"

	"earshot/cmd/internal/testenv"
	"earshot/mesh/view"
)

// askInBackground starts `earshot send --wait`, and returns once the reviewer has the question.
func askInBackground(e *testenv.Env, reviewer *testenv.Client, text string, flags ...string) (asker *testenv.Daemon, id string) {
	e.T.Helper()
	asker = e.Daemon(e.Command(append([]string{"send", "reviewer", text, "--wait", "100"}, flags...)...))
	id = reviewer.Call("messages", testenv.Args{"wait": 100}).Messages[0].ID
	testenv.Eventually(e.T, "the command has its receipt", func() bool { return strings.Contains(asker.Said(), "sent "+id) })
	return asker, id
}

func wantOnlyAnswer(t *testing.T, asker *testenv.Daemon, answer string, others ...string) {
	t.Helper()
	wantEqual(t, "the exit code", asker.Wait(), 0)
	expectTexts(t, asker.Said(), answer)
	for _, other := range others {
		if strings.Contains(asker.Said(), other) {
			t.Errorf("the command printed %q, which is not its answer:\n%s", other, asker.Said())
		}
	}
}

func TestAWaitingSendLeavesOtherMailAlone(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	reviewer := e.Agent("reviewer")
	first := e.JSON("send", "reviewer", "PR 1").ID
	reviewer.Call("send", testenv.Args{"to": "script", "text": "LGTM on the first", "reply_to": first})

	asker, id := askInBackground(e, reviewer, "PR 2")
	reviewer.Call("send", testenv.Args{"to": "script", "text": "more on the first", "reply_to": first})
	e.Run("send", "script", "from a bystander", "--as", "cy")
	reviewer.Call("send", testenv.Args{"to": "script", "text": "the second needs work", "reply_to": id})
	wantOnlyAnswer(t, asker, "the second needs work", "on the first", "bystander")
	wantTexts(t, e.JSON("messages"), "LGTM on the first", "more on the first", "from a bystander")
}

func TestTwoWaitingSendsEachGetTheirOwnAnswer(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	reviewer := e.Agent("reviewer")
	one, oneID := askInBackground(e, reviewer, "PR 1")
	two, twoID := askInBackground(e, reviewer, "PR 2")
	reviewer.Call("send", testenv.Args{"to": "script", "text": "about two", "reply_to": twoID})
	reviewer.Call("send", testenv.Args{"to": "script", "text": "about one", "reply_to": oneID})
	wantOnlyAnswer(t, one, "about one", "about two")
	wantOnlyAnswer(t, two, "about two", "about one")

	// Answers that do not say what they reply to go to the questions in turn.
	three, _ := askInBackground(e, reviewer, "PR 3")
	four, _ := askInBackground(e, reviewer, "PR 4")
	reviewer.Send("script", "about three")
	wantOnlyAnswer(t, three, "about three")
	reviewer.Send("script", "about four")
	wantOnlyAnswer(t, four, "about four", "about three")

	// A command that is gone has no claim on the next answer.
	five, _ := askInBackground(e, reviewer, "PR 5")
	five.Kill()
	six, _ := askInBackground(e, reviewer, "PR 6")
	reviewer.Send("script", "about six")
	wantOnlyAnswer(t, six, "about six")
	wantTexts(t, e.JSON("messages"))
}

func TestAWaitingSendSucceedsOnlyIfEveryoneAnswers(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	e.Agent("reviewer")
	e.Run("register", "away")
	e.Run("send", "script", "old news", "--as", "cy")
	for _, to := range []string{"reviewer", "away"} {
		outcome := e.Try("send", to, "well?", "--wait", "0.2")
		wantEqual(t, "the exit code", outcome.Code, 3)
		expectTexts(t, outcome.Stderr, "nothing came from "+to)
	}
	wantTexts(t, e.JSON("messages"), "old news")
}

func TestAWaitingSendUnderALiveNameLeavesTheAnswerUnread(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	reviewer, ann := e.Agent("reviewer"), e.Agent("ann")
	e.Run("send", "ann", "earlier mail")
	asker, _ := askInBackground(e, reviewer, "PR 1", "--as", "ann")
	reviewer.Send("ann", "fine by me")
	wantOnlyAnswer(t, asker, "fine by me", "earlier mail")
	wantTexts(t, ann.Call("messages", nil), "earlier mail", "fine by me")
}

func TestAnInterruptedWaitSaysSo(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	e.Agent("reviewer")
	for name, args := range map[string][]string{"ann": {"messages"}, "cy": {"send", "reviewer", "well?"}} {
		waiter := e.Daemon(e.Command(append(args, "--wait", "60", "--as", name)...))
		untilAgent(e, name, "waiting", func(a view.Agent) bool { return a.Waiting })
		testenv.Must(t, waiter.Cmd.Process.Signal(syscall.SIGTERM))
		wantEqual(t, "the exit code", waiter.Wait(), 1)
		expectTexts(t, waiter.Said(), "interrupted")
	}
}

func TestAPlainAnswerToAnEarlierQuestionEndsNoWait(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	reviewer := e.Agent("reviewer")
	e.Run("send", "reviewer", "PR 1", "--as", "ann")
	reviewer.Call("messages", nil)
	asker := e.Daemon(e.Command("send", "reviewer", "PR 2", "--wait", "100", "--as", "ann"))
	awaitWaiting(e, "ann")
	e.Run("send", "ann", "LGTM on the first", "--as", "reviewer")
	e.Run("send", "ann", "working on it", "--as", "reviewer", "--quiet")
	second := reviewer.Call("messages", testenv.Args{"peek": true}).Messages[0].ID
	reviewer.Call("send", testenv.Args{"to": "ann", "text": "the second needs work", "reply_to": second})
	wantOnlyAnswer(t, asker, "the second needs work", "on the first", "working on it")
}
