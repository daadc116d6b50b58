package tui

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"earshot/mesh"
	"earshot/mesh/view"
)

// A followed is a folder, and a view that follows it.
type followed struct {
	t      *testing.T
	mesh   *mesh.Mesh
	events chan view.Event
}

func newFollowed(t *testing.T) *followed {
	t.Parallel()
	m, err := mesh.Open(t.TempDir(), mesh.Options{})
	f := &followed{t: t, mesh: m, events: make(chan view.Event)}
	f.must(err)
	t.Cleanup(func() { m.Close() })
	return f
}

func (f *followed) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *followed) log(name string) string {
	return filepath.Join(f.mesh.Dir(), "logs", name+".jsonl")
}

func (f *followed) start(name string) {
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan error)
	view := View{Mesh: f.mesh, Name: name, Poll: time.Millisecond}
	go func() { ended <- view.follow(ctx, f.events) }()
	f.t.Cleanup(func() {
		stop()
		f.must(<-ended)
	})
}

// send sends bob the numbers from first to last.
func (f *followed) send(first, last int) {
	f.t.Helper()
	ann, err := f.mesh.Guest("ann")
	f.must(err)
	defer ann.Close()
	for n := first; n <= last; n++ {
		_, err := ann.Send(mesh.Draft{To: "bob", Text: fmt.Sprint(n), Create: true})
		f.must(err)
	}
}

// expect takes the next messages from the view, which must be the numbers from first to last.
func (f *followed) expect(first, last int) {
	f.t.Helper()
	for n := first; n <= last; n++ {
		select {
		case event := <-f.events:
			if event.Entry == nil || event.Entry.Text != fmt.Sprint(n) {
				f.t.Fatalf("got %+v, want the message %d", event.Entry, n)
			}
		case <-time.After(time.Minute):
			f.t.Fatalf("the message %d never came", n)
		}
	}
}

func TestOneUnreadableLogDoesNotEndTheViewOfAll(t *testing.T) {
	f := newFollowed(t)
	f.send(1, 1)
	f.must(os.WriteFile(f.log("newer"), []byte(`{"kind":"log","v":99}`+"\n"), 0o600))
	f.start("")
	f.expect(1, 1)
	f.send(2, 2)
	f.expect(2, 2)
}

func TestAViewShowsAllOfALogThatTookAnothersPlace(t *testing.T) {
	f := newFollowed(t)
	f.send(1, 1)
	f.start("bob")
	f.expect(1, 1)
	f.send(2, 2)
	f.expect(2, 2)

	// The new log is long by the time that the view sees it.
	other := &followed{t: t}
	var err error
	other.mesh, err = mesh.Open(t.TempDir(), mesh.Options{})
	f.must(err)
	defer other.mesh.Close()
	other.send(3, 3*recent)
	f.must(os.Rename(other.log("bob"), f.log("bob")))
	f.expect(3, 3*recent)
}

func TestAViewRepeatsNothingOfABackup(t *testing.T) {
	f := newFollowed(t)
	f.send(1, recent+10)
	backup, err := os.ReadFile(f.log("bob"))
	f.must(err)
	f.send(recent+11, recent+20)
	f.start("bob")
	f.expect(21, recent+20)
	f.send(recent+21, 4*recent)
	f.expect(recent+21, 4*recent)

	f.must(os.WriteFile(f.log("bob"), backup, 0o600))
	f.send(1000, 1001)
	f.expect(1000, 1001)
}

func TestTheViewOfAllCarriesOnThroughRestoringAndRotation(t *testing.T) {
	f := newFollowed(t)
	f.send(1, 2)
	backup, err := os.ReadFile(f.log("bob"))
	f.must(err)
	f.start("")
	f.expect(1, 2)
	f.send(3, 4)
	f.expect(3, 4)

	f.must(os.WriteFile(f.log("bob"), backup, 0o600))
	f.send(5, 7)
	f.expect(5, 7)

	f.must(os.Rename(f.log("bob"), f.log("bob")+".1"))
	f.send(8, 9)
	f.expect(8, 9)
}
