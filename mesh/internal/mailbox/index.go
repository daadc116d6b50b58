package mailbox

import (
	"slices"

	"earshot/logs"
)

// MaxCount is where counts of unread mail stop, and how many messages an index lists.
const MaxCount = 1000

// An Envelope is what the index keeps of a received message.
type Envelope struct {
	ID    string `json:"id"`
	Start int64  `json:"start"`
	From  string `json:"from,omitempty"`
	Quiet bool   `json:"quiet,omitempty"`
}

// Envelope returns the record without its text.
func (r Record) Envelope() Envelope {
	return Envelope{ID: r.ID, Start: r.Start, From: r.From, Quiet: r.Quiet}
}

// An index says what is unread in a log and which requests are open, so that each call reads only what was
// appended since the last. It holds nothing that the log does not.
//
//	0 ── all read ── Frontier ── listed in Unread ── Scanned ── not listed yet ── Seen
//
// Its slices are only appended to or replaced, so a copy of the struct stays valid.
type index struct {
	// Seen is how much of the log the index describes, and Checksum shows that the log is still the same.
	Seen     int64  `json:"seen"`
	Checksum uint32 `json:"checksum"`

	Frontier frontier `json:"frontier"`
	// Unread lists the unread mail before Scanned, which stops short of Seen once it has MaxCount.
	Unread  []Envelope `json:"unread,omitempty"`
	Scanned int64      `json:"scanned"`
	// readUnscanned holds the ids beyond Scanned that are read, for when the scan gets there.
	readUnscanned idSet

	// ReadEarly lists the latest MaxCount messages that were read before an older one.
	// The ones that it had to drop lie before DroppedTo.
	ReadEarly []Envelope `json:"read_early,omitempty"`
	DroppedTo int64      `json:"dropped_to,omitempty"`

	// Damaged has the offsets of the damaged lines before Scanned that the agent
	// was not told of. It was told of those before DamageReadTo.
	Damaged      []int64 `json:"damaged,omitempty"`
	DamageReadTo int64   `json:"damage_read_to,omitempty"`

	ledger
}

func (ix *index) describes(log *Log) bool {
	return ix.Seen <= log.Size() && ix.Checksum == log.Checksum(ix.Seen)
}

// listsAll reports whether Unread has all the unread mail.
func (ix *index) listsAll() bool { return ix.Scanned >= ix.Seen }

// catchUp takes in what was appended to the log between Seen and end, whose checksum is given.
func (ix *index) catchUp(log *Log, end int64, checksum uint32) {
	if ix.Seen == end {
		return
	}
	news := ix.readMarks(log, end)
	if news.frontier.Offset < ix.Frontier.Offset {
		// A writer that was suspended has added an outdated mark. Start again, to agree with a new process.
		*ix = index{}
		news = ix.readMarks(log, end)
	}
	ix.readRequests(log, ix.Seen, end)
	ix.Seen = end
	ix.Checksum = checksum
	ix.apply(news)
	ix.scan(log)
}

// markNews is what the marks in a part of a log say, taken together.
type markNews struct {
	any      bool
	frontier frontier
	also     []string
	// throughs has the id and offset of each mark's Through.
	throughs     map[Envelope]bool
	damageReadTo int64
}

// readMarks reads backward from end. It can stop at the frontier, since a mark lies after the mail that it names.
func (ix *index) readMarks(log *Log, end int64) markNews {
	news := markNews{frontier: ix.Frontier, damageReadTo: ix.DamageReadTo, throughs: map[Envelope]bool{}}
	var finder Finder
	placed := false
	superseded := false // by the mark after this one, which had the whole state
	for line := range log.Backward(ix.Seen, end, markLines) {
		if placed && line.Start < news.frontier.Offset {
			break
		}
		if superseded && ix.Seen == 0 && looksComplete(line) {
			continue // older versions left megabytes of these
		}
		if damage, ok := parseDamageMark(line); ok {
			news.any = true
			news.damageReadTo = max(news.damageReadTo, damage.End)
			continue
		}
		m, ok := parseMark(line)
		if !ok {
			continue
		}
		news.any = true
		if !placed {
			news.frontier, placed = ix.place(m, log, &finder)
		}
		news.also = append(news.also, m.Also...)
		news.throughs[Envelope{ID: m.Through, Start: m.Offset}] = true
		intact := true
		if !superseded {
			var covered []string
			covered, intact = m.readUntil(log, news.frontier.Offset, &finder)
			news.also = append(news.also, covered...)
		}
		superseded = placed && intact && !m.More
	}
	return news
}

// place returns a mark's frontier, or the index's own and false if the mark cannot be placed.
func (ix *index) place(m mark, log *Log, finder *Finder) (frontier, bool) {
	if known := ix.Frontier.Through; m.Through == known.ID && m.Offset == known.Start {
		return ix.Frontier, true
	}
	placed, ok := m.frontier(log, finder)
	if !ok {
		return ix.Frontier, false
	}
	return placed, true
}

// apply takes the mail that was read off the lists.
func (ix *index) apply(news markNews) {
	if !news.any {
		return
	}
	readTo := news.frontier.Offset
	ix.Frontier = news.frontier
	ix.Scanned = max(ix.Scanned, readTo)
	ix.DamageReadTo = news.damageReadTo
	ix.Damaged = without(ix.Damaged, func(start int64) bool { return start < max(readTo, ix.DamageReadTo) })
	ix.ReadEarly = without(ix.ReadEarly, func(e Envelope) bool { return e.Start < readTo })

	also := setOf(news.also)
	listed := ix.Unread
	ix.Unread = make([]Envelope, 0, len(listed))
	for _, e := range listed {
		switch {
		case e.Start < readTo:
		// An earlier mark's Through counts too: if that line was lost since, the frontier may stop before it.
		case also[e.ID] || news.throughs[Envelope{ID: e.ID, Start: e.Start}]:
			ix.noteReadEarly(e)
		default:
			ix.Unread = append(ix.Unread, e)
		}
	}
	ix.readUnscanned = ix.readUnscanned.with(news.also)
}

// scan lists more of the log's unread mail, until it has MaxCount or the log ends.
func (ix *index) scan(log *Log) {
	if len(ix.Unread) >= MaxCount {
		return
	}
	for line := range log.Forward(ix.Scanned, ix.Seen, nil) {
		ix.Scanned = line.End
		r, content := classify(line)
		switch {
		case content == damagedLine:
			ix.noteDamage(line)
		case content == otherLine:
		case ix.readUnscanned.has(r.ID):
			ix.noteReadEarly(r.Envelope())
		default:
			ix.Unread = append(ix.Unread, r.Envelope())
		}
		if len(ix.Unread) == MaxCount {
			return
		}
	}
	ix.Scanned = ix.Seen
	ix.readUnscanned = ""
}

func (ix *index) noteReadEarly(e Envelope) {
	if len(ix.ReadEarly) == MaxCount {
		ix.DroppedTo = max(ix.DroppedTo, ix.ReadEarly[0].Start+1)
		ix.ReadEarly = ix.ReadEarly[1:]
	}
	ix.ReadEarly = append(ix.ReadEarly, e)
}

func (ix *index) noteDamage(line logs.Line) {
	if line.Start >= ix.DamageReadTo && len(ix.Damaged) < MaxCount {
		ix.Damaged = append(ix.Damaged, line.Start)
	}
}

// without returns a copy of items, less those that drop accepts.
func without[T any](items []T, drop func(T) bool) []T {
	if !slices.ContainsFunc(items, drop) {
		return items
	}
	return slices.DeleteFunc(slices.Clone(items), drop)
}
