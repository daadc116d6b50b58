package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"earshot/cmd/internal/testenv"
	"earshot/mesh/mail"
)

// A hookedWorker is a Claude Code session, played by the test.
type hookedWorker struct {
	*testenv.Client
	t     *testing.T
	bells <-chan string
}

func newHookedWorker(t *testing.T, e *testenv.Env) hookedWorker {
	e, bells := claudeInbox(t, e)
	worker := hookedWorker{Client: e.Connect(claudePeer, e.Command("mcp")), t: t, bells: bells}
	worker.Call("join", testenv.Args{"name": "worker"})
	worker.hook("Stop", "")
	return worker
}

func (w hookedWorker) hook(event, text string) {
	w.Begin("hook", testenv.Args{"event": event, "session": "one", "text": text}).Await()
}

// wake begins the turn that the next bell starts, fetches in it, and returns the bell.
func (w hookedWorker) wake() string {
	var bell struct{ Message struct{ Content string } }
	_, line, _ := strings.Cut(nextHeard(w.t, w.bells), "\n") // after the token
	testenv.Must(w.t, json.Unmarshal([]byte(line), &bell))
	w.hook("UserPromptSubmit", bell.Message.Content)
	w.Call("messages", nil)
	return bell.Message.Content
}

func TestPromise8NoRequestDiesInSilence(t *testing.T) {
	t.Parallel()
	for kind, c := range map[string]struct {
		fallSilent func(worker hookedWorker)
		says       string
	}{
		mail.NoticeIdle: {says: "the build is green", fallSilent: func(worker hookedWorker) {
			worker.wake()
			worker.hook("Stop", "the build is green")
			expectTexts(worker.t, worker.wake(), "you have not answered 1 open request from lead")
			worker.hook("Stop", "nothing to add")
		}},
		mail.NoticeBlocked: {says: "dialog", fallSilent: func(worker hookedWorker) {
			worker.wake()
			worker.hook("PermissionRequest", "")
		}},
		mail.NoticeLeft: {says: "worker", fallSilent: func(worker hookedWorker) {
			worker.wake()
			worker.Kill()
		}},
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			e := testenv.New(t)
			lead := e.Agent("lead")
			worker := newHookedWorker(t, e)
			job := lead.Call("send", jobForWorker("fix the build"))
			c.fallSilent(worker)
			expectNotice(t, lead, job.ID, kind, c.says)
		})
	}
	t.Run(mail.NoticeUnreached, func(t *testing.T) {
		t.Parallel()
		e := testenv.New(t)
		lead := e.Agent("lead")
		e.Agent("worker") // it has no bell
		job := lead.Call("send", jobForWorker("fix the build"))
		lead.Close()
		backdate(t, e, "lead", "worker")
		expectNotice(t, e.Agent("lead"), job.ID, mail.NoticeUnreached, "worker")
	})
}

// expectNotice waits for the asker's mail, which must be one notice about a request that stays open.
func expectNotice(t *testing.T, asker *testenv.Client, id string, kind string, says string) {
	t.Helper()
	mail := asker.Call("messages", nil).Messages
	for tries := 0; len(mail) == 0 && tries < 12; tries++ {
		mail = asker.Call("messages", testenv.Args{"wait": 10}).Messages
	}
	if len(mail) != 1 || mail[0].Notice != kind || mail[0].ReplyTo != id {
		t.Fatalf("want one %s notice about %s, got %+v", kind, id, mail)
	}
	expectTexts(t, mail[0].Text, "[earshot]", says)
	wantTexts(t, asker.Call("messages", nil))
	wantEqual(t, "owes", asker.Call("agents", testenv.Args{}).Agent("worker").Owes, 1)
}
