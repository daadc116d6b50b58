package mesh

import (
	"cmp"
	"time"

	"earshot/mesh/internal/fault"
	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/mailbox"
)

// Ack marks messages as read, in any order and any number of times. One id that
// the name never received refuses them all.
func (s *Session) Ack(written []string) error {
	reader, err := s.current()
	if err != nil {
		return err
	}
	name := reader.shared().name
	ids, err := s.mesh.receivedIDs(name, written)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := reader.mayConsume(); err != nil {
		return err
	}
	return s.mesh.mail.MarkRead(name, ids)
}

// receivedIDs returns the ids in their one spelling, or refuses them.
func (m *Mesh) receivedIDs(name string, written []string) (ids []string, err error) {
	if len(written) == 0 || len(written) > MaxCount {
		return nil, fault.Refuse("give between 1 and %d ids, as messages and history show them", MaxCount)
	}
	log, err := m.mail.Open(name)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	var finder mailbox.Finder
	for _, text := range written {
		id, err := ident.ParseID(text)
		if err != nil {
			return nil, err
		}
		if _, found := finder.Find(log, id, mailbox.KindReceived); !found {
			return nil, cmp.Or(log.Err(), fault.Refuse("%s never received %s, so nothing was marked: copy the id from messages or history", name, id))
		}
		ids = append(ids, id)
	}
	return ids, nil
}

// ReadAt returns when an agent's copy of a message was marked as read. It
// returns false if that is unread, or was marked by a version that noted no time.
func (m *Mesh) ReadAt(name, id string) (time.Time, bool) {
	name, err := ParseName(name)
	if err != nil {
		return time.Time{}, false
	}
	return m.mail.ReadAt(name, id)
}
