package mailbox

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"time"

	"earshot/logs"
	"earshot/mesh/internal/ident"
	"earshot/mesh/mail"
)

const (
	// RequestLife is how long a request stays open without an answer.
	RequestLife = 7 * 24 * time.Hour
	// NoticePrefix starts the text of every notice, so that none passes for an answer where its field was dropped.
	NoticePrefix = "[earshot]"

	// requestStart is how many bytes of a request's text are listed.
	requestStart = 200
	// maxAnswers is how many answers a ledger remembers as such, and how many withdrawn requests.
	maxAnswers = 64
)

// A Request is an open request between a log's agent and one peer.
type Request struct {
	ID   string    `json:"id"`
	Time time.Time `json:"time"`
	// Due is zero unless the asker gave one.
	Due time.Time `json:"due,omitzero"`
	// Peer is the asker of a request that is owed, and the recipient of one that was asked.
	Peer string `json:"peer"`
	// Thread is the id that began its exchange, which may be its own.
	Thread string `json:"thread"`
	// Start is the offset of its line.
	Start int64 `json:"start"`
	// Heard is when the recipient last wrote about it, and Notices are those given, which only a request that was asked has.
	Heard   time.Time `json:"heard,omitzero"`
	Notices []string  `json:"notices,omitempty"`
	// Withdrawal is the id of the notice that withdrew it. Only those of [Inbox.Withdrawn] have it.
	Withdrawal string `json:"withdrawal,omitempty"`
}

// AsRequest describes a record that expects a reply.
func (r Record) AsRequest(peer string) Request {
	request := Request{ID: r.ID, Time: r.Time, Peer: peer, Thread: cmp.Or(r.Thread, r.ID), Start: r.Start}
	if r.Due > 0 && r.Due < int(RequestLife/time.Second) {
		request.Due = r.Time.Add(time.Duration(r.Due) * time.Second)
	}
	return request
}

// HasLapsed reports whether the request is too old to be open.
func (q Request) HasLapsed(now time.Time) bool { return now.Sub(q.Time) >= RequestLife }

// isRepliedToBy reports whether a message replies to the request, or to a later message of its thread.
func (q Request) isRepliedToBy(m mail.Message) bool {
	later := q.ID == q.Thread || m.ReplyTo > q.ID
	return m.ReplyTo == q.ID || m.Thread == q.Thread && later
}

// IsAnsweredBy reports whether a message from the request's recipient to its asker closes it.
func (q Request) IsAnsweredBy(m mail.Message) bool {
	if m.Closes == nil {
		return Finishes(m) && q.isRepliedToBy(m)
	}
	return Finishes(m) && slices.Contains(m.Closes, q.ID) && (m.ReplyTo == q.ID || m.ReplyTo != "" && m.Thread == q.Thread)
}

// Finishes tells what can be an answer from progress, a question back, and what earshot wrote.
func Finishes(m mail.Message) bool {
	return !m.Quiet && !m.OneShot && !m.ExpectReply && m.Notice == "" && !strings.HasPrefix(m.Text, NoticePrefix)
}

// closesOwed reports whether a record of the recipient's log answers or withdraws the request.
func (q Request) closesOwed(r Record) bool {
	if r.Kind == KindSent {
		return slices.Contains(r.Recipients, q.Peer) && q.IsAnsweredBy(r.Message)
	}
	return q.isWithdrawnBy(r.Message) && (r.From == q.Peer || isPersonOver(r.From, q.Peer))
}

// closesAsked reports whether a record of the asker's log answers or withdraws the request.
func (q Request) closesAsked(r Record) bool {
	if r.Kind == KindSent {
		return slices.Contains(r.Recipients, q.Peer) && q.isWithdrawnBy(r.Message)
	}
	return r.From == q.Peer && q.IsAnsweredBy(r.Message) || q.isWithdrawnBy(r.Message) && isPersonOver(r.From, q.Peer)
}

