package mesh

import (
	"strings"
	"time"

	"earshot/logs"
	"earshot/mesh/internal/fault"
	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/mailbox"
	"earshot/mesh/internal/presence"
)

// feedBytes is how much of each log one call of [Feed.Next] reads.
const feedBytes = 256 << 10

// A Feed reads what is appended to all the logs. It carries on if a log is
// rotated, edited or restored from a backup. It is not safe for concurrent use.
type Feed struct {
	mesh      *Mesh
	positions map[string]*feedPosition
	// resumed holds the offsets of the cursor that the feed started from, for the logs that it has not opened yet.
	resumed offsets
	// startID is below the id of any message that is sent after the feed began.
	startID string
}

// A feedPosition is how far a feed has read one log.
type feedPosition struct {
	logID    string
	offset   int64
	checksum uint32
	// newestID is the highest id that was read.
	newestID string
	// rewound is set from the time that the log changed under the feed until something
	// new shows. Meanwhile older ids are repeats: a backup is being copied in.
	rewound bool
}

// feedKey includes the log's id, so that an offset in a cursor is not applied to a later file of that name.
func feedKey(name, logID string) uint32 { return logKey(name + logID) }

// Feed starts where an earlier feed's [Feed.Cursor] stood or, for "", now. Start
// it before asking for the history and drop repeated ids, and nothing is missed.
func (m *Mesh) Feed(cursor string) (*Feed, error) {
	startID, _ := m.stamp()
	feed := &Feed{mesh: m, positions: map[string]*feedPosition{}, startID: startID}
	if cursor == "" {
		return feed, feed.skipToEnd()
	}
	packed, prefixed := strings.CutPrefix(cursor, "~")
	resumed, ok := parseOffsets(packed)
	if !prefixed || !ok {
		return nil, fault.Refuse("%s is not a place in the feed: start without one", fault.Quote(cursor))
	}
	feed.resumed = resumed
	return feed, nil
}

func (f *Feed) skipToEnd() error {
	return f.eachLog(func(_ string, log *mailbox.Log, at *feedPosition) {
		at.offset = log.End()
		at.checksum = log.Checksum(at.offset)
	})
}

// Cursor says where the feed stands.
func (f *Feed) Cursor() string {
	if f.resumed != nil {
		return "~" + f.resumed.String()
	}
	all := offsets{}
	for name, at := range f.positions {
		all[feedKey(name, at.logID)] = at.offset
	}
	return "~" + all.String()
}

// Next returns what was appended since the last call: each message once, but for
// one whose copies came from another machine out of turn, or whose log was just rotated. It does not wait, and
// takes a large backlog in several calls.
func (f *Feed) Next() ([]Event, error) {
	l := f.mesh.newLookup()
	defer l.Close()
	var events []Event
	err := f.eachLog(func(name string, log *mailbox.Log, at *feedPosition) {
		events = mergeByID(events, l.readEvents(name, log, at))
	})
	return events, err
}

// eachLog visits the logs that have content, each with a position that is valid in it.
func (f *Feed) eachLog(visit func(name string, log *mailbox.Log, at *feedPosition)) error {
	names, err := f.mesh.mail.Names()
	if err != nil {
		return err
	}
	for _, name := range append(names, Changes) {
		log, err := f.mesh.mail.Open(name)
		if err != nil {
			continue // one unreadable log must not stop the view of the others, and History names it
		}
		if log.Size() > 0 {
			visit(name, log, f.position(name, log))
		}
		log.Close()
	}
	f.resumed = nil
	return nil
}

func (f *Feed) position(name string, log *mailbox.Log) *feedPosition {
	at := f.positions[name]
	if at == nil {
		offset := f.resumed[feedKey(name, log.ID)]
		at = &feedPosition{logID: log.ID, offset: offset, checksum: log.Checksum(offset), newestID: f.startID}
		f.positions[name] = at
	}
	switch {
	case at.logID != log.ID:
		// The log was rotated, so all of this file is new.
		*at = feedPosition{logID: log.ID, newestID: at.newestID}
	case at.offset <= log.Size() && at.checksum == log.Checksum(at.offset):
	case f.mesh.mail.IsRedactedBefore(name, at.logID, at.offset):
		at.checksum = log.Checksum(at.offset)
	default:
		at.rewind(log)
	}
	return at
}

func (l lookup) readEvents(name string, log *mailbox.Log, at *feedPosition) (events []Event) {
	before := at.offset
	for line := range log.Forward(at.offset, at.offset+feedBytes, nil) {
		event, ok := l.meshEvent(name, line)
		if ok && l.isBeingSent(name, event.Entry) {
			break
		}
		at.offset = line.End
		if ok && at.isNews(event) {
			events = append(events, event)
		}
	}
	if at.offset != before {
		at.checksum = log.Checksum(at.offset)
	}
	return events
}

// rewind goes back to the first of the log's last messages that are newer than all that was read.
func (at *feedPosition) rewind(log *mailbox.Log) {
	at.offset = startOfNewer(log, at.newestID)
	at.checksum = log.Checksum(at.offset)
	at.rewound = true
}

func (at *feedPosition) isNews(event Event) bool {
	id := event.id()
	if id > at.newestID && ident.IsULID(id) {
		at.newestID = id
		at.rewound = false
		return true
	}
	return !at.rewound || id == "" || !ident.IsULID(id)
}

// startOfNewer returns the offset after the log's last message or ping whose id is not above the given one.
func startOfNewer(log *mailbox.Log, id string) int64 {
	for line := range log.Backward(0, log.Size(), nil) {
		if r, ok := mailbox.ParseRecord(line); ok && r.ID <= id {
			return line.End
		}
		if r, ok := mailbox.ParsePing(line); ok && r.ID <= id {
			return line.End
		}
	}
	return 0
}

// meshEvent interprets a line for a view of all the logs, in which only a message's first copy counts.
func (l lookup) meshEvent(name string, line logs.Line) (Event, bool) {
	r, isMessage := mailbox.ParseRecord(line)
	switch {
	case !isMessage || name == Changes:
		return otherEvent(name, line)
	// The sent copy stands in if the first copy's log has been rotated away.
	case r.Kind == mailbox.KindSent && (ident.IsRemote(r.From) || len(r.Recipients) == 0 || l.isShownElsewhere(name, r)):
		return Event{}, false
	// Copies from another machine travel apart, so the first may come later, or never.
	case r.First != "" && (!ident.IsRemote(r.From) || l.isShownElsewhere(name, r)):
		return Event{}, false
	}
	return Event{Entry: new(l.entry(name, r))}, true
}

// isBeingSent tells a message whose other recipients are not known yet: its sent
// copy, which is written last, lists them. A sender that died gets a second.
func (l lookup) isBeingSent(name string, entry *Entry) bool {
	if entry == nil || entry.Ask != "" || len(entry.Recipients) > 1 || ident.IsRemote(entry.From) || addressedOnlyTo(name, entry.To) {
		return false
	}
	if !presence.Within(time.Second, entry.Time, l.mesh.now()) {
		return false
	}
	_, sent := l.sentCopy(entry.Message)
	return !sent
}

// mergeByID interleaves two lists, each keeping its own order.
func mergeByID(a, b []Event) []Event {
	if len(b) == 0 {
		return a
	}
	merged := make([]Event, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		if b[0].id() < a[0].id() {
			a, b = b, a
		}
		merged = append(merged, a[0])
		a = a[1:]
	}
	merged = append(merged, a...)
	return append(merged, b...)
}
