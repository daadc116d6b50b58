package view

import (
	"slices"
	"time"

	"earshot/logs"
	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/mailbox"
)

// A Span is a stretch of the history, as the fields of a [Query].
type Span struct {
	// Before is empty if it reaches the present.
	Before string
	// Since is a little before its start.
	Since time.Time
}

// SpanFrom returns the span of count messages and pings from an id on. History only reads backward, so this is how to find what came next.
func (f Folder) SpanFrom(id string, count int) (Span, error) {
	names, err := f.Mail.Names()
	if err != nil {
		return Span{}, err
	}
	l := f.newLookup()
	defer l.Close()
	var next []string
	for _, name := range append(names, ident.Changes) {
		next = append(next, idsFrom(l.Log(name), id, count+1)...)
		slices.Sort(next)
		next = slices.Compact(next)
		next = next[:min(len(next), count+1)]
	}
	var span Span
	if ident.IsULID(id) {
		span.Since = ident.TimeOf(id).Add(-time.Minute)
	}
	if len(next) > count {
		span.Before = next[count]
	}
	return span, nil
}

// idsFrom returns at least count of a log's first ids from one on, if it has so many.
func idsFrom(log *mailbox.Log, from string, count int) (ids []string) {
	// Senders race and clocks jump, so one older id is not yet the end.
	const enoughOlder = 64
	older := 0
	for line := range log.Backward(0, log.Size(), nil) {
		id := idOfLine(line)
		switch {
		case id >= from:
			older = 0
			ids = append(ids, id)
		case id != "":
			older++
		}
		if older == enoughOlder {
			break
		}
		if len(ids) > 4*count {
			ids = slices.Delete(ids, 0, 2*count)
		}
	}
	return slices.DeleteFunc(ids, func(id string) bool { return !ident.IsULID(id) })
}

// idOfLine returns the id of a message or a ping, and "" for any other line.
func idOfLine(line logs.Line) string {
	if id, ok := mailbox.QuickID(line); ok {
		return string(id)
	}
	if !mailbox.SaidLines(line.Text) {
		return ""
	}
	if r, ok := mailbox.ParseRecord(line); ok {
		return r.ID
	}
	ping, _ := mailbox.ParsePing(line)
	return ping.ID
}
