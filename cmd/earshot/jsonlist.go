package main

import (
	"bytes"
	"slices"

	"earshot/logs"
)

// A jsonList makes, piece by piece, a JSON object whose first field is a list that is too long to hold in memory.
type jsonList struct {
	key     string
	started bool
}

// add returns the text that puts an item on the list.
func (l *jsonList) add(item any) []byte {
	return append(l.openingOr(","), bytes.TrimSpace(logs.Encode(item))...)
}

// end returns the text that closes the list and the object, with the fields of rest between the two.
func (l *jsonList) end(rest any) []byte {
	before := l.openingOr("")
	fields := bytes.TrimPrefix(logs.Encode(rest), []byte("{"))
	if fields[0] == '}' {
		return slices.Concat(before, []byte("]"), fields)
	}
	return slices.Concat(before, []byte("],"), fields)
}

// openingOr returns the text that opens the object and the list or, once that has been given, the separator.
func (l *jsonList) openingOr(separator string) []byte {
	if l.started {
		return []byte(separator)
	}
	l.started = true
	return []byte(`{"` + l.key + `":[`)
}
