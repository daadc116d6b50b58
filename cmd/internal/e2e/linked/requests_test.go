//go:build nats || full

package linked

import (
	"strings"
	"testing"

	"earshot/cmd/internal/testenv"
	"earshot/mesh/mail"
	"earshot/mesh/view"
)

func TestLinkCarriesARequestItsNoticeAndItsAnswer(t *testing.T) {
	t.Parallel()
	_, laptop, gpu := linkTwo(t)
	lead, bob := laptop.Agent("lead"), gpu.Agent("bob")
	laptop.seesOnline("bob@gpu")
	job := lead.Call("send", testenv.Args{"to": "bob", "text": "train it", "expect_reply": true}).ID
	if got := bob.Call("messages", testenv.Args{"wait": 60}); len(got.Messages) != 1 || !got.Messages[0].ExpectReply {
		t.Fatalf("bob got %s", got.Text)
	}
	laptop.sees("bob@gpu", func(a view.Agent) bool { return a.Owes == 1 })

	bob.Kill()
	if got := lead.Call("messages", testenv.Args{"wait": 100}); len(got.Messages) != 1 || got.Messages[0].Notice != mail.NoticeLeft {
		t.Fatalf("the lead got %s", got.Text)
	}

	bob = gpu.Agent("bob")
	expectTexts(t, bob.Call("messages", nil).Text, `"owed":[{"id":"`+job)
	expectTexts(t, bob.Send("lead@laptop", "trained").Text, `"closed":["`+job)
	awaitMail(t, lead, "trained")
	for _, m := range []linkedMachine{laptop, gpu} {
		if open := m.Run("requests"); strings.Contains(open, job) {
			t.Errorf("the request is still open:\n%s", open)
		}
	}
}