func (q Request) isWithdrawnBy(m mail.Message) bool {
	return m.Notice == mail.NoticeWithdrawn && m.ReplyTo == q.ID
}

// isPersonOver reports whether a sender is a person who may withdraw a request between
// an agent of this machine and a peer: the person here, or the one at the peer's machine.
func isPersonOver(sender, peer string) bool {
	name, machine := ident.Split(sender)
	_, peersMachine := ident.Split(peer)
	return name == ident.Human && (machine == "" || machine == peersMachine)
}

// A ledger is the part of an index that lists the open requests. Like the index, it never changes a slice in place.
type ledger struct {
	// Owed are the requests that the log's agent has received, and Asked those that it has made.
	Owed  []Request `json:"owed,omitempty"`
	Asked []Request `json:"asked,omitempty"`
	// Answers has the ids of the latest messages that closed a request in Asked.
	Answers []string `json:"answers,omitempty"`
	// Withdrawn has the latest requests that left Owed by a withdrawal.
	Withdrawn []Request `json:"withdrawn,omitempty"`
}

var (
	requestLines = logs.Containing(`xpect_reply"`)
	replyLines   = logs.Containing(`ply_to"`)
)

// readRequests takes in a part of the log.
func (l *ledger) readRequests(log *Log, from, to int64) {
	now := log.store.now()
	l.dropLapsed(now)
	matters := func(lines []byte) bool {
		return requestLines(lines) || askingLines(lines) || len(l.Owed)+len(l.Asked) > 0 && replyLines(lines)
	}
	for r := range Parsed(log.Forward(from, to, matters), parseRecordOrAsking) {
		switch r.Kind {
		case kindAsking:
			l.noteAsked(r, now)
		case KindReceived:
			l.noteReceived(r, now)
		case KindSent:
			l.noteSent(r, now)
			for early := range Parsed(r.linesWhileSending(log), ParseReceived) {
				l.noteReply(early)
			}
		}
	}
}

func (l *ledger) dropLapsed(now time.Time) {
	l.Owed = openAt(now, l.Owed)
	l.Asked = openAt(now, l.Asked)
	l.Withdrawn = openAt(now, l.Withdrawn)
}

func openAt(now time.Time, requests []Request) []Request {
	return without(requests, func(q Request) bool { return q.HasLapsed(now) })
}

func (l *ledger) noteReceived(r Record, now time.Time) {
	if r.Notice == mail.NoticeWithdrawn {
		l.noteWithdrawal(r)
	}
	if request := r.AsRequest(r.From); r.ExpectReply && !request.HasLapsed(now) {
		l.Owed = append(l.Owed, request)
	}
	l.noteReply(r)
}

func (l *ledger) noteWithdrawal(r Record) {
	isWithdrawn := func(q Request) bool { return q.closesOwed(r) }
	at := slices.IndexFunc(l.Owed, isWithdrawn)
	if at < 0 {
		return
	}
	request := l.Owed[at]
	request.Withdrawal = r.ID
	l.Withdrawn = append(l.Withdrawn[max(0, len(l.Withdrawn)+1-maxAnswers):], request)
	l.Owed = without(l.Owed, isWithdrawn)
}

// linesWhileSending yields the lines that name a request and lie before its sent copy, as a quick reply may.
func (r Record) linesWhileSending(log *Log) iter.Seq[logs.Line] {
	return log.Forward(max(0, r.Start-r.Late), r.Start, logs.Containing(r.ID))
}

func (l *ledger) noteReply(r Record) {
	before := len(l.Asked)
	l.Asked = without(l.Asked, func(q Request) bool { return q.closesAsked(r) })
	if len(l.Asked) < before {
		l.Answers = append(l.Answers[max(0, len(l.Answers)+1-maxAnswers):], r.ID)
	}
	for i, q := range l.Asked {
		if q.Peer == r.From && q.isRepliedToBy(r.Message) {
			l.Asked = slices.Clone(l.Asked)
			l.Asked[i] = q.hearing(r.Message)
		}
	}
}

