package view

import (
	"strings"
	"time"

	"earshot/logs"
	"earshot/mesh/internal/fault"
	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/mailbox"
	"earshot/mesh/internal/presence"
)

// feedBytes is how much of each log one call of [Monitor.Next] reads.
const feedBytes = 256 << 10

// A feed keeps a monitor's place in all the logs. It carries on if a log is rotated, edited or restored from a backup.
type feed struct {
	mail      *mailbox.Store
	positions map[string]*feedPosition
	// resumed holds the offsets of the cursor that the feed started from, for the logs that it has not opened yet.
	resumed offsets
	// startID is below the id of any message that is sent after the feed began.
	startID string
}

// A feedPosition is how far a feed has read one log.
type feedPosition struct {
	mailbox.Checkpoint
	logID string
	// newestID is the highest id that was read.
	newestID string
	// rewound is set from the time that the log changed under the feed until something
	// new shows. Meanwhile older ids are repeats: a backup is being copied in.
	rewound bool
}

// feedKey includes the log's id, so that an offset in a cursor is not applied to a later file of that name.
func feedKey(name, logID string) uint32 { return logKey(name + logID) }

// newFeed starts at a cursor or, for "", at the end of each log.
func (f Folder) newFeed(cursor string, names []string) (*feed, error) {
	started := &feed{mail: f.Mail, positions: map[string]*feedPosition{}, startID: new(ident.IDSource).Next(f.Now())}
	if cursor == "" {
		for _, name := range names {
			started.read(name, func(log *mailbox.Log, at *feedPosition) { at.Checkpoint = log.CheckpointAt(log.End()) })
		}
		return started, nil
	}
	packed, prefixed := strings.CutPrefix(cursor, "~")
	resumed, ok := parseOffsets(packed)
	if !prefixed || !ok {
		return nil, fault.Refuse("%s is not a place in the feed: start without one", fault.Quote(cursor))
	}
	started.resumed = resumed
	return started, nil
}

func (f *feed) cursor() string {
	if f.resumed != nil {
		return "~" + f.resumed.String()
	}
	all := offsets{}
	for name, at := range f.positions {
		all[feedKey(name, at.logID)] = at.Offset
	}
	return "~" + all.String()
}

// read visits a log, if it has content, with a position that is valid in it.
func (f *feed) read(name string, visit func(*mailbox.Log, *feedPosition)) {
	log, err := f.mail.Open(name)
	if err != nil {
		return // one unreadable log must not stop the view of the others, and History names it
	}
	defer log.Close()
	if log.Size() > 0 {
		visit(log, f.position(name, log))
	}
}

func (f *feed) position(name string, log *mailbox.Log) *feedPosition {
	at := f.positions[name]
	if at == nil {
		offset := f.resumed[feedKey(name, log.ID)]
		at = &feedPosition{logID: log.ID, Checkpoint: log.CheckpointAt(offset), newestID: f.startID}
		f.positions[name] = at
	}
	switch {
	case at.logID != log.ID:
		// The log was rotated, so all of this file is new.
		*at = feedPosition{logID: log.ID, newestID: at.newestID}
	case at.StandsIn(log):
	case f.mail.IsRedactedBefore(name, at.logID, at.Offset):
		at.Checkpoint = log.CheckpointAt(at.Offset)
	default:
		// The log was edited or restored, so go back to its messages that are newer than all that was read.
		at.Checkpoint = log.CheckpointAt(log.StartOfNewer(at.newestID))
		at.rewound = true
	}
	return at
}

func (l lookup) readEvents(name string, log *mailbox.Log, at *feedPosition) (events []Event) {
	end := at.Offset
	for line := range log.Forward(at.Offset, at.Offset+feedBytes, nil) {
		event, ok := l.meshEvent(name, line)
		if ok && l.isBeingSent(name, event.Entry) {
			break
		}
		end = line.End
		if ok && at.isNews(event) {
			events = append(events, event)
		}
	}
	if end != at.Offset {
		at.Checkpoint = log.CheckpointAt(end)
	}
	return events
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

// meshEvent interprets a line for a view of all the logs, in which only a message's first copy counts.
func (l lookup) meshEvent(name string, line logs.Line) (Event, bool) {
	r, isMessage := mailbox.ParseRecord(line)
	switch {
	case !isMessage || name == ident.Changes:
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
	if !presence.Within(time.Second, entry.Time, l.folder.Now()) {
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
