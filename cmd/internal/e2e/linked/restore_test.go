//go:build nats || full

package linked

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"earshot/cmd/internal/testenv"
)

// backUp copies the logs, which are all that lasts.
func (m linkedMachine) backUp() string {
	backup := filepath.Join(m.Root, "backup")
	logs, err := filepath.Glob(m.Log("*"))
	testenv.Must(m.T, err)
	for _, log := range logs {
		putFile(m.T, filepath.Join(backup, "logs", filepath.Base(log)), contentOf(log))
	}
	return backup
}

// replaceFolder puts another folder in the place of the machine's, which a running link may be making anew.
func (m linkedMachine) replaceFolder(with string) {
	testenv.Eventually(m.T, "the folder is replaced", func() bool {
		aside, err := os.MkdirTemp(m.Root, "replaced")
		testenv.Must(m.T, err)
		testenv.Must(m.T, os.Rename(m.Dir, filepath.Join(aside, "mesh")))
		return os.Rename(with, m.Dir) == nil
	})
}

func (m linkedMachine) sendAndConfirm(to string, texts ...string) {
	m.T.Helper()
	for _, text := range texts {
		m.Run("send", "--as", "ann", to, text)
	}
	m.owesNothing()
}

func TestLinkSendsAgainWhatARestoredReceiverLost(t *testing.T) {
	t.Parallel()
	server, laptop, gpu := linkTwo(t)
	laptop.knows("bob", gpu)
	laptop.sendAndConfirm("bob", "kept")
	backup := gpu.backUp()
	laptop.sendAndConfirm("bob", "lost")

	gpu.link.Interrupt()
	gpu.replaceFolder(backup)
	laptop.Run("send", "--as", "ann", "bob", "later")
	gpu.Link(server.URL())
	laptop.owesNothing()
	gpu.holds("bob", "kept", "lost", "later")
}

func TestLinkNoticesABackupCopiedOverItsFolder(t *testing.T) {
	t.Parallel()
	_, laptop, gpu := linkTwo(t)
	laptop.knows("bob", gpu)
	laptop.sendAndConfirm("bob", "kept")
	backup := contentOf(gpu.Log("bob"))
	laptop.sendAndConfirm("bob", "lost")
	putFile(t, gpu.Log("bob"), backup)
	gpu.holds("bob", "kept", "lost")
}

func TestLinkGoesOnWithARestoredSender(t *testing.T) {
	t.Parallel()
	server, laptop, gpu := linkTwo(t)
	laptop.knows("bob", gpu)
	laptop.sendAndConfirm("bob", "1")
	laptop.link.Interrupt()
	laptop.Run("send", "--as", "ann", "bob", "2")
	backup := laptop.backUp()
	laptop.link = laptop.Link(server.URL())
	laptop.sendAndConfirm("bob", "3")

	// The backup still owes 2, and knows nothing of 3.
	laptop.link.Interrupt()
	laptop.replaceFolder(backup)
	laptop.Link(server.URL())
	laptop.sendAndConfirm("bob@gpu", "4")
	gpu.holds("bob", "1", "2", "3", "4")
	gpu.Run("messages", "--as", "bob")
	testenv.Eventually(t, "the read ticks cross", func() bool { return laptop.JSON("agents").Agent("bob@gpu").Unread == 0 })
}

func TestLinkEnrolsAFolderThatReplacesItsOwn(t *testing.T) {
	t.Parallel()
	_, laptop, gpu := linkTwo(t)
	laptop.knows("bob", gpu)
	gpu.knows("ann", laptop)
	gpu.Run("send", "ann", "unread")
	gpu.owesNothing()

	empty := filepath.Join(laptop.Root, "empty")
	testenv.Must(t, os.Mkdir(empty, 0o700))
	laptop.replaceFolder(empty)
	testenv.Eventually(t, "the new folder is linked", func() bool {
		return contentOf(laptop.Log("_link")) != "" && laptop.JSON("agents").Agent("bob@gpu").Name != ""
	})
	sent := laptop.JSON("send", "bob", "afresh")
	if name := sent.Recipients[0].Name; name != "bob@gpu" {
		t.Errorf("the mail went to %s", name)
	}
	if got := gpu.JSON("messages", "--as", "bob", "--wait", "60").Texts(); !slices.Equal(got, []string{"afresh"}) {
		t.Errorf("bob got %q", got)
	}
	laptop.holds("ann", "unread")
}