// hearing returns the request as it is after its recipient has written about it without answering.
func (q Request) hearing(m mail.Message) Request {
	switch {
	case m.Notice == "":
		q.Heard = m.Time
	case m.ReplyTo == q.ID:
		q.Notices = append(slices.Clip(q.Notices), m.Notice)
	}
	return q
}

func (l *ledger) noteSent(r Record, now time.Time) {
	l.Owed = without(l.Owed, func(q Request) bool { return q.closesOwed(r) })
	l.Asked = without(l.Asked, func(q Request) bool { return q.closesAsked(r) })
	for i, q := range l.Owed {
		if slices.Contains(r.Recipients, q.Peer) && q.isRepliedToBy(r.Message) {
			l.Owed = slices.Clone(l.Owed)
			l.Owed[i] = q.hearing(r.Message)
		}
	}
	l.noteAsked(r, now)
}

// noteAsked replaces what an earlier line said of who owes an answer.
func (l *ledger) noteAsked(r Record, now time.Time) {
	l.Asked = without(l.Asked, func(q Request) bool { return q.ID == r.ID })
	for _, name := range r.Asked {
		if request := r.AsRequest(name); !request.HasLapsed(now) {
			l.Asked = append(l.Asked, request)
		}
	}
}

// Owed lists the open requests that the agent has received, oldest first. Do not change the list.
func (in *Inbox) Owed() []Request { return openAt(in.Log.store.now(), in.index.Owed) }

// Withdrawn lists the latest requests that the agent owed until they were withdrawn. Do not change the list.
func (in *Inbox) Withdrawn() []Request { return in.index.Withdrawn }

// StartOfText returns as much of a text as a list shows.
func StartOfText(text string) string { return strings.Clone(ident.Clip(text, requestStart)) }

// StartOf reads the start of an owed request's text. The index holds no text, so that a redaction leaves none behind.
func (in *Inbox) StartOf(request Request) string {
	r, found := receivedAt(in.Log, request.Start, request.ID)
	if !found {
		return ""
	}
	return StartOfText(in.Log.TextOf(r.ID, r.Text, r.End))
}

// Asked lists the open requests that the agent has made, one for each recipient. Do not change the list.
func (in *Inbox) Asked() []Request { return openAt(in.Log.store.now(), in.index.Asked) }

// IsAnswer reports whether a recent message closed one of the agent's requests.
func (in *Inbox) IsAnswer(id string) bool { return slices.Contains(in.index.Answers, id) }

// StillOwed is [Inbox.Owed], checked against the askers' logs.
func (in *Inbox) StillOwed() []Request { return in.Log.store.StillOpen(in.name, in.Owed()) }

// StillOpen drops the requests to a name that their askers' logs show as closed.
// An answer reaches that log first, and a crash may keep it from the recipient's own.
func (s *Store) StillOpen(name string, owed []Request) (open []Request) {
	byAsker := map[string][]Request{}
	for _, request := range owed {
		byAsker[request.Peer] = append(byAsker[request.Peer], request)
	}
	for asker, requests := range byAsker {
		open = append(open, s.openFor(asker, name, requests)...)
	}
	slices.SortFunc(open, func(a, b Request) int { return cmp.Compare(a.Start, b.Start) })
	return open
}

func (s *Store) openFor(asker, recipient string, requests []Request) []Request {
	inbox, err := s.Inbox(asker)
	if err != nil {
		return requests
	}
	defer inbox.Close()
	awaited := map[string]bool{}
	for _, request := range inbox.Asked() {
		awaited[request.ID] = awaited[request.ID] || request.Peer == recipient
	}
	return slices.DeleteFunc(requests, func(request Request) bool {
		if awaited[request.ID] {
			return false
		}
		// If that log was replaced, or another program made the request, it says nothing about it.
		return inbox.Log.HasAsked(request.ID, recipient)
	})
}
