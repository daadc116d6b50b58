//go:build unix

package e2e

import (
	"strings"
	"testing"

	"earshot/cmd/internal/testenv"
	"earshot/mesh"
)

func TestPanesShowActivityRequestsAndNotices(t *testing.T) {
	w := newPaneWorld(t)
	lead := w.Agent("lead")
	worker := libraryAgent(t, w.Env, "worker")
	piped := w.terminal(testenv.Binary+" watch lead | cat", "EARSHOT_DIR="+w.Dir, "EARSHOT_TMUX=off")
	job := lead.Call("send", jobForWorker("fix the build"))
	w.pane("lead").shows("lead → worker ✓ open")
	piped.shows("request: open")

	worker.Observe(mesh.Sign{Kind: mesh.DialogOpened})
	w.pane("worker").shows("worker ▲ may be blocked ◆ owes 1 · 1 unread")
	worker.Observe(mesh.Sign{Kind: mesh.Progressed})
	w.pane("worker").shows("worker ▶ working")
	expectTexts(t, w.Run("send", "worker", "hello", "--quiet"), ", working")
	failOnTheJob(t, worker)
	w.pane("worker").shows("worker ● idle")
	w.pane("lead").shows("[earshot] worker → lead", "! worker stopped")
	w.pane("lead").lacks("stays open")

	_, err := worker.Send(mesh.Draft{To: "lead", Text: "fixed"})
	testenv.Must(t, err)
	w.pane("lead").shows("lead → worker ✓✓ answered", "┃ fixed")
	w.pane("worker").shows("lead → worker ✓✓ answered")
	piped.shows("request " + job.ID + ": answered")
}

func TestPanesOfAgentsThatWereOnlyNamedOpenOnAttach(t *testing.T) {
	w := newPaneWorld(t)
	m, err := mesh.Open(w.Dir, mesh.Options{})
	testenv.Must(t, err)
	defer m.Close()
	session := m.NewSession(mesh.Identity{CLI: "claude"})
	defer session.Close()
	testenv.Must(t, session.JoinAutomatically())
	w.Agent("ann")
	w.pane("ann")
	wantEqual(t, "the panes before", len(w.panes("#{pane_id}")), 1)

	attached := w.terminal(testenv.Binary+" attach", "EARSHOT_DIR="+w.Dir, "EARSHOT_TMUX_SOCKET="+w.Vars["EARSHOT_TMUX_SOCKET"])
	attached.shows("ann ● online", "claude ● online")
}

func TestPanesOfEightyColumnsHoldTheRoster(t *testing.T) {
	w := newPaneWorld(t)
	about := strings.Repeat("reviews Go ", 9) + "well"
	w.Connect(testenv.Peer{}, inProject(t, w.Env, "shop", "mcp", "--name", "reviewer", "--about", about))
	w.Run("send", "reviewer", "job", "--expect-reply")
	roster := w.terminal("stty cols 80; "+testenv.Binary+" agents", "EARSHOT_DIR="+w.Dir)
	roster.shows("shop:main", "well", "ended 0")
	for line := range strings.Lines(roster.text()) {
		if len(strings.TrimRight(line, " \n")) > 80 {
			t.Errorf("too wide: %q", line)
		}
	}
}

func TestPanesMarkTheAnswerToARequestThatHasScrolledAway(t *testing.T) {
	w := newPaneWorld(t)
	lead := w.Agent("lead")
	job := lead.Call("send", jobForWorker("job"))
	w.pane("lead").shows("lead → worker ✓ open")
	lead.Send("worker", strings.Repeat("more\n", 200)+"the end")
	w.pane("lead").shows("the end")
	w.Run("send", "--as", "worker", "lead", "done", "--reply-to", job.ID)
	w.pane("lead").shows("worker → lead ✓ answers ")
}
