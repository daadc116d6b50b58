package mesh

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"strings"
	"unicode"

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
	f := filter{receivedOnly: query.ReceivedOnly, withAsks: query.WithAsks, search: search, sieve: searchSieve(search)}
	if strings.TrimSpace(query.Thread) != "" {
		_, member, err := l.locate(query.Thread)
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

// searchSieve finds candidates in raw JSON without parsing it. It looks for the
// longest stretch of the search that is stored as it is and whose letter case is one bit.
func searchSieve(search string) logs.Sieve {
	stretches := strings.FieldsFunc(search, func(r rune) bool {
		if r > unicode.MaxASCII {
			return !unicode.IsLetter(r) || unicode.SimpleFold(r) != r
		}
		return unicode.IsControl(r) || strings.ContainsRune(`"\/<>&`, r)
	})
	if len(stretches) == 0 {
		return nil
	}
	longest := slices.MaxFunc(stretches, func(a, b string) int { return len(a) - len(b) })
	// Other programs may store what is not ASCII as escapes.
	mayBeEscaped := strings.ContainsFunc(longest, func(r rune) bool { return r > unicode.MaxASCII })
	needle := blurCase(nil, []byte(longest))
	var blurred []byte
	return func(lines []byte) bool {
		blurred = blurCase(blurred, lines)
		return bytes.Contains(blurred, needle) || mayBeEscaped && bytes.Contains(lines, []byte(`\u`))
	}
}

// blurCase sets, in every byte, the bit that tells an ASCII letter's case.
func blurCase(reuse, text []byte) []byte {
	blurred := slices.Grow(reuse[:0], len(text))[:len(text)]
	rest := blurred
	for len(text) >= 8 && len(rest) >= 8 { // eight bytes at a time
		binary.LittleEndian.PutUint64(rest, binary.LittleEndian.Uint64(text)|0x2020202020202020)
		text = text[8:]
		rest = rest[8:]
	}
	for i, b := range text {
		rest[i] = b | 0x20
	}
	return blurred
}
