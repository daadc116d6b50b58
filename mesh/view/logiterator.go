package view

import (
	"cmp"
	"slices"

	"earshot/logs"
	"earshot/mesh/internal/mailbox"
)

// A logIterator reads one log backward, for history. It keeps no file open and no
// long text, since there may be thousands and the same long message may head them all.
type logIterator struct {
	set    *mailbox.LogSet
	name   string
	filter filter

	// head is the next message, unless the iterator is done.
	head mailbox.Record
	done bool
	// moved is set once this page or an earlier one has passed one of its messages.
	moved bool
	// size is the log's length when the iterator began.
	size int64
	// floor is the offset before which nothing is wanted.
	floor int64
}

func newLogIterator(set *mailbox.LogSet, name string, at cursor, wanted filter) *logIterator {
	offset, placed := at.offsets[logKey(name)]
	it := &logIterator{set: set, name: name, filter: wanted, moved: placed, size: set.Log(name).Size()}
	if !wanted.since.IsZero() {
		it.floor = set.Log(name).StartOfPeriod(wanted.since)
	}
	switch {
	case placed:
		it.seek(offset, "")
	case at.isJump && at.id != "":
		_, end := set.Log(name).Around(at.id)
		it.seek(min(end, it.size), at.id)
	default:
		it.seek(it.size, at.id)
	}
	return it
}

// seek moves to the last wanted message before end, and below an id if one is given.
func (it *logIterator) seek(end int64, below string) {
	const longText = 16 << 10
	parseWanted := func(line logs.Line) (mailbox.Record, bool) {
		if id, ok := mailbox.QuickID(line); ok && below != "" && string(id) >= below {
			return mailbox.Record{}, false
		}
		r, ok := mailbox.ParseRecord(line)
		return r, ok && (below == "" || r.ID < below) && it.filter.matches(r)
	}
	lines := it.set.Log(it.name).Backward(min(it.floor, end), end, it.filter.sieve)
	head, found := mailbox.FirstOf(mailbox.Parsed(lines, parseWanted))
	if len(head.Text) > longText {
		head.Text = ""
	}
	it.head = head
	it.done = !found
}

// wholeHead reads the head again if its text was dropped.
func (it *logIterator) wholeHead() mailbox.Record {
	if it.head.Text != "" {
		return it.head
	}
	line := it.set.Log(it.name).At(it.head.Start)
	r, _ := mailbox.FirstOf(mailbox.Parsed(line, mailbox.ParseRecord))
	return r
}

// A queue is sorted with the newest head last and, among copies of one message, the first copy.
type queue []*logIterator

func byHead(a, b *logIterator) int {
	return cmp.Or(cmp.Compare(a.head.ID, b.head.ID), cmp.Compare(b.head.FirstCopyIn(), a.head.FirstCopyIn()))
}

func (q queue) top() *logIterator { return q[len(q)-1] }

// advance moves an iterator on, and to its new place.
func (q *queue) advance(i int) {
	it := (*q)[i]
	*q = slices.Delete(*q, i, i+1)
	it.moved = true
	it.seek(it.head.Start, "")
	if !it.done {
		place, _ := slices.BinarySearchFunc(*q, it, byHead)
		*q = slices.Insert(*q, place, it)
	}
}

// passCopiesOfTop moves the other logs past their copies of the next message. A newer
// message may lie behind one: a quick answer can be stored before the question's sent copy.
func (q *queue) passCopiesOfTop() {
	for len(*q) > 1 {
		top, second := q.top().head, len(*q)-2
		if top.Kind != mailbox.KindReceived || top.First != "" || (*q)[second].head.ID != top.ID {
			return
		}
		q.advance(second)
	}
}
