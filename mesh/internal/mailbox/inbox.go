package mailbox

import (
	"iter"
	"slices"

	"earshot/logs"
)

// An Inbox is one log and its read state, as they were when it was opened.
// It holds no lock, and is not safe for concurrent use. Close it when done.
type Inbox struct {
	Log *Log

	name   string
	index  index
	finder Finder
}

// Inbox opens the named log with its read state.
func (s *Store) Inbox(name string) (*Inbox, error) {
	log, ix, err := s.indexCache(name).open()
	if err != nil {
		return nil, err
	}
	return &Inbox{Log: log, name: name, index: ix}, nil
}

// Close releases the log.
func (in *Inbox) Close() { in.Log.Close() }

// End is the offset after the last line that the inbox knows of.
func (in *Inbox) End() int64 { return in.index.Seen }

// ReadTo is the offset before which all mail is read.
func (in *Inbox) ReadTo() int64 { return in.index.Frontier.Offset }

// Count counts the unread mail, up to MaxCount.
func (in *Inbox) Count() int { return len(in.index.Unread) }

// ReadEarly lists the latest messages beyond ReadTo that are read, at most MaxCount. Do not change the list.
func (in *Inbox) ReadEarly() []Envelope { return in.index.ReadEarly }

// Record reads the message that an envelope stands for. It fails if its line has changed.
func (in *Inbox) Record(e Envelope) (Record, bool) { return receivedAt(in.Log, e.Start, e.ID) }

// Received returns the received message with the given id.
func (in *Inbox) Received(id string) (Record, bool) { return in.finder.Find(in.Log, id, KindReceived) }

// IsUnread is false for mail that is read, and for an id that was never received.
func (in *Inbox) IsUnread(id string) bool { return in.index.isUnread(id, in.Received) }

// isUnread calls find only for a backlog that is too long to list.
func (ix *index) isUnread(id string, find func(id string) (Record, bool)) bool {
	if slices.ContainsFunc(ix.Unread, func(e Envelope) bool { return e.ID == id }) {
		return true
	}
	if ix.listsAll() || ix.readUnscanned.has(id) {
		return false
	}
	r, found := find(id)
	return found && r.Start >= ix.Scanned
}

// Unread yields all the unread mail, oldest first.
func (in *Inbox) Unread() iter.Seq[Envelope] {
	return func(yield func(Envelope) bool) {
		for _, e := range in.index.Unread {
			if !yield(e) {
				return
			}
		}
		for r := range Parsed(in.unlistedLines(0, ReceivedLines), ParseReceived) {
			if !in.index.readUnscanned.has(r.ID) && !yield(r.Envelope()) {
				return
			}
		}
	}
}

// unlistedLines yields the lines, from an offset on, that the index has not scanned.
func (in *Inbox) unlistedLines(from int64, sieve logs.Sieve) iter.Seq[logs.Line] {
	return in.Log.Forward(max(from, in.index.Scanned), in.index.Seen, sieve)
}

// OldestAndNewest returns the first MaxCount unread messages and, of a longer
// backlog, the last few too, so that it hides no arrival from a bell or a wait.
func (in *Inbox) OldestAndNewest() []Envelope {
	const few = 32
	unlisted := in.Log.Backward(in.index.Scanned, in.index.Seen, ReceivedLines)
	var newest []Envelope
	for r := range AtMost(few, Parsed(unlisted, ParseReceived)) {
		newest = append(newest, r.Envelope())
	}
	slices.Reverse(newest)
	newest = slices.DeleteFunc(newest, func(e Envelope) bool { return in.index.readUnscanned.has(e.ID) })
	return slices.Concat(in.index.Unread, newest)
}
