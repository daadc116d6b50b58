package mesh

import (
	"encoding/json"
	"io/fs"
	"path"
	"sync"
	"testing"

	"earshot/logs"
	"earshot/mesh/internal/presence"
)

var allRecords sync.Map

// memoryRecords are those of the folder with this path.
type memoryRecords string

func (m memoryRecords) Read(kind, name string, value any) error {
	content, found := allRecords.Load(path.Join(string(m), kind, name))
	if !found {
		return fs.ErrNotExist
	}
	return json.Unmarshal(content.([]byte), value)
}

func (m memoryRecords) Write(kind, name string, value any) error {
	allRecords.Store(path.Join(string(m), kind, name), logs.Encode(value))
	return nil
}

func (m memoryRecords) Remove(kind, name string) error {
	allRecords.Delete(path.Join(string(m), kind, name))
	return nil
}

func TestOnlyThePersonKeepsASessionFromBeingEnded(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		join := func(name string) *Session {
			s := st.NewSession(Identity{CLI: "codex", Resume: "thread-of-" + name})
			st.ok(s.Join(Request{Name: name}))
			return s
		}
		join("bob").Close()
		st.ok(st.profiles.Update("bob", func(p *presence.Profile) error {
			p.Owner.Token = "spoiled"
			return nil
		}))
		cy := join("cy")
		cy.NoteLeftRunning()
		cy.Close()
		st.same([]string{st.SessionToEnd("bob"), st.SessionToEnd("cy"), st.LastSession("cy").Resume}, "thread-of-bob", "", "thread-of-cy")
	})
}
