package mailbox

import (
	"cmp"
	"hash/maphash"
	"iter"
	"slices"
	"time"

	"earshot/logs"
	"earshot/mesh/internal/ident"
	"earshot/mesh/mail"
)

const (
	// nearby is how far from its place in id order a message is looked for first.
	nearby = 16 << 10
	// bisectionBytes is about how much FindNear reads.
	bisectionBytes = 6 * nearby
	// tableCost is how many plain readings of a log take as long as listing its ids.
	tableCost = 3
)

// A Finder looks up messages in one log by id. However many it is asked for, and
// however badly the log is sorted, it reads the whole log only a few times.
// The zero value is ready to use.
type Finder struct {
	// spent is how many bytes the lookups have read so far.
	spent int64
	// table lists the messages in the log's first tableEnd bytes, sorted by hash.
	table    []tableEntry
	tableEnd int64
}

type tableEntry struct {
	idHash uint64
	start  int64
}

var hashSeed = maphash.MakeSeed()

// Find returns the copy of a message that the log holds.
func (f *Finder) Find(log *Log, id, kind string) (Record, bool) {
	if f.spent > tableCost*log.Size() {
		return f.findInTable(log, id, kind)
	}
	f.spent += min(bisectionBytes, log.Size())
	if r, found := FindNear(log, id, kind); found {
		return r, true
	}
	f.spent += log.Size()
	return FindAnywhere(log, id, kind)
}

func (f *Finder) findInTable(log *Log, id, kind string) (Record, bool) {
	f.extendTable(log)
	wanted := tableEntry{idHash: maphash.String(hashSeed, id)}
	at, _ := slices.BinarySearchFunc(f.table, wanted, byHash)
	for _, entry := range f.table[at:] {
		if entry.idHash != wanted.idHash {
			break
		}
		if r, found := pick(log.Forward(entry.start, entry.start+1, nil), id, kind); found {
			return r, true
		}
	}
	return Record{}, false
}

func (f *Finder) extendTable(log *Log) {
	known := len(f.table)
	for line := range log.Forward(f.tableEnd, log.Size(), nil) {
		f.tableEnd = line.End
		if id, ok := idOf(line); ok {
			f.table = append(f.table, tableEntry{idHash: maphash.Bytes(hashSeed, id), start: line.Start})
		}
	}
	if len(f.table) > known {
		slices.SortFunc(f.table, byHash)
	}
}

func byHash(a, b tableEntry) int { return cmp.Compare(a.idHash, b.idHash) }

// idOf returns the id of the message on a line, and parses the line only if it must.
func idOf(line logs.Line) ([]byte, bool) {
	if id, ok := QuickID(line); ok {
		return id, true
	}
	if !messageLines(line.Text) {
		return nil, false
	}
	r, ok := ParseRecord(line)
	return []byte(r.ID), ok
}

// FindNear bisects the log as if it were sorted by id. It nearly is, but clocks
// jump and senders race, so a miss proves nothing.
func FindNear(log *Log, id, kind string) (Record, bool) { return pick(linesNear(log, id), id, kind) }

// linesNear yields the lines that name an id, at the log's end and around that id's place.
func linesNear(log *Log, id string) iter.Seq[logs.Line] {
	return func(yield func(logs.Line) bool) {
		// Most lookups are for a new message.
		tail := max(0, log.Size()-nearby)
		for line := range log.Backward(tail, log.Size(), logs.Containing(id)) {
			if !yield(line) {
				return
			}
		}
		if tail > 0 {
			bisect(log, id)(yield)
		}
	}
}

func bisect(log *Log, id string) iter.Seq[logs.Line] {
	low, high := int64(0), log.Size()
	for high-low > nearby {
		middle := (low + high) / 2
		probe, ok := FirstOf(Parsed(log.Forward(middle, high, messageLines), ParseRecord))
		if ok && probe.ID <= id {
			low = probe.Start
		} else {
			high = middle
		}
	}
	return log.Forward(max(0, low-nearby), high+nearby, logs.Containing(id))
}

// SaidBefore returns when the sender of the message at an offset last wrote the same words, if that was lately.
func (log *Log) SaidBefore(message mail.Message, start int64) time.Time {
	if LooksRedacted(message.Text) {
		return time.Time{}
	}
	// Only lines that hold the start of the text, as JSON spells it, are parsed.
	quoted := logs.Encode(ident.Clip(message.Text, 256))
	sameStart := logs.Containing(string(quoted[len(`"`) : len(quoted)-len("\"\n")]))
	// A minute's mail is taken to fit into this much of the log.
	lookBack := 32<<10 + 2*int64(len(message.Text))
	for r := range Parsed(log.Backward(max(0, start-lookBack), start, sameStart), ParseReceived) {
		if r.From == message.From && r.Text == message.Text && !r.Quiet {
			return r.Time
		}
	}
	return time.Time{}
}

// FindAnywhere is for after [FindNear] has missed. It reads all of the log that FindNear may not have.
func FindAnywhere(log *Log, id, kind string) (Record, bool) {
	if log.Size() <= nearby {
		return Record{}, false
	}
	return findBefore(log, log.Size(), id, kind)
}

// FindRecent is [FindNear] for a message that is new, and may not be stored yet.
// It also looks back past a few of the longest messages, but never reads a long log whole.
func FindRecent(log *Log, id, kind string) (Record, bool) {
	if r, found := FindNear(log, id, kind); found || log.Size() <= nearby {
		return r, found
	}
	return pick(log.Backward(max(0, log.Size()-2*MaxText), log.Size(), logs.Containing(id)), id, kind)
}

func findBefore(log *Log, end int64, id, kind string) (Record, bool) {
	return pick(log.Backward(0, end, logs.Containing(id)), id, kind)
}

func pick(lines iter.Seq[logs.Line], id, kind string) (Record, bool) {
	for r := range Parsed(lines, ParseRecord) {
		if r.ID == id && (kind == AnyKind || r.Kind == kind) {
			return r, true
		}
	}
	return Record{}, false
}

// StartOfNewer returns the offset after the log's last message or ping whose id is not above the given one.
func (log *Log) StartOfNewer(id string) int64 {
	for line := range log.Backward(0, log.Size(), nil) {
		if r, ok := ParseRecord(line); ok && r.ID <= id {
			return line.End
		}
		if r, ok := ParsePing(line); ok && r.ID <= id {
			return line.End
		}
	}
	return 0
}
