package view

import (
	"context"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"earshot/logs"
	"earshot/mesh/internal/mailbox"
	"earshot/mesh/internal/presence"
	"earshot/watch"
)

func TestAFileEventTellsAMonitorOfANameThatWasNotInUse(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("folders are only polled here")
	}
	dir := t.TempDir()
	files := logs.NewFolder(filepath.Join(dir, "logs"))
	defer files.Close()
	f := Folder{Mail: mailbox.NewStore(dir, files, time.Now, nil), Profiles: presence.NewStore(dir, files, time.Now), Changes: new(watch.Notifier), Now: time.Now}
	if err := f.Mail.Create("old"); err != nil {
		t.Fatal(err)
	}
	w, err := f.Monitor("")
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	if err := f.Mail.AppendLines("old", []byte("{}\n")); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for w.Wait(ctx) {
		if slices.Contains(w.files.Changed(), f.Mail.Path("old")) {
			return
		}
	}
	t.Fatal("no event named the log")
}
