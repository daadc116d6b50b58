//go:build full

package released

import (
	"strings"
	"testing"

	"earshot/cmd/internal/testenv"
)

func TestTogetherTheReleasePassesOverAnAsk(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	old := e.Released()
	e.StandIn("claude", `echo '{"session_id":"one","result":"because"}'`)
	ann := old.Agent("ann")
	old.Run("send", "ann", "before")
	kept := e.JSON("ask", "--as", "ann", "--keep", "claude", "why?").Conversation
	old.Run("send", "ann", "after")

	wantTexts(t, ann.Call("messages", nil), "before", "after")
	if history := old.JSON("history"); len(history.History) != 2 {
		t.Error(history.Text)
	}
	if checkup := old.Run("check"); !strings.Contains(checkup, "no damaged lines") {
		t.Error(checkup)
	}
	if next := e.JSON("ask", "--conversation", kept, "sure?"); next.Conversation != kept {
		t.Error(next.Text)
	}
}
