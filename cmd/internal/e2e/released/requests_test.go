//go:build full

package released

import (
	"strings"
	"testing"

	"earshot/cmd/internal/testenv"
)

func TestTogetherTheReleaseAnswersARequestAsOrdinaryMail(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	bob := e.Released().Agent("bob")
	job := e.JSON("send", "bob", "a job", "--expect-reply", "--as", "lead").ID
	wantTexts(t, bob.Call("messages", nil), "a job")
	if open := e.Run("requests"); !strings.Contains(open, job) {
		t.Fatalf("the open requests are:\n%s", open)
	}
	bob.Call("send", testenv.Args{"to": "lead", "text": "done", "reply_to": job})
	if open := e.Run("requests"); strings.Contains(open, job) {
		t.Errorf("the reply closed nothing:\n%s", open)
	}
	if checkup := e.Released().Run("check"); !strings.Contains(checkup, "no damaged lines") {
		t.Error(checkup)
	}
}
