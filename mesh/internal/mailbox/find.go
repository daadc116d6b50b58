package mailbox

import (
	"cmp"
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
	// So many plain readings of a log take as long as listing its ids, and as parsing its replies.
	listingCost, parsingCost = 3, 16
)

// A Finder looks up messages in one log. However many it is asked for, and
// however badly the log is sorted, it reads the whole log only a few times.
// The zero value is ready to use.
type Finder struct {
	byID, byRequest logs.Table
}

// Find returns the copy of a message that the log holds.
func (f *Finder) Find(log *Log, id, kind string) (Record, bool) {
	if f.byID.Pays(log.Reader, listingCost) {
		return pick(log.At(f.byID.Starts(log.Reader, id, idAsKey)...), id, kind)
	}
	f.byID.Charge(min(bisectionBytes, log.Size()))
	if r, found := FindNear(log, id, kind); found {
		return r, true
	}
	f.byID.Charge(log.Size())
	return FindAnywhere(log, id, kind)
}

func idAsKey(line logs.Line) []string {
	if id, ok := idOf(line); ok {
		return []string{string(id)}
	}
	return nil
}

// findClosing returns the first record after a request's own that closes it.
func (f *Finder) findClosing(log *Log, request Request, closes func(Record) bool) (Record, bool) {
	closing := func(line logs.Line) (Record, bool) {
		r, ok := ParseRecord(line)
		return r, ok && closes(r)
	}
	if !f.byRequest.Pays(log.Reader, parsingCost) {
		r, found := FirstOf(Parsed(log.Forward(request.Start, log.Size(), logs.Containing(request.Thread)), closing))
		f.byRequest.Charge(cmp.Or(r.End, log.Size()) - request.Start)
		return r, found
	}
	starts := slices.Concat(f.byRequest.Starts(log.Reader, request.ID, mayClose), f.byRequest.Starts(log.Reader, request.Thread, mayClose))
	slices.Sort(starts)
	after, _ := slices.BinarySearch(starts, request.Start)
	return FirstOf(Parsed(log.At(starts[after:]...), closing))
}

// mayClose lists the request and the thread that a line could close.
func mayClose(line logs.Line) []string {
	if !replyLines(line.Text) {
		return nil
	}
	r, _ := ParseRecord(line)
	switch {
	case r.Notice == mail.NoticeWithdrawn:
		return []string{r.ReplyTo}
	case Finishes(r.Message):
		return []string{r.ReplyTo, r.Thread}
	}
	return nil
}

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
			from, to := placeOf(log, id)
			log.Forward(from, to, logs.Containing(id))(yield)
		}
	}
}

// placeOf returns the part of a log in which an id would lie if the log were sorted.
func placeOf(log *Log, id string) (from, to int64) {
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
	return max(0, low-nearby), high + nearby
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
