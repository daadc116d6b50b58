package view

import (
	"context"
	"slices"
	"time"

	"earshot/logs"
	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/mailbox"
	"earshot/mesh/mail"
	"earshot/watch"
)

// An Event is something that a viewer shows. Exactly one field is set.
type Event struct {
	Entry *Entry
	Ping  *mail.Ping
	// ReadBy names an agent that read some of its mail; [Folder.UnreadBy] tells which.
	ReadBy string
	// Redacted is the id of a message or ping whose text has been overwritten: show mesh.RedactedText in its place.
	// It comes once from each log that has the message, and again if the redaction is repeated.
	Redacted string
}

// id is "" for a ReadBy or a Redacted event.
func (e Event) id() string {
	switch {
	case e.Entry != nil:
		return e.Entry.ID
	case e.Ping != nil:
		return e.Ping.ID
	}
	return ""
}

// otherEvent interprets a line of the named log that is not a message.
func otherEvent(name string, line logs.Line) (Event, bool) {
	if r, ok := mailbox.ParseRedaction(line); ok {
		return Event{Redacted: r.Of}, r.Kind == mailbox.KindRedacted
	}
	if name != ident.Changes {
		return Event{ReadBy: name}, mailbox.IsMark(line)
	}
	r, ok := mailbox.ParsePing(line)
	return Event{Ping: new(r.Ping)}, ok
}

// ownEvent interprets a line for the view of its own log. It reads no other log,
// or a broadcast would have every pane read every log.
func ownEvent(name string, line logs.Line) (Event, bool) {
	r, isMessage := mailbox.ParseRecord(line)
	if !isMessage || name == ident.Changes {
		return otherEvent(name, line)
	}
	if r.IsSentToSelf(name) {
		return Event{}, false
	}
	recipients := r.Recipients
	if r.Kind == mailbox.KindReceived {
		recipients = []string{name}
	}
	entry := &Entry{Message: r.Message, Ask: askKindOf(r), Recipients: recipients, UnreadBy: recipients}
	if r.ExpectReply {
		entry.Request = RequestOpen
		entry.OwedBy = recipients
	}
	return Event{Entry: entry}, true
}

// Follow returns the last messages of one log, oldest first, and then what is
// appended to it; for "changes", the pings. The channel closes when ctx ends or
// the log is replaced, after which a viewer starts again. A live message counts as
// unread until [Folder.UnreadBy] is asked about it, and as open until [Folder.UpdateRequests] is.
//
// It is for viewers and not for servers, as [watch.Lines] explains.
func (f Folder) Follow(ctx context.Context, written string, recent int, poll time.Duration) (past []Event, live <-chan Event, err error) {
	name, err := ident.ParseName(written)
	if err != nil {
		return nil, nil, err
	}
	past, end, err := f.lastEvents(name, recent)
	if err != nil {
		return nil, nil, err
	}
	events := make(chan Event, 64)
	go f.stream(ctx, name, end, poll, events)
	return past, events, nil
}

// stream sends the events from an offset on. It goes on past a redaction, which [watch.Lines] takes for another file.
func (f Folder) stream(ctx context.Context, name string, offset int64, poll time.Duration, events chan<- Event) {
	defer close(events)
	logID := f.logID(name)
	for {
		for line := range watch.ConfinedLines(ctx, f.Mail.File(name), offset, poll) {
			if line.Start == 0 {
				logID = f.logID(name) // the log is new
			}
			offset = line.End
			if event, ok := ownEvent(name, line); ok {
				select {
				case events <- event:
				case <-ctx.Done():
				}
			}
		}
		if ctx.Err() != nil || !f.Mail.IsRedactedBefore(name, logID, offset) {
			return
		}
		time.Sleep(poll)
	}
}

// logID is "" for a log that is missing or cannot be read.
func (f Folder) logID(name string) string {
	log, err := f.Mail.Open(name)
	if err != nil {
		return ""
	}
	defer log.Close()
	return log.ID
}

// lastEvents returns a log's last messages or pings, oldest first, and the offset after them.
func (f Folder) lastEvents(name string, count int) (events []Event, end int64, err error) {
	log, err := f.Mail.Open(name)
	if err != nil {
		return nil, 0, err
	}
	defer log.Close()
	l := f.newLookup()
	defer l.Close()
	end = log.End()
	for line := range log.Backward(0, end, nil) {
		if len(events) >= count {
			break
		}
		event, ok := ownEvent(name, line)
		if !ok || event.id() == "" {
			continue
		}
		if ping := event.Ping; ping != nil {
			ping.Summary = log.TextOf(ping.ID, ping.Summary, line.End)
		}
		if entry := event.Entry; entry != nil {
			entry.Text = log.TextOf(entry.ID, entry.Text, line.End)
			entry.UnreadBy = l.unreadAmong(entry.Recipients, entry.ID)
			l.updateRequest(entry)
		}
		events = append(events, event)
	}
	slices.Reverse(events)
	return events, end, log.Err()
}
