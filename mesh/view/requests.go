package view

import (
	"cmp"
	"slices"
	"time"

	"earshot/logs"
	"earshot/mesh/internal/ident"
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
func (f Folder) RequestState(entry Entry) (state RequestState, owedBy []string) {
	l := f.newLookup()
	defer l.Close()
	return l.requestState(entry)
}

func (l lookup) requestState(entry Entry) (state RequestState, owedBy []string) {
	if !entry.ExpectReply {
		return "", nil
	}
	for _, name := range entry.Recipients {
		request, listed := l.Owed(name, entry.ID)
		if listed && len(l.folder.Mail.StillOpen(name, []mailbox.Request{request})) > 0 {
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
	if request.HasLapsed(l.folder.Now()) {
		return RequestLapsed
	}
	return RequestAnswered // as only the asker's log shows
}

// An OpenRequest is what one agent owes another.
type OpenRequest struct {
	ID   string    `json:"id"`
	Time time.Time `json:"time"`
	From string    `json:"from"`
	To   string    `json:"to"`
	Read bool      `json:"read"`
	// Text is the first 200 bytes.
	Text string `json:"text"`
}

func describeRequest(to string, request mailbox.Request, inbox *mailbox.Inbox) OpenRequest {
	return OpenRequest{ID: request.ID, Time: request.Time, From: request.Peer, To: to, Read: !inbox.IsUnread(request.ID), Text: inbox.StartOf(request)}
}

// Requests lists the open requests, oldest first: those that a name made or owes or, for "", all.
func (f Folder) Requests(name string) ([]OpenRequest, error) {
	if name != "" {
		known, err := f.Known(name)
		if err != nil {
			return nil, err
		}
		name = known
	}
	recipients, err := f.Mail.Names()
	if err != nil {
		return nil, err
	}
	open := []OpenRequest{}
	for _, to := range recipients {
		inbox, err := f.Mail.Inbox(to)
		if err != nil {
			f.Report.Note("listing the requests to "+to, err)
			continue
		}
		for _, request := range inbox.StillOwed() {
			if name == "" || name == to || name == request.Peer {
				open = append(open, describeRequest(to, request, inbox))
			}
		}
		inbox.Close()
	}
	slices.SortStableFunc(open, func(a, b OpenRequest) int { return cmp.Compare(a.ID, b.ID) })
	return open, nil
}

// Owed lists the open requests that a name has to answer, oldest first. Unlike [Folder.Requests], it does not read every log.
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
	for _, request := range inbox.StillOwed() {
		open = append(open, describeRequest(name, request, inbox))
	}
	return open, nil
}
