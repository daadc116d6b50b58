package view

import (
	"cmp"
	"container/heap"
	"strings"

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
}

func newLogIterator(set *mailbox.LogSet, name string, at cursor, wanted filter) *logIterator {
	offset, placed := at.offsets[logKey(name)]
	it := &logIterator{set: set, name: name, filter: wanted, moved: placed, size: set.Log(name).Size()}
	if placed {
		it.seek(offset, "")
	} else {
		it.seek(it.size, at.id)
	}
	return it
}

func (it *logIterator) advance() {
	it.moved = true
	it.seek(it.head.Start, "")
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
	lines := it.set.Log(it.name).Backward(0, end, it.filter.sieve)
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

// An iteratorHeap has the newest head on top and, among copies of one message, the first copy.
type iteratorHeap []*logIterator

func (h *iteratorHeap) advanceTop() {
	top := (*h)[0]
	top.advance()
	if top.done {
		heap.Pop(h)
	} else {
		heap.Fix(h, 0)
	}
}

// passCopiesOfTop moves the other logs past their copies of the next message. A newer
// message may lie behind one: a quick answer can be stored before the question's sent copy.
func (h *iteratorHeap) passCopiesOfTop() {
	for {
		top := heap.Pop(h).(*logIterator)
		isFirstCopy := top.head.Kind == mailbox.KindReceived && top.head.First == ""
		for isFirstCopy && len(*h) > 0 && (*h)[0].head.ID == top.head.ID {
			h.advanceTop()
		}
		heap.Push(h, top)
		if (*h)[0].head.ID == top.head.ID {
			return
		}
	}
}

func (h iteratorHeap) Len() int      { return len(h) }
func (h iteratorHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *iteratorHeap) Push(it any)  { *h = append(*h, it.(*logIterator)) }

func (h iteratorHeap) Less(i, j int) bool {
	a, b := &h[i].head, &h[j].head
	return cmp.Or(strings.Compare(b.ID, a.ID), strings.Compare(a.FirstCopyIn(), b.FirstCopyIn())) < 0
}

func (h *iteratorHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
