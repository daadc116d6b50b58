package replica

import (
	"encoding/json"
	"iter"
	"sync"

	"earshot/logs"
	"earshot/logs/confined"
	"earshot/mesh/internal/fault"
	"earshot/mesh/internal/mailbox"
)

// saveScansEvery bounds how much a new link searches again, in bytes.
const saveScansEvery = 1 << 20

// A position is where a message or a ping lies in a log. The zero value is before the first.
type position struct {
	ID  string `json:"id,omitempty"`
	End int64  `json:"end,omitempty"`
	// Skipped is set on a delivered position that the far log does not have. See [delivery].
	Skipped bool `json:"skipped,omitempty"`
}

// findID returns the first of the lines that match accepts and that has the given id.
func findID(lines iter.Seq[logs.Line], id string, match func(logs.Line) (position, bool)) (position, bool) {
	for at := range mailbox.Parsed(lines, match) {
		if at.ID == id {
			return at, true
		}
	}
	return position{}, false
}

// A search looks backward through a log for the last line that match accepts.
type search struct {
	// key names the search in the cache. Only one goroutine may use a key.
	key   string
	sieve logs.Sieve
	match func(logs.Line) (position, bool)
}

// A scanResult is the answer to a search, as of the first Seen bytes of the log.
type scanResult struct {
	position
	Seen     int64  `json:"seen"`
	Checksum uint32 `json:"sum"`
}

// A scanCache spares a link from searching the same part of a log twice, also
// across restarts. It holds nothing that the logs do not.
type scanCache struct {
	path   confined.Path
	report fault.Reporter

	mu      sync.Mutex
	results map[string]scanResult
	unsaved int64 // bytes searched since the last save
	// borrowed is set in a process that is not the link, and must not save over the link's file.
	borrowed bool
}

func (f Folder) loadScanCache() *scanCache {
	c := &scanCache{path: confined.Root(f.Dir).Join("agents/" + LinkLog + ".index"), report: f.Report}
	saved, err := c.path.ReadFile()
	if err != nil || json.Unmarshal(saved, &c.results) != nil || c.results == nil {
		c.results = map[string]scanResult{}
	}
	return c
}

// latest returns the position of the last line before end that the search accepts.
func (c *scanCache) latest(s search, log *mailbox.Log, end int64) position {
	c.mu.Lock()
	known := c.results[s.key]
	c.mu.Unlock()
	if known.Seen > end || known.Checksum != log.Checksum(known.Seen) {
		known = scanResult{}
	}
	if known.Seen == end {
		return known.position
	}
	result := scanResult{position: known.position, Seen: end, Checksum: log.Checksum(end)}
	if found, ok := mailbox.FirstOf(mailbox.Parsed(log.Backward(known.Seen, end, s.sieve), s.match)); ok {
		result.position = found
	}
	if log.Err() == nil {
		c.remember(s.key, result, end-known.Seen)
	}
	return result.position
}

func (c *scanCache) remember(key string, result scanResult, searched int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.results[key] = result
	c.unsaved += searched
	if c.unsaved > saveScansEvery && !c.borrowed {
		c.unsaved = 0
		// A save that fails or is torn costs the next link a longer read.
		c.report.Note("saving the link's index", c.path.WriteFile(logs.Encode(c.results)))
	}
}
