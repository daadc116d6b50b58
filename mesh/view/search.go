package view

import (
	"cmp"
	"slices"
	"strings"
	"time"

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
	words        []string // in lower case
	since        time.Time
	sieve        logs.Sieve
}

func (l lookup) newFilter(query Query) (filter, error) {
	words := slices.DeleteFunc(append([]string{query.Search}, query.Words...), func(word string) bool { return word == "" })
	if len(strings.Join(words, " ")) > maxSearch {
		return filter{}, fault.Refuse("the search is over the limit of %d bytes: search for a part of it", maxSearch)
	}
	for i, word := range words {
		words[i] = strings.ToLower(word)
	}
	f := filter{receivedOnly: query.ReceivedOnly, withAsks: query.WithAsks, words: words, since: query.Since, sieve: searchingAll(words)}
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
	case r.Time.Before(f.since):
		return false
	case f.thread != "" && r.ID != f.thread && r.Thread != f.thread:
		return false
	}
	return HasWords(r.Text, f.words)
}

// HasWords reports whether a text contains all the words, in any letter case.
func HasWords(text string, words []string) bool {
	if len(words) == 0 {
		return true
	}
	text = strings.ToLower(text)
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, strings.ToLower(word)) })
}

// searchingAll returns the sieve for lines that may hold all the words.
func searchingAll(words []string) logs.Sieve {
	var sieves []logs.Sieve
	for _, word := range words {
		if sieve := logs.Searching(word); sieve != nil {
			sieves = append(sieves, sieve)
		}
	}
	if sieves == nil {
		return nil
	}
	return func(lines []byte) bool {
		return !slices.ContainsFunc(sieves, func(sieve logs.Sieve) bool { return !sieve(lines) })
	}
}
