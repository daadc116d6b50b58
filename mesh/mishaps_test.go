package mesh_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"earshot/mesh"
)

// A mishapWorld has ann and bob joined, under a clock that can jump.
type mishapWorld struct {
	*testing.T
	*mesh.Mesh
	ann, bob *mesh.Session
	skew     atomic.Int64
}

func newMishapWorld(t *testing.T) *mishapWorld {
	t.Parallel()
	w := &mishapWorld{T: t}
	var err error
	w.Mesh, err = mesh.Open(t.TempDir(), mesh.Options{Now: func() time.Time { return time.Now().Add(time.Duration(w.skew.Load())) }})
	w.must(err)
	t.Cleanup(w.Close)
	w.ann, w.bob = w.join("ann"), w.join("bob")
	return w
}

func (w *mishapWorld) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *mishapWorld) join(name string) *mesh.Session {
	session := w.NewSession(mesh.Identity{})
	w.Cleanup(session.Close)
	w.must(session.Join(mesh.Request{Name: name}))
	return session
}

func (w *mishapWorld) send(to string, texts ...string) {
	w.Helper()
	for _, text := range texts {
		_, err := w.ann.Send(mesh.Draft{To: to, Text: text})
		w.must(err)
	}
}

func (w *mishapWorld) bobGets(want mesh.Want, texts ...string) *mesh.Batch {
	w.Helper()
	batch, err := w.bob.Fetch(w.Context(), want)
	w.must(err)
	if !slices.EqualFunc(batch.Messages, texts, func(m mesh.Message, text string) bool { return m.Text == text }) {
		w.Fatalf("bob got %.40v, not %.40q", batch.Messages, texts)
	}
	return batch
}

func (w *mishapWorld) editBobsLog(change func([]byte) []byte) {
	content, err := os.ReadFile(w.LogPath("bob"))
	w.must(err)
	w.must(os.WriteFile(w.LogPath("bob"), change(content), 0o600))
}

func TestAJumpingClockChangesNeitherOrderNorOwners(t *testing.T) {
	w := newMishapWorld(t)
	const year = 365 * 24 * time.Hour
	for _, skew := range []time.Duration{48 * time.Hour, -48 * time.Hour, 30 * year, -70 * year, 0} {
		w.send("bob", "before")
		w.skew.Store(int64(skew))
		w.send("*", "after")
		if err := w.NewSession(mesh.Identity{}).Join(mesh.Request{Name: "bob"}); !errors.Is(err, mesh.ErrHeld) {
			t.Fatalf("with the clock %v off, a second join as bob returned %v", skew, err)
		}
		w.must(w.bobGets(mesh.Want{}, "before", "after").Done(true))
	}
}

func TestAJumpingClockNeitherEndsNorProlongsAWait(t *testing.T) {
	w := newMishapWorld(t)
	go func() {
		for w.Context().Err() == nil {
			time.Sleep(5 * time.Millisecond)
			if bob, _ := w.View().Agent("bob"); bob.Waiting {
				w.skew.Store(int64(1000 * time.Hour))
				time.Sleep(300 * time.Millisecond) // past the wait's next look
				_, _ = w.ann.Send(mesh.Draft{To: "bob", Text: "still waiting"})
				return
			}
		}
	}()
	w.must(w.bobGets(mesh.Want{Wait: time.Minute}, "still waiting").Done(true))

	time.AfterFunc(20*time.Millisecond, func() { w.skew.Store(int64(-1000 * time.Hour)) })
	if batch := w.bobGets(mesh.Want{Wait: 100 * time.Millisecond}); !batch.TimedOut {
		t.Error("the wait did not run out")
	}
}

// A reader that is suspended just before it writes its mark writes it after mail that it never saw.
func TestALateMarkCoversOnlyWhatItsWriterSaw(t *testing.T) {
	w := newMishapWorld(t)
	w.send("bob", "seen")
	w.must(w.bobGets(mesh.Want{}, "seen").Done(true))
	w.send("bob", "unseen")
	w.editBobsLog(func(log []byte) []byte {
		lines := slices.Collect(bytes.Lines(log))
		slices.Reverse(lines[len(lines)-2:])
		return bytes.ReplaceAll(bytes.Join(lines, nil), []byte("\n"), []byte("\r\n")) // which also spoils the mark's offset
	})
	w.bobGets(mesh.Want{}, "unseen")
}

func TestAnEditThatKeepsTheLogsLengthKeepsItsOrder(t *testing.T) {
	w := newMishapWorld(t)
	last := string(bytes.Repeat([]byte("z"), 2000))
	w.send("bob", "first", "second", "third..", last)
	w.bobGets(mesh.Want{Peek: true}, "first", "second", "third..", last)
	w.editBobsLog(func(log []byte) []byte {
		return bytes.Replace(bytes.Replace(log, []byte("first"), []byte("first.."), 1), []byte("third.."), []byte("third"), 1)
	})
	w.bobGets(mesh.Want{}, "first..", "second", "third", last)
}

func TestMailIsMarkedAlthoughItsProfileCannotBeRestored(t *testing.T) {
	w := newMishapWorld(t)
	w.send("bob", "once")
	batch := w.bobGets(mesh.Want{}, "once")
	profiles := filepath.Join(w.Dir(), "agents")
	w.must(os.RemoveAll(profiles))
	w.must(os.WriteFile(profiles, nil, 0o600))
	w.must(batch.Done(true))
	if bob, err := w.View().Agent("bob"); err != nil || bob.Unread != 0 {
		t.Errorf("bob has %d unread (%v)", bob.Unread, err)
	}
}
