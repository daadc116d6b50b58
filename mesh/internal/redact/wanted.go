package redact

import (
	"bytes"
	"slices"

	"earshot/logs"
)

// A torn line counts as a copy if it agrees with a text for as long as it lasts, between these two lengths.
const (
	shortestTorn  = 4
	comparedBytes = 1024
)

// Wanted says which copies to find.
type Wanted struct {
	IDs []string
	// Starts has a [Copy.Start] for some ids. A damaged line that starts so counts as that
	// message's whatever its own id, since a send that failed and was repeated leaves one.
	Starts map[string][]byte

	// Text, in lower case, asks instead for all that hold it, among the lines that Sieve passes.
	Text  string
	Sieve logs.Sieve
}

func (w Wanted) hasID(id string) bool { return w.Text != "" || slices.Contains(w.IDs, id) }

func (w Wanted) hasText(c Copy) bool {
	if w.Text == "" {
		return true
	}
	quoted := logs.Encode(w.Text)
	stored := quoted[len(`"`) : len(quoted)-len("\"\n")]
	return slices.ContainsFunc(c.spans, func(s span) bool { return bytes.Contains(bytes.ToLower(s.content), stored) })
}

// idStartingLike returns the id of the message that the rest of a damaged line repeats, or "".
func (w Wanted) idStartingLike(rest []byte) string {
	for id, start := range w.Starts {
		if bytes.HasPrefix(rest, start) || len(rest) >= shortestTorn && bytes.HasPrefix(start, rest) {
			return id
		}
	}
	return ""
}

func (w Wanted) sieve() logs.Sieve {
	if w.Text != "" {
		return w.Sieve
	}
	var needles [][]byte
	for _, id := range w.IDs {
		needles = append(needles, []byte(id))
	}
	for _, start := range w.Starts {
		needles = append(needles, append([]byte(`"`), start[:min(len(start), shortestTorn)]...))
	}
	return func(lines []byte) bool {
		return slices.ContainsFunc(needles, func(needle []byte) bool { return bytes.Contains(lines, needle) })
	}
}
