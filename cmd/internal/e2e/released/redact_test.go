//go:build full

package released

import (
	"strings"
	"testing"

	"earshot/cmd/internal/testenv"
)

func TestTogetherTheReleaseReadsOnAfterARedaction(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	old := e.Released()
	bob := old.Agent("bob")
	read := old.JSON("send", "bob", "hunter2").ID
	wantTexts(t, bob.Call("messages", nil), "hunter2")
	unread := old.JSON("send", "bob", "\"hunter2\"!").ID
	bob.Call("messages", testenv.Args{"peek": true})

	e.Run("redact", read, unread)
	old.Run("send", "bob", "after")
	wantTexts(t, bob.Call("messages", nil), "[redacted]  ", "after")
	if history := old.JSON("history"); len(history.History) != 3 || strings.Contains(history.Text, "hunter2") {
		t.Error(history.Text)
	}
	if checkup := old.Run("check"); !strings.Contains(checkup, "no damaged lines") {
		t.Error(checkup)
	}
}
