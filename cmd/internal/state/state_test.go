package state

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func newHome(t *testing.T) string {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	return home
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestRecordsBelongToAFolderHoweverItIsSpelled(t *testing.T) {
	home := newHome(t)
	folder := filepath.Join(home, "mail")
	must(t, OfFolder(folder).Write("commands", "bob", "codex")) // before the folder exists
	must(t, os.Mkdir(folder, 0o700))
	must(t, os.Symlink(folder, filepath.Join(home, "link")))

	var got string
	must(t, OfFolder(filepath.Join(home, "link")).Read("commands", "bob", &got))
	if got != "codex" {
		t.Errorf("read %q through a link to the folder", got)
	}
	if err := OfFolder(filepath.Join(home, "other")).Read("commands", "bob", &got); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("another folder's record: %v", err)
	}
	must(t, OfFolder(folder).Remove("commands", "bob"))
	if err := OfFolder(folder).Read("commands", "bob", &got); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a removed record: %v", err)
	}
}

func TestANameIsNoPath(t *testing.T) {
	newHome(t)
	for _, name := range []string{"../bob", "a/b", `a\b`, "/bob"} {
		if err := OfUser().Write("commands", name, 1); err == nil {
			t.Errorf("wrote the record %q", name)
		}
	}
}

func TestAFolderThatHoldsTheStateGetsNone(t *testing.T) {
	home := newHome(t)
	shared := t.TempDir()
	must(t, os.Mkdir(filepath.Join(home, ".local"), 0o700))
	must(t, os.Symlink(shared, filepath.Join(home, ".local", "state")))
	for _, folder := range []string{home, filepath.Dir(home), filepath.Join(home, ".local"), shared, filepath.Join(shared, "earshot")} {
		err := OfFolder(folder).Write("commands", "bob", 1)
		if err == nil || !strings.Contains(err.Error(), "set EARSHOT_DIR") {
			t.Errorf("%s: %v", folder, err)
		}
	}
}
