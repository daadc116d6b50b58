package mesh

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"earshot/mesh/view"
)

// A stage is a folder on virtual time, where only polling tells of changes.
type stage struct {
	*testing.T
	*Mesh
}

func onStage(t *testing.T, options Options, play func(stage)) {
	t.Parallel()
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) { play(openStage(t, dir, options)) })
}

func openStage(t *testing.T, dir string, options Options) stage {
	options.Private = memoryRecords(dir)
	m, err := Open(dir, options)
	st := stage{t, m}
	st.ok(err)
	m.changes = nil
	t.Cleanup(m.Close)
	return st
}

// restarted is the same folder as a new process sees it.
func (st stage) restarted() stage { return openStage(st.T, st.dir, Options{}) }

func (st stage) ok(err error) {
	st.Helper()
	if err != nil {
		st.Fatal(err)
	}
}

func (st stage) refused(err error, mention string) {
	st.Helper()
	if !errors.Is(err, ErrRefused) || !strings.Contains(err.Error(), mention) {
		st.Fatalf("want a refusal that mentions %q, got %v", mention, err)
	}
}

func (st stage) same(got []string, want ...string) {
	st.Helper()
	if !slices.Equal(got, want) {
		st.Fatalf("got %.40q, want %.40q", got, want)
	}
}

func (st stage) join(name string, groups ...string) *Session {
	st.Helper()
	s := st.NewSession(Identity{})
	st.Cleanup(s.Close)
	st.ok(s.Join(Request{Name: name, Groups: groups}))
	return s
}

func (st stage) guest(name string) *Session {
	s, err := st.Guest(name)
	st.ok(err)
	return s
}

func (st stage) send(from *Session, draft Draft) Receipt {
	st.Helper()
	receipt, err := from.Send(draft)
	st.ok(err)
	return receipt
}

func (st stage) say(from *Session, to string, texts ...string) (ids []string) {
	st.Helper()
	for _, text := range texts {
		ids = append(ids, st.send(from, Draft{To: to, Text: text}).ID)
	}
	return ids
}

func (st stage) fetch(s *Session, want Want) *Batch {
	st.Helper()
	batch, err := s.Fetch(st.Context(), want)
	st.ok(err)
	st.ok(batch.Done(true))
	return batch
}

func (st stage) read(s *Session) []string {
	st.Helper()
	return batchTexts(st.fetch(s, Want{}))
}

func batchTexts(batch *Batch) (texts []string) {
	for _, message := range batch.Messages {
		texts = append(texts, message.Text)
	}
	return texts
}

func (st stage) history(query view.Query) (texts []string) {
	st.Helper()
	page, err := st.View().History(query)
	st.ok(err)
	for _, entry := range page.Entries {
		texts = append(texts, entry.Text)
	}
	return texts
}

// lastEvents is what a pane starts with.
func (st stage) lastEvents(name string, count int) ([]view.Event, <-chan view.Event, error) {
	ended, end := context.WithCancel(st.Context())
	end()
	return st.Follow(ended, name, count, time.Millisecond)
}

func (st stage) status(from *Session, draft Draft, want Status) {
	st.Helper()
	if got := st.send(from, draft).Recipients[0].Status; got != want {
		st.Fatalf("the status of %q is %s, want %s", draft.Text, got, want)
	}
}

func (st stage) edit(name string, change func(string) string) {
	content, _ := os.ReadFile(st.LogPath(name))
	st.ok(os.WriteFile(st.LogPath(name), []byte(change(string(content))), 0o600))
}

func errorOf[T any](_ T, err error) error { return err }
