//go:build full && linux

package agents

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"earshot/cmd/internal/testenv"
)

func TestSetupUpgradesWhatTheLastReleaseSetUp(t *testing.T) {
	for _, cli := range four {
		t.Run(cli, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, cli)
			installed := filepath.Join(w.Root, "earshot")
			testenv.Must(t, os.Symlink(w.Released().Command().Path, installed))
			w.sh(installed + " setup")
			w.sh(installed + " send --as ann " + cli + " note:before")
			testenv.Must(t, os.Remove(installed))
			testenv.Must(t, os.Symlink(testenv.Binary, installed))

			w.sh(installed + " setup")
			if said := w.sh(installed + " setup"); !strings.Contains(said, "nothing to change") {
				t.Errorf("a second setup said\n%s", said)
			}
			session := w.open("", cli)
			session.awaitName(cli)
			session.awaitMail("note:before")
			session.await("its hooks report", func() bool { return w.agent(cli).Activity == "idle" })
			if roster := w.JSON("agents").Agents; len(roster) != 2 {
				t.Errorf("more than one server runs: %+v", roster)
			}
		})
	}
}

func TestCodexUnloadKeepsAnOldSessionFromTakingAJob(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "codex")
	w.Run("setup", "--codex-unload")
	bob := w.open("bob", "codex").join()
	bob.command("/new")
	bob.await("the old session is gone", func() bool { return !w.agent("bob").Online })
	w.Run("send", "--as", "zoe", "bob", "job:zoe:unseen")
	time.Sleep(settle)
	if w.agent("bob").Unread != 1 {
		t.Error("the job was taken unseen")
	}
}
