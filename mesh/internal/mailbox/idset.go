package mailbox

import (
	"slices"
	"strings"
)

// An idSet is ids in order, each followed by a newline. Unlike a map, it is
// searched as it comes from its file, so loading it takes no work for each id.
type idSet string

func sorted(ids []string) []string { return slices.Compact(slices.Sorted(slices.Values(ids))) }

// search returns the offset at which id stands, or would stand.
func (s idSet) search(id string) (offset int, found bool) {
	low, high := 0, len(s)
	for low < high {
		start := strings.LastIndexByte(string(s[:(low+high)/2]), '\n') + 1
		listed, _, _ := strings.Cut(string(s[start:]), "\n")
		switch {
		case listed == id:
			return start, true
		case listed < id:
			low = start + len(listed) + 1
		default:
			high = start
		}
	}
	return low, false
}

func (s idSet) has(id string) bool {
	_, found := s.search(id)
	return found
}

// with returns a set that also has the given ids, which must be valid.
func (s idSet) with(ids []string) idSet {
	if len(ids) == 0 {
		return s
	}
	var merged strings.Builder
	merged.Grow(len(s) + len(ids)*(len(ids[0])+1))
	for _, id := range sorted(ids) {
		offset, found := s.search(id)
		merged.WriteString(string(s[:offset]))
		s = s[offset:]
		if !found {
			merged.WriteString(id + "\n")
		}
	}
	merged.WriteString(string(s))
	return idSet(merged.String())
}

func setOf(ids []string) map[string]bool {
	set := make(map[string]bool, len(ids))
	for _, id := range ids {
		set[id] = true
	}
	return set
}
