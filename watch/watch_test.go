package watch

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func write(t *testing.T, path, text string) {
	t.Helper()
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if _, err := file.WriteString(text); err != nil {
		t.Fatal(err)
	}
}

func patient(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	return ctx
}

func TestLinesComeWholeAndOnce(t *testing.T) {
	ctx := patient(t)
	path := filepath.Join(t.TempDir(), "log")
	lines := Lines(ctx, path, 0, time.Millisecond)
	write(t, path, "one\r\ntw")
	if line := <-lines; string(line.Text) != "one" || line.End != 5 {
		t.Fatalf("got %q, ending at %d", line.Text, line.End)
	}
	write(t, path, "o\n")
	if line := <-lines; string(line.Text) != "two" || line.Start != 5 {
		t.Fatalf("got %q, starting at %d", line.Text, line.Start)
	}
	if err := os.WriteFile(path, []byte("one\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if line, open := <-lines; open || ctx.Err() != nil {
		t.Fatalf("a file cut short should end the stream, but it gave %q", line.Text)
	}
}

func TestAnEventEndsAWaitBeforeThePoll(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	write(t, path, "")
	var n Notifier
	defer n.Close()
	first := n.Watch(path, time.Hour)
	second := n.Watch(path, time.Hour)
	defer second.Close()
	first.Close()
	write(t, path, "line\n")
	if !second.Wait(patient(t)) {
		t.Error("the append woke nobody")
	}
}

func TestPollingNeedsNoEvents(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := (*Notifier)(nil).Watch("anything", time.Second)
		defer w.Close()
		if began := time.Now(); !w.Wait(t.Context()) || time.Since(began) != time.Second {
			t.Errorf("the wait ended after %v", time.Since(began))
		}
	})
}

func TestLinesGoOnAfterTheFileWasStill(t *testing.T) {
	t.Parallel()
	ctx := patient(t)
	path := filepath.Join(t.TempDir(), "log")
	write(t, path, "one\n")
	lines := Lines(ctx, path, 4, time.Millisecond)
	time.Sleep(verifyEvery + 200*time.Millisecond)
	write(t, path, "two\n")
	if line := <-lines; string(line.Text) != "two" {
		t.Fatalf("got %q", line.Text)
	}
}

func TestAFloodOfEventsIsReportedAsALapse(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("folders are only polled here")
	}
	ctx := patient(t)
	dir := t.TempDir()
	f := new(Notifier).WatchFolders([]string{dir}, []string{".log"}, 200*time.Millisecond)
	defer f.Close()
	for n := 0; !f.Lapsed(); n++ {
		for i := range flood {
			write(t, filepath.Join(dir, fmt.Sprint(n, "-", i, ".log")), "line\n")
		}
		if !f.Wait(ctx) {
			t.Fatal("the events were never turned off")
		}
	}
	later := filepath.Join(dir, "later.log")
	for !slices.Contains(f.Changed(), later) {
		write(t, later, "line\n")
		if !f.Wait(ctx) {
			t.Fatal("the events were never turned on again")
		}
	}
}
