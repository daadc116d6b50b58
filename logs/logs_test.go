package logs

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"earshot/logs/confined"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func folderWith(t *testing.T, content string) *Folder {
	f := NewFolder(t.TempDir())
	t.Cleanup(f.Close)
	must(t, os.WriteFile(f.Path("a"), []byte(content), 0o600))
	return f
}

func add(f *Folder, line string) error {
	return f.Append("a", func(*Reader) ([]byte, error) { return []byte(line), nil })
}

func texts(lines iter.Seq[Line]) (all []string) {
	for line := range lines {
		all = append(all, string(line.Text))
	}
	return all
}

func content(t *testing.T, f *Folder) string {
	data, err := os.ReadFile(f.Path("a"))
	must(t, err)
	return string(data)
}

func TestReadersSeeTheSameCompleteLinesBothWays(t *testing.T) {
	want := []string{"first", "", "windows"}
	for _, length := range []int{firstBlock - 2, firstBlock - 1, firstBlock, 3, 3 * scanBlock, 1} {
		want = append(want, strings.Repeat("x", length))
	}
	whole := "\ufefffirst\n\nwindows\r\n" + strings.Join(want[3:], "\n") + "\n"
	r, err := folderWith(t, whole+"half a li").Open("a")
	must(t, err)
	defer r.Close()

	if got := texts(r.Forward(0, r.Size(), nil)); !slices.Equal(got, want) {
		t.Errorf("forward: %d lines, want %d", len(got), len(want))
	}
	slices.Reverse(want)
	if got := texts(r.Backward(0, r.Size(), nil)); !slices.Equal(got, want) {
		t.Errorf("backward: %d lines, want %d", len(got), len(want))
	}
	if r.End() != int64(len(whole)) {
		t.Errorf("End = %d, want %d", r.End(), len(whole))
	}
	for line := range r.Backward(0, r.Size(), Containing("dows")) {
		if got := whole[line.Start:line.End]; got != "windows\r\n" {
			t.Errorf("the sieve passed %.20q", got)
		}
	}
}

func TestAnOverlongLineCostsOnlyItself(t *testing.T) {
	r, err := folderWith(t, "before\n"+strings.Repeat("x", 2*maxLine+5)+"\nafter\n").Open("a")
	must(t, err)
	defer r.Close()
	if got := texts(r.Forward(0, r.Size(), nil)); len(got) != 3 || got[0] != "before" || got[2] != "after" || len(got[1]) > maxLine {
		t.Errorf("forward: %.10q", got)
	}
	if got := texts(r.Backward(0, r.Size(), nil)); !slices.Equal(got, []string{"after", "before"}) {
		t.Errorf("backward: %.10q", got)
	}
}

func TestAppendSealsATornTail(t *testing.T) {
	f := folderWith(t, "whole\n{\"kind\":\"rec")
	must(t, add(f, "new\n"))
	if got := content(t, f); got != "whole\n{\"kind\":\"rec\nnew\n" {
		t.Errorf("the log is %q", got)
	}
}

func TestEncodeIsSafeToPrint(t *testing.T) {
	const text = "a\x1b[2J\x7f\u009b\u202e\u2066\u061c<é>\n"
	line := Encode(text)
	if want := `"a\u001b[2J\u007f\u009b\u202e\u2066\u061c<é>\n"` + "\n"; string(line) != want {
		t.Errorf("got %s, want %s", line, want)
	}
	var back string
	must(t, json.Unmarshal(line, &back))
	if back != text {
		t.Errorf("it decodes as %q", back)
	}
}

