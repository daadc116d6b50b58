package codex

import (
	"slices"
	"time"

	"earshot/cmd/internal/state"
)

// The daemon reports a subscription just as it does a terminal that turns to the thread, which would put
// every session's screen in doubt. So a server first leaves word of its visit, for all servers to see.

const (
	visitRecords = "codex-visits"
	// visitLasts is how long the daemon's report may take.
	visitLasts = patience
)

func announceVisit(thread string) error {
	private := state.OfUser()
	for _, other := range private.Names(visitRecords) {
		if other != thread && len(recentVisits(other)) == 0 {
			_ = private.Remove(visitRecords, other) // or the next visit does
		}
	}
	return private.Write(visitRecords, thread, append(recentVisits(thread), time.Now().UnixNano()))
}

func recentVisits(thread string) (times []int64) {
	_ = state.OfUser().Read(visitRecords, thread, &times) // most threads have none
	return slices.DeleteFunc(times, func(at int64) bool { return time.Since(time.Unix(0, at)) > visitLasts })
}

// seenVisits has the last visit to each thread whose report has come.
type seenVisits map[string]int64

// explain reports whether a thread was opened by a server of earshot's. Each visit explains one opening.
func (seen seenVisits) explain(thread string) bool {
	for _, at := range recentVisits(thread) {
		if at > seen[thread] {
			seen[thread] = at
			return true
		}
	}
	return false
}
