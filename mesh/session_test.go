package mesh_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"earshot/mesh"
)

func (w *mishapWorld) guest(name string) *mesh.Session {
	session, err := w.Guest(name)
	w.must(err)
	w.Cleanup(session.Close)
	return session
}

func TestAGuestThatJoinsOwnsItsName(t *testing.T) {
	w := newMishapWorld(t)
	w.send("cy", "one")
	cy := w.guest("cy")
	batch, err := cy.Fetch(t.Context(), mesh.Want{})
	w.must(err)
	if err := cy.Join(mesh.Request{Name: "cy"}); !errors.Is(err, mesh.ErrRefused) {
		t.Errorf("a join in the middle of a fetch returned %v", err)
	}
	w.must(batch.Done(true))
	w.must(cy.Join(mesh.Request{Name: "cy"}))
	if _, err := w.Vacant("cy"); !errors.Is(err, mesh.ErrHeld) {
		t.Errorf("the name is still free: %v", err)
	}
	if _, err := w.guest("cy").Fetch(t.Context(), mesh.Want{}); !errors.Is(err, mesh.ErrHeld) {
		t.Errorf("another guest may fetch: %v", err)
	}
}

func TestAnOustedSessionCannotSend(t *testing.T) {
	w := newMishapWorld(t)
	usurper := w.NewSession(mesh.Identity{})
	defer usurper.Close()
	w.must(usurper.Join(mesh.Request{Name: "ann", Force: true}))
	if _, err := w.ann.Send(mesh.Draft{To: "bob", Text: "as ann"}); !errors.Is(err, mesh.ErrHeld) {
		t.Errorf("the send returned %v", err)
	}
	w.bobGets(mesh.Want{})
}

func TestAGuestsWaitForAnotherGuestEndsWithItsContext(t *testing.T) {
	w := newMishapWorld(t)
	w.send("cy", "one", "two")
	first, err := w.guest("cy").Fetch(t.Context(), mesh.Want{Limit: 1})
	w.must(err)

	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := w.guest("cy").Fetch(ctx, mesh.Want{}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a fetch with a deadline returned %v", err)
	}
	waited, err := w.guest("cy").Fetch(t.Context(), mesh.Want{Wait: 20 * time.Millisecond})
	w.must(err)
	if !waited.TimedOut || len(waited.Messages) > 0 {
		t.Errorf("a wait returned %+v", waited.Messages)
	}
	w.must(waited.Done(true))
	w.must(first.Done(true))
}

func TestAFailureThatFailsNoCallIsReported(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "agents"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	var reported []error
	m, err := mesh.Open(dir, mesh.Options{OnError: func(err error) { reported = append(reported, err) }})
	w := &mishapWorld{T: t, Mesh: m}
	w.must(err)
	defer m.Close()
	_, err = w.guest("ann").Send(mesh.Draft{To: "bob", Text: "hello"})
	w.must(err)
	if len(reported) != 1 || !strings.Contains(reported[0].Error(), "noting that ann was here") {
		t.Errorf("it reported %v", reported)
	}
}

func TestANameWhoseProfileCannotBeReadCountsAsOwned(t *testing.T) {
	w := newMishapWorld(t)
	w.send("cy", "one")
	profile := filepath.Join(w.Dir(), "agents", "cy.json")
	w.must(os.RemoveAll(profile))
	w.must(os.MkdirAll(profile, 0o700))
	if _, err := w.guest("cy").Fetch(t.Context(), mesh.Want{}); !errors.Is(err, mesh.ErrHeld) {
		t.Errorf("a guest's fetch returned %v", err)
	}
}
