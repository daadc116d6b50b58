package mailbox

import "slices"

// An idSet is a sorted list of ids. Unlike a map, it can be loaded from a file
// with hardly any work for each id. It is never changed in place.
type idSet []string

func newIDSet(ids []string) idSet { return slices.Compact(slices.Sorted(slices.Values(ids))) }

func (s idSet) has(id string) bool {
	_, found := slices.BinarySearch(s, id)
	return found
}

func (s idSet) union(other idSet) idSet {
	if len(other) == 0 {
		return s
	}
	merged := make(idSet, 0, len(s)+len(other))
	for _, id := range other {
		at, found := slices.BinarySearch(s, id)
		merged = append(merged, s[:at]...)
		s = s[at:]
		if !found {
			merged = append(merged, id)
		}
	}
	return append(merged, s...)
}
