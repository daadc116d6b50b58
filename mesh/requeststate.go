package mesh

import (
	"slices"

	"earshot/logs"
	"earshot/mesh/internal/mailbox"
)

// A RequestState says how a request stands.
type RequestState string

// A request to several is open while any of them owes an answer.
const (
	RequestOpen      RequestState = "open"
	RequestAnswered  RequestState = "answered"
	RequestWithdrawn RequestState = "withdrawn"
	RequestLapsed    RequestState = "lapsed" // it had no answer for a week
)

// RequestState says how an entry's request stands now, and who still owes it an answer. It is "" for other mail.
func (m *Mesh) RequestState(entry Entry) (state RequestState, owedBy []string) {
	l := m.newLookup()
	defer l.Close()
	return l.requestState(entry)
}

func (l lookup) requestState(entry Entry) (state RequestState, owedBy []string) {
	if !entry.ExpectReply {
		return "", nil
	}
	for _, name := range entry.Recipients {
		request, listed := l.Owed(name, entry.ID)
		if listed && len(l.mesh.stillOpen(name, []mailbox.Request{request})) > 0 {
			owedBy = append(owedBy, name)
		}
	}
	if len(owedBy) > 0 {
		return RequestOpen, owedBy
	}
	for _, name := range entry.Recipients {
		if state := l.howClosed(name, entry.ID); state != RequestAnswered {
			return state, nil
		}
	}
	return RequestAnswered, nil
}

// howClosed looks in a recipient's log for what closed a request. If that recipient was not asked, it counts as answered.
func (l lookup) howClosed(name, id string) RequestState {
	received, found := l.Find(name, id, mailbox.KindReceived)
	if !found || !received.ExpectReply {
		return RequestAnswered
	}
	request := received.AsRequest(received.From)
	log := l.Log(name)
	for r := range mailbox.Parsed(log.Forward(received.End, log.Size(), logs.Containing(request.Thread)), mailbox.ParseRecord) {
		if r.From == request.Peer && request.IsWithdrawnBy(r.Message) {
			return RequestWithdrawn
		}
		if slices.Contains(r.Recipients, request.Peer) && request.IsAnsweredBy(r.Message) {
			return RequestAnswered
		}
	}
	if request.HasLapsed(l.mesh.now()) {
		return RequestLapsed
	}
	return RequestAnswered // as only the asker's log shows
}
