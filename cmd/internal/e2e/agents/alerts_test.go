//go:build full && linux

package agents

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestThePersonIsCalledForAQuestionAndForADialog(t *testing.T) {
	t.Parallel()
	for _, cli := range four {
		t.Run(cli, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, cli)
			// Only setup has the variable, so it must reach the server through the CLI's settings.
			w.With("EARSHOT_NOTIFY=" + w.StandIn("notify", "cat >>alerts")).Run("setup")
			bob := w.open("bob", cli)
			bob.prompt("hello")
			bob.prompt(`please call send {"to": "human", "text": "which branch", "expect_reply": true}`)
			bob.await("the person is called", func() bool { return strings.Contains(w.read("alerts"), `"text":"which branch"`) })
			w.Run("send", "--as", "human", "--reply-to", w.JSON("requests").Requests[0].ID, cli, "note:main")
			bob.awaitMail("note:main")

			bob.enter("please touch " + filepath.Join(w.project, "touched"))
			bob.awaitScreen(programs[cli].dialog)
			bob.await("the person is called again", func() bool { return strings.Contains(w.read("alerts"), `{"kind":"blocked","from":"`+cli) })
			if slices.Contains([]string{"claude", "codex", "opencode"}, cli) && !regexp.MustCompile(`"dialog":"[^"]*touched`).MatchString(w.read("alerts")) {
				t.Errorf("the alert does not say what the dialog asks: %s", w.read("alerts"))
			}
			bob.press("Enter")
			bob.awaitIdle()
			if alerts := w.read("alerts"); strings.Count(alerts, "\n") != 2 {
				t.Error(alerts)
			}
		})
	}
}
