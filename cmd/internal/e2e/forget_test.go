//go:build unix

package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"earshot/cmd/internal/testenv"
	"earshot/mesh"
)

func rosterNames(e *testenv.Env) (names []string) {
	for _, agent := range e.JSON("agents").Agents {
		names = append(names, agent.Name)
	}
	slices.Sort(names)
	return names
}

func TestForgetClearsFortyThatLeftAndTheirPanes(t *testing.T) {
	w := newPaneWorld(t)
	past, err := mesh.Open(w.Dir, mesh.Options{Now: func() time.Time { return time.Now().Add(-30 * time.Hour) }})
	testenv.Must(t, err)
	for i := range 40 {
		session := past.NewSession(mesh.Identity{CLI: "codex"})
		testenv.Must(t, session.Join(mesh.Request{Name: fmt.Sprint("gone-", i)}))
		session.Close()
	}
	past.Close()
	w.Agent("ann").Call("send", testenv.Args{"to": "gone-0, gone-1, gone-2, human", "text": "a job", "expect_reply": true})
	for _, name := range []string{"ann", "gone-0", "gone-1", "gone-2", "human"} {
		w.pane(name)
	}
	if roster := w.Run("agents"); strings.Contains(roster, "gone-") || !strings.Contains(roster, "40 agents gone for over a day, 3 with unread") {
		t.Error(roster)
	}
	wantEqual(t, "the rows of --all", strings.Count(w.Run("agents", "--all"), " codex "), 40)

	expectTexts(t, w.Run("forget", "--offline", "--force"), "forgot 40 agents", "marked 3 messages as read")
	wantEqual(t, "the roster", rosterNames(w.Env), []string{"ann", "human"})
	wantEqual(t, "the person's mail", w.JSON("agents").Agent("human").Unread, 1)
	if panes := strings.Join(w.panes("#{pane_start_command}"), "\n"); strings.Contains(panes, "gone-") || !strings.Contains(panes, "watch ann") {
		t.Error(panes)
	}
}

func TestForgetKeepsWhatItMustAndForgetsTheRest(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	e.Agent("ann")
	for _, name := range []string{"bob", "carol", "dave", "erika"} {
		e.Run("register", name)
	}
	e.Run("send", "carol,frank", "hello")
	for mention, args := range map[string][]string{
		"nobody is called": {"bob", "nobody"},
		"either names or":  {"bob", "--offline"},
		"--offline":        {},
		"frank has unread": {"frank"},
	} {
		if out := e.Try(append([]string{"forget"}, args...)...); out.Code != 2 || !strings.Contains(out.Stderr, mention) {
			t.Errorf("%q: %+v", args, out)
		}
	}
	wantEqual(t, "the profile of one that was refused", contentOf(filepath.Join(e.Dir, "agents", "frank.json")), "")

	out := e.Try("forget", "--json", "ann", "Bob,", "carol", "dave", "bob")
	wantEqual(t, "the result", out.Stdout, `{"forgotten":["bob","dave"]}`+"\n")
	wantEqual(t, "the exit code", out.Code, 2)
	expectTexts(t, out.Stderr, "ann is running", "carol has unread mail", "--force")
	expectTexts(t, e.Try("forget", "--offline").Stdout, "forgot erika; its log stays")
	wantEqual(t, "the roster", rosterNames(e), []string{"ann", "carol", "frank"})
}

func TestForgetLeavesTheFirstJobOfAnAgentThatHasYetToJoin(t *testing.T) {
	w := newPaneWorld(t)
	w.runScript("slow", ":")
	w.Run("register", "gone")
	w.Run("send", "slow", "a job")

	expectTexts(t, w.Try("forget", "--offline", "--force").Stdout, "forgot gone;")
	wantEqual(t, "its unread mail", w.JSON("agents").Agent("slow").Unread, 1)
	w.Run("stop", "slow")
	expectTexts(t, w.Run("forget", "--offline", "--force"), "forgot slow;")
}
