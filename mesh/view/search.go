package view

import (
	"cmp"
	"strings"

	"earshot/logs"
	"earshot/mesh/internal/fault"
	"earshot/mesh/internal/mailbox"
)

const maxSearch = 1024

// A filter is the part of a query that each message is held against.
type filter struct {
	receivedOnly bool
	withAsks     bool
	thread       string
	search       string // in lower case
	sieve        logs.Sieve
}

func (l lookup) newFilter(query Query) (filter, error) {
	if len(query.Search) > maxSearch {
		return filter{}, fault.Refuse("the search is over the limit of %d bytes: search for a part of it", maxSearch)
	}
	search := strings.ToLower(query.Search)
	f := filter{receivedOnly: query.ReceivedOnly, withAsks: query.WithAsks, search: search, sieve: logs.Searching(search)}
	if strings.TrimSpace(query.Thread) != "" {
		_, member, err := l.Locate(query.Thread)
		if err != nil {
			return filter{}, err
		}
		f.thread = cmp.Or(member.Thread, member.ID)
		f.sieve = logs.Containing(f.thread)
	}
	return f, nil
}

func (f filter) matches(r mailbox.Record) bool {
	switch {
	case f.receivedOnly && r.Kind != mailbox.KindReceived:
		return false
	case !f.withAsks && r.Kind == mailbox.KindAsk:
		return false
	case f.thread != "" && r.ID != f.thread && r.Thread != f.thread:
		return false
	}
	return f.search == "" || strings.Contains(strings.ToLower(r.Text), f.search)
}