func TestTheLockExcludesOtherWriters(t *testing.T) {
	dir := t.TempDir()
	var writers sync.WaitGroup
	for range 6 {
		writers.Go(func() {
			f := NewFolder(dir)
			defer f.Close()
			for range 50 {
				// Each line claims its own offset, which only a lock makes true.
				if err := f.Append("a", func(r *Reader) ([]byte, error) { return fmt.Appendln(nil, r.Size()), nil }); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	r, err := NewFolder(dir).Open("a")
	must(t, err)
	defer r.Close()
	count := 0
	for line := range r.Forward(0, r.Size(), nil) {
		count++
		if string(line.Text) != strconv.FormatInt(line.Start, 10) {
			t.Fatalf("the line at %d says %s", line.Start, line.Text)
		}
	}
	if left, _ := filepath.Glob(filepath.Join(dir, ".holders", "*")); count != 300 || len(left) > 0 {
		t.Errorf("%d lines, and holder files left: %v", count, left)
	}
}

func TestWhenALockIsBroken(t *testing.T) {
	child := exec.Command("true")
	must(t, child.Run())
	dead := Self()
	dead.PID = child.Process.Pid
	reused := Self()
	reused.Started = "earlier"
	foreign := dead
	foreign.Scope = "a container"

	for name, test := range map[string]struct {
		claim   []byte
		breaker bool
		after   time.Duration
	}{
		"dead holder":       {claim: Encode(holder{Token: "t", Process: dead})},
		"reused pid":        {claim: Encode(holder{Token: "t", Process: reused})},
		"live holder":       {claim: Encode(holder{Token: "t", Process: Self()}), after: staleAfter},
		"another namespace": {claim: Encode(holder{Token: "t", Process: foreign}), after: staleAfter},
		"empty lock":        {after: staleAfter},
		"stuck breaker":     {claim: Encode(holder{Token: "t", Process: dead}), breaker: true, after: staleAfter},
	} {
		t.Run(name, func(t *testing.T) {
			f := folderWith(t, "")
			lock := filepath.Join(f.dir.String(), "a.lock")
			must(t, os.WriteFile(lock, test.claim, 0o600))
			if test.breaker {
				must(t, os.WriteFile(lock+".break", Encode(holder{Token: "b", Process: foreign}), 0o600))
			}
			synctest.Test(t, func(t *testing.T) {
				began := time.Now()
				must(t, add(f, "line\n"))
				if waited := time.Since(began).Truncate(time.Second); waited != test.after {
					t.Errorf("it was broken after %v, want %v", waited, test.after)
				}
			})
			if left, _ := filepath.Glob(lock + "*"); len(left) > 0 {
				t.Errorf("left behind: %v", left)
			}
		})
	}
}

func TestALockStandsWhileTheLogGrows(t *testing.T) {
	f := folderWith(t, "")
	must(t, os.WriteFile(filepath.Join(f.dir.String(), "a.lock"), Encode(holder{Token: "t", Process: Self()}), 0o600))
	synctest.Test(t, func(t *testing.T) {
		go func() {
			for i := range 3 {
				time.Sleep(staleAfter - time.Second)
				_ = os.WriteFile(f.Path("a"), []byte(strings.Repeat("busy\n", i+1)), 0o600)
			}
		}()
		must(t, add(f, "mine\n"))
	})
	if got := content(t, f); got != "busy\nbusy\nbusy\nmine\n" {
		t.Errorf("the log is %q", got)
	}
}

func TestASuspendedHolderLeavesItsSuccessorAlone(t *testing.T) {
	f := folderWith(t, "")
	lock := filepath.Join(f.dir.String(), "a.lock")
	synctest.Test(t, func(t *testing.T) {
		successor := NewFolder(f.dir.String())
		calls := 0
		defer successor.Close()
		must(t, f.Append("a", func(r *Reader) ([]byte, error) {
			calls++
			if calls == 1 {
				held, err := successor.lock(t.Context(), "a", "")
				must(t, err)
				time.AfterFunc(time.Second, func() {
					if !held.Stands() {
						t.Error("the successor's lock was removed")
					}
					_ = os.WriteFile(f.Path("a"), []byte("successor\n"), 0o600)
					held.Release()
				})
			}
			return fmt.Appendln(nil, "saw", r.Size()), nil
		}))
	})
	if got := content(t, f); got != "successor\nsaw 10\n" {
		t.Errorf("the log is %q", got)
	}
	if _, err := os.Stat(lock); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the lock is still there: %v", err)
	}
}

func TestADeletedFolderIsMadeAgain(t *testing.T) {
	f := folderWith(t, "")
	must(t, add(f, "one\n"))
	must(t, os.RemoveAll(f.dir.String()))
	must(t, add(f, "two\n"))
	if got := content(t, f); got != "two\n" {
		t.Errorf("the log is %q", got)
	}
}

func TestALineFileComesWholeWhateverTheBuffer(t *testing.T) {
	path := confined.Root(t.TempDir()).Join("file")
	if _, err := ReadLineFile(path, make([]byte, 8)); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gave %v", err)
	}
	for _, content := range []string{"", "short\n", "exactly\n", "no end", "longer than the buffer\n", "{\n  \"edited\": true\n}\n"} {
		if err := path.WriteFile([]byte(content)); err != nil {
			t.Fatal(err)
		}
		if got, err := ReadLineFile(path, make([]byte, 8)); err != nil || string(got) != content {
			t.Errorf("%q came as %q, %v", content, got, err)
		}
	}
}
