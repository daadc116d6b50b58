//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"earshot/cmd/internal/testenv"
)

// A watchedLog is bob's log, with `earshot watch bob` printing it to a file.
type watchedLog struct {
	*testenv.Env
	ann *testenv.Client
	out string
}

func watchBob(t *testing.T) watchedLog {
	t.Parallel()
	e := testenv.New(t)
	w := watchedLog{Env: e, ann: e.Agent("ann"), out: filepath.Join(e.Root, "out")}
	w.send("text-1")
	out, err := os.Create(w.out)
	testenv.Must(t, err)
	defer out.Close()
	// So slow that several things happen between two looks.
	watch := e.With("EARSHOT_POLL=500ms").Command("watch", "bob")
	watch.Stdout = out
	testenv.Must(t, watch.Start())
	t.Cleanup(func() {
		testenv.Must(t, watch.Process.Signal(os.Interrupt))
		testenv.Must(t, watch.Wait())
	})
	w.hasPrinted("text-1")
	return w
}

func (w watchedLog) send(texts ...string) {
	for _, text := range texts {
		w.ann.Send("bob", text)
	}
}

func (w watchedLog) hasPrinted(want ...string) {
	w.T.Helper()
	printed := func() []string { return regexp.MustCompile(`text-\d`).FindAllString(contentOf(w.out), -1) }
	hasLast := func(got []string) bool { return slices.Contains(got, want[len(want)-1]) }
	wantEqual(w.T, "what was printed", testenv.EventuallyValue(w.T, "the last text is printed", printed, hasLast), want)
}

func TestWatchShowsTheLastLinesOfARotatedLog(t *testing.T) {
	w := watchBob(t)
	w.send("text-2")
	w.hasPrinted("text-1", "text-2")
	w.send("text-3")
	testenv.Must(t, os.Rename(w.Log("bob"), w.Log("bob")+".1"))
	w.send("text-4")
	w.hasPrinted("text-1", "text-2", "text-3", "text-4")
}

func TestWatchNoticesABackupThatHasGrownPastItsPlace(t *testing.T) {
	w := watchBob(t)
	backup := contentOf(w.Log("bob"))
	w.send("text-2")
	w.hasPrinted("text-1", "text-2")
	putFile(t, w.Log("bob"), backup)
	w.send("text-3", "text-4")
	w.hasPrinted("text-1", "text-2", "text-3", "text-4")
}
