package mesh

import (
	"cmp"
	"slices"

	"earshot/mesh/internal/fault"
	"earshot/mesh/internal/mailbox"
)

// AckCounts says what the ids of one ack were. A request to oneself is both mail and a request.
type AckCounts struct {
	// Read counts the received mail.
	Read int
	// Withdrawn counts the session's own requests that were open, and Closed those that no longer were.
	Withdrawn, Closed int
	// WithdrawnFrom names those who still owed the withdrawn ones.
	WithdrawnFrom []string
}

// Ack marks messages as read, in any order and any number of times. The id of
// one of the session's own requests withdraws it. One id that is neither refuses them all.
func (s *Session) Ack(written []string) (AckCounts, error) {
	reader, project, err := s.verified()
	if err != nil {
		return AckCounts{}, err
	}
	received, requests, err := s.mesh.sortAcked(reader.name, written)
	if err != nil {
		return AckCounts{}, err
	}
	if err := s.markRead(reader, received); err != nil {
		return AckCounts{}, err
	}
	// Between a withdrawal's two copies, the watch would find the request missing.
	reader.asked.mu.Lock()
	defer reader.asked.mu.Unlock()
	withdrawn, err := s.mesh.withdraw(reader.name, project, requests)
	wereOpen := map[string]bool{}
	for _, request := range withdrawn {
		wereOpen[request.ID] = true
	}
	return AckCounts{Read: len(received), Withdrawn: len(wereOpen), Closed: len(requests) - len(wereOpen), WithdrawnFrom: peersOf(withdrawn)}, err
}

func (s *Session) markRead(reader *member, ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := reader.mayConsume(); err != nil {
		return err
	}
	if reader.name == Human {
		defer s.mesh.stirWatch() // what called the person no longer does
	}
	return s.mesh.mail.MarkRead(reader.name, ids)
}

// sortAcked tells the ids of a name's received mail from those of its own requests, or refuses them.
func (m *Mesh) sortAcked(name string, written []string) (received, requests []string, err error) {
	ids, err := parseIDs(written)
	if err != nil {
		return nil, nil, err
	}
	inbox, err := m.mail.Inbox(name)
	if err != nil {
		return nil, nil, err
	}
	defer inbox.Close()
	log := inbox.Log
	var finder mailbox.Finder
	for _, id := range ids {
		copied, found := finder.Find(log, id, mailbox.AnyKind)
		isOpen := slices.ContainsFunc(inbox.Asked(), func(request mailbox.Request) bool { return request.ID == id })
		isOwnRequest := isOpen || found && copied.From == name && copied.ExpectReply
		isReceived := found && (copied.Kind == mailbox.KindReceived || copied.IsSentToSelf(name))
		if !isOwnRequest && !isReceived {
			return nil, nil, cmp.Or(log.Err(), fault.Refuse("%s never received %s and did not ask it, so nothing was marked: copy the id from messages or history", name, id))
		}
		if isOwnRequest {
			requests = append(requests, id)
		}
		if isReceived {
			received = append(received, id)
		}
	}
	return received, requests, nil
}
