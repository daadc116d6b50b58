package tools

import (
	"bytes"
	"fmt"
	"slices"
	"sort"
	"strings"

	"earshot/cmd/internal/report"
	"earshot/logs"
)

const (
	// maxResult keeps a result's text under the smallest size at which a CLI cuts it.
	maxResult = 11_000
	// resultReserve is for the counts and keys that go around a result's lists.
	resultReserve = 150
	// listRoom is what a tool's own lists may take, so that the counts of riding mail still fit.
	listRoom = maxResult - 2*resultReserve
)

func encode(v any) []byte { return bytes.TrimSuffix(logs.Encode(v), []byte("\n")) }

// joinObjects returns one JSON object with the fields of two.
func joinObjects(a, b []byte) []byte {
	switch {
	case len(b) == len("{}"):
		return a
	case len(a) == len("{}"):
		return b
	}
	return slices.Concat(a[:len(a)-1], []byte(","), b[1:])
}

// A budget is the room for a list of messages in a result.
type budget struct {
	room int
	used int
	// mostRoom says that no other call would have more room.
	mostRoom bool
}

// admit takes room for an item with the given text, and reports whether there was any.
// A first item that is too long is admitted, to be cut, unless a later call would do better by it.
func (b *budget) admit(text string, item any) bool {
	size := len(text)
	if size <= maxResult { // a longer one is not worth encoding
		size = len(encode(item)) + len(",")
	}
	fits := b.used+size <= b.room
	if !fits && (b.used > 0 || !b.worthCutting(size)) {
		return false
	}
	b.used += size
	return true
}

func (b *budget) worthCutting(size int) bool {
	nearlyAllRoom := b.room >= maxResult-1000
	neverWhole := size > maxResult && b.room >= maxResult*2/3
	return b.mostRoom || nearlyAllRoom || neverWhole
}

// An excerpt is a message's text inside an item of a result.
type excerpt struct {
	// item returns what gets encoded, with the present text and cut.
	item func() any
	text *string
	cut  *report.Cut
	// id names the message, and offset is where text begins in the whole.
	id     string
	offset int
}

// cutToFit shortens an excerpt until its item fits, and says in it how to get the rest.
func (s Set) cutToFit(e excerpt, room int) {
	whole := *e.text
	if len(whole) <= room && len(encode(e.item())) <= room {
		return
	}
	keep := func(length int) {
		*e.text = prefix(whole, length)
		next := e.offset + len(*e.text)
		call := fmt.Sprintf("call %s with id %s and offset %d", s.historyTool, e.id, next)
		*e.cut = report.Cut{Truncated: true, NextOffset: next, ForTheRest: call}
	}
	tooLong := sort.Search(min(len(whole), room), func(length int) bool {
		keep(length)
		return len(encode(e.item())) > room
	})
	keep(max(0, tooLong-1))
}

// prefix returns at most length bytes of text, without splitting a character.
func prefix(text string, length int) string {
	return strings.ToValidUTF8(text[:min(len(text), length)], "")
}

// fitting returns the first items that fit, and how many are left out.
func fitting[T any](items []T, room int) (kept []T, omitted int) {
	for i, item := range items {
		room -= len(encode(item)) + len(",")
		if room < 0 {
			return items[:i], len(items) - i
		}
	}
	return items, 0
}
