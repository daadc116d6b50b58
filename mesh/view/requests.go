package view

import (
	"slices"
	"sync"
	"time"

	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/mailbox"
	"earshot/mesh/mail"
)

// A RequestState says how a request stands.
type RequestState string

// A request to several is open while any of them owes an answer. After that it has failed if any of them said so.
const (
	RequestOpen      RequestState = "open"
	RequestAnswered  RequestState = "answered"
	RequestFailed    RequestState = "failed"
	RequestWithdrawn RequestState = "withdrawn"
	RequestLapsed    RequestState = "lapsed" // it had no answer for a week
)

// UpdateRequests renews the Request and OwedBy of entries. Pass many at once, which costs far less than one by one.
func (f Folder) UpdateRequests(entries ...*Entry) {
	l := f.newLookup()
	defer l.Close()
	for _, entry := range entries {
		l.updateRequest(entry)
	}
}

func (l lookup) updateRequest(entry *Entry) {
	if !entry.ExpectReply {
		return
	}
	entry.Request = RequestAnswered
	entry.OwedBy = nil
	for _, name := range entry.Recipients {
		state := l.requestState(name, entry.ID)
		if state == RequestOpen {
			entry.OwedBy = append(entry.OwedBy, name)
		}
		if state == RequestOpen || entry.Request == RequestAnswered || state == RequestFailed && entry.Request != RequestOpen {
			entry.Request = state
		}
	}
}

// requestState says how a request stands with one recipient. If that was not asked, it counts as answered.
func (l lookup) requestState(name, id string) RequestState {
	if l.isOpen(name, id) {
		return RequestOpen
	}
	received, found := l.Find(name, id, mailbox.KindReceived)
	if !found || !received.ExpectReply {
		return RequestAnswered
	}
	return l.endOf(name, received.AsRequest(received.From)).State
}

func (l lookup) isOpen(name, id string) bool {
	request, listed := l.Owed(name, id)
	return listed && len(l.folder.Mail.StillOpen(name, []mailbox.Request{request})) > 0
}

// endOf says how a request that is no longer open has ended for one recipient.
func (l lookup) endOf(name string, request mailbox.Request) Outcome {
	in, closing, found := l.Closing(name, request)
	switch {
	case !found && request.HasLapsed(l.folder.Now()):
		return Outcome{State: RequestLapsed, Closed: request.Time.Add(mailbox.RequestLife)}
	case !found:
		return Outcome{State: RequestAnswered} // as only the asker's index shows
	case closing.Notice == mail.NoticeWithdrawn:
		return Outcome{State: RequestWithdrawn, Closed: closing.Time}
	}
	answer := &Answer{ID: closing.ID, Time: closing.Time, From: closing.From, Text: mailbox.StartOfText(l.textOf(in, closing))}
	if closing.Failed {
		return Outcome{State: RequestFailed, Closed: closing.Time, Answer: answer}
	}
	return Outcome{State: RequestAnswered, Closed: closing.Time, Answer: answer}
}

// An OpenRequest is what one agent owes another.
type OpenRequest struct {
	ID   string    `json:"id"`
	Time time.Time `json:"time"`
	From string    `json:"from"`
	To   string    `json:"to"`
	Read bool      `json:"read"`
	// Due is zero unless the asker gave one. Overdue says that it has passed, or that the recipient has been silent for an hour.
	Due     time.Time `json:"due,omitzero"`
	Overdue bool      `json:"overdue,omitempty"`
	// Text is the first 200 bytes.
	Text string `json:"text"`
}

// Owed lists the open requests that a name has to answer, oldest first. Unlike [Folder.RequestsSince], it does not read every log.
func (f Folder) Owed(written string) ([]OpenRequest, error) {
	name, err := ident.ParseName(written)
	if err != nil {
		return nil, err
	}
	inbox, err := f.Mail.Inbox(name)
	if err != nil {
		return nil, err
	}
	defer inbox.Close()
	var open []OpenRequest
	overdue := sync.OnceValue(func() []mail.Part { return f.Profiles.Findings().Overdue })
	for _, request := range inbox.StillOwed() {
		owed := OpenRequest{ID: request.ID, Time: request.Time, From: request.Peer, To: name, Read: !inbox.IsUnread(request.ID), Due: request.Due, Text: inbox.StartOf(request)}
		owed.Overdue = !request.Due.IsZero() && f.Now().After(request.Due) || slices.Contains(overdue(), mail.Part{Request: request.ID, Recipient: name})
		open = append(open, owed)
	}
	return open, nil
}

// WorkingOn picks, from what [Folder.Owed] lists, the request that the agent is working on: the newest that it has read.
func WorkingOn(owed []OpenRequest) (OpenRequest, bool) {
	for _, request := range slices.Backward(owed) {
		if request.Read {
			return request, true
		}
	}
	return OpenRequest{}, false
}
