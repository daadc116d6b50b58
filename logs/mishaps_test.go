package logs_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"earshot/logs"
)

func soon(t *testing.T, what string, do func() error) error {
	t.Helper()
	done := make(chan error, 1)
	go func() { done <- do() }()
	select {
	case err := <-done:
		return err
	case <-time.After(30 * time.Second):
		t.Fatalf("%s never ends", what)
		return nil
	}
}

func appendText(folder *logs.Folder, text string) error {
	return folder.Append("log", func(*logs.Reader) ([]byte, error) { return []byte(text), nil })
}

func TestAFolderThatLinksToNowhereIsAnError(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "logs")
	if err := os.Symlink("unplugged/drive", dir); err != nil {
		t.Skip(err)
	}
	if soon(t, "the append", func() error { return appendText(logs.NewFolder(dir), "a\n") }) == nil {
		t.Error("the append succeeded")
	}
}

// Both happen between a holder's last look at its lock and its write, if it is suspended just there.
func TestALineThatLandsOnAnotherWritersTornTailIsWrittenAgain(t *testing.T) {
	t.Parallel()
	for intrusion, want := range map[string]string{"tor": "tormine\nmine\n", "whole\n": "whole\nmine\n"} {
		folder := logs.NewFolder(t.TempDir())
		err := folder.Append("log", func(log *logs.Reader) (_ []byte, err error) {
			if log.Size() == 0 {
				err = os.WriteFile(folder.Path("log"), []byte(intrusion), 0o600)
			}
			return []byte("mine\n"), err
		})
		if got, _ := os.ReadFile(folder.Path("log")); err != nil || string(got) != want {
			t.Errorf("the log is %q, not %q (%v)", got, want, err)
		}
	}
}

func TestAppendsDoNotKeepAStuckHoldersOtherLocksAlive(t *testing.T) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		if _, err := logs.NewFolder(dir).Lock("log", "fetch"); err != nil {
			t.Fatal(err)
		}
		folder := logs.NewFolder(dir)
		go func() {
			for {
				select {
				case <-t.Context().Done():
					return
				case <-time.After(200 * time.Millisecond):
					_ = appendText(folder, "traffic\n")
				}
			}
		}()
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
		defer cancel()
		if _, err := folder.LockContext(ctx, "log", "fetch"); err != nil {
			t.Error(err)
		}
	})
}

func TestAFolderWhoseLockWasOverwrittenGoesOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		folder := logs.NewFolder(t.TempDir())
		err := soon(t, "the append", func() error {
			overwritten := false
			return folder.Append("log", func(*logs.Reader) (_ []byte, err error) {
				if !overwritten {
					overwritten = true
					err = os.WriteFile(strings.TrimSuffix(folder.Path("log"), "jsonl")+"lock", nil, 0o600)
				}
				return []byte("a\n"), err
			})
		})
		if got, _ := os.ReadFile(folder.Path("log")); err != nil || string(got) != "a\n" {
			t.Errorf("the log is %q (%v)", got, err)
		}
	})
}

// A follower reads a stretch at a time, and goes on from the end of the last line that it got.
func TestAFollowerGetsPastAnOverlongLineAndSeesItAsDamage(t *testing.T) {
	t.Parallel()
	const length = 16 << 20 // its newline begins a block
	folder := logs.NewFolder(t.TempDir())
	if err := appendText(folder, strings.Repeat("x", length)+"\nafter\n"); err != nil {
		t.Fatal(err)
	}
	log, err := folder.Open("log")
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	if got := seenLines(log.Forward(0, 1000, nil)); len(got) != 1 || got[0] != (seenLine{text: "…", end: length + 1}) {
		t.Errorf("the first stretch is %.20v", got)
	}
	if got := seenLines(log.Forward(0, log.Size(), logs.Containing("after"))); len(got) != 1 || got[0].start != length+1 {
		t.Errorf("a sieve lets through %.20v", got)
	}
}
