//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"earshot/cmd/internal/testenv"
	"earshot/mesh"
)

// awaitPanes waits until exactly these names have panes.
func (w paneWorld) awaitPanes(names ...string) {
	w.T.Helper()
	testenv.EventuallyValue(w.T, fmt.Sprint("the panes are ", names),
		func() []string { return slices.Sorted(slices.Values(w.panes("#{@earshot-title}"))) },
		func(got []string) bool { return slices.Equal(got, names) })
}

func TestPanesFollowTheLiving(t *testing.T) {
	w := newPaneWorld(t, "EARSHOT_PANE_LINGER=1s")
	ann := w.Agent("ann")
	w.Run("register", "listed")
	ann.Send("human", "hello")
	kept := w.With("EARSHOT_PANE_LINGER=0")
	w.awaitPanes("ann", "human", "listed")
	var leaving []*testenv.Client
	for _, name := range []string{"bob", "cat", "dan", "drafted"} {
		leaving = append(leaving, w.Agent(name))
		w.pane(name)
	}
	drafted := w.pane("drafted")
	drafted.press("wait")
	drafted.shows("› wait")
	pid := w.pane("bob").format("#{pane_pid}")
	for _, agent := range leaving {
		agent.Close()
	}

	w.awaitPanes("ann", "drafted", "human", "listed")
	testenv.Eventually(t, "bob's watcher has ended", func() bool { return !isRunning(w.Env, pid) })
	testenv.EventuallyValue(t, "the rest share a window that is named after them",
		func() []string { return slices.Compact(w.panes("#W")) },
		func(names []string) bool {
			return len(names) == 1 && len(strings.Fields(names[0])) == 5 && strings.Contains(names[0], "drafted")
		})
	drafted.shows("› wait")
	drafted.press("C-u")
	w.awaitPanes("ann", "human", "listed")

	// This pane is told to stay, so that it can be seen to be the only one that came back.
	w.With("EARSHOT_PANE_LINGER=1h").Run("send", "--as", "ann", "*", "to all")
	testenv.Eventually(t, "cat's pane is back", func() bool {
		kept.Run("send", "--as", "ann", "cat", "to cat")
		return len(w.panes("x")) > 3
	})
	w.pane("cat").shows("to all", "to cat")
	w.awaitPanes("ann", "cat", "human", "listed")
}

func TestPanesOfFortyWhoLeftYesterdayStayClosed(t *testing.T) {
	w := newPaneWorld(t)
	yesterday := time.Now().Add(-20 * time.Hour)
	m, err := mesh.Open(w.Dir, mesh.Options{Now: func() time.Time { return yesterday }})
	testenv.Must(t, err)
	defer m.Close()
	for i := range 40 {
		session := m.NewSession(mesh.Identity{})
		testenv.Must(t, session.Join(mesh.Request{Name: fmt.Sprint("gone", i)}))
		session.Close()
	}
	// One ran in a container, which asked for its pane.
	wanted := filepath.Join(w.Dir, "panes", "gone0.wanted")
	testenv.Must(t, os.MkdirAll(filepath.Dir(wanted), 0o700))
	testenv.Must(t, os.WriteFile(wanted, nil, 0o600))
	testenv.Must(t, os.Chtimes(wanted, yesterday, yesterday))

	w.Agent("bob")
	w.Agent("cat")
	w.Agent("ann").Send("*", "good morning")
	w.pane("bob").shows("good morning")
	view := w.attach()
	view.resize("80", "24")
	view.shows("ann ●", "bob ●", "cat ●")
	w.awaitPanes("ann", "bob", "cat")
}

func TestPanesRefuseALingerWithoutItsUnit(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	for _, value := range []string{"10", "-1m", "soon"} {
		if out := e.With("EARSHOT_PANE_LINGER=" + value).Try("agents"); out.Code != 2 || !strings.Contains(out.Stderr, "such as 10m") {
			t.Errorf("%s: %+v", value, out)
		}
	}
}
