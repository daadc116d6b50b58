package logs

import (
	"bytes"
	"hash/maphash"
)

// A Table lists the lines of one log by key, for a caller that would otherwise scan the log once for each of
// many keys. It is filled only once the scans have cost as much as that does, so a few lookups pay nothing for it.
// The zero value is ready to use. It is not safe for concurrent use.
type Table struct {
	scanned int64
	// buckets has the lines before end, by the low bits of their hash. A map by the whole hash would take four times the memory.
	buckets map[uint16][]tableEntry
	end     int64
	// tail is what stood just before end, and shows that the log is still the same.
	tail []byte
}

type tableEntry struct {
	hash  uint64
	start int64
}

var tableSeed = maphash.MakeSeed()

// Charge notes that a scan has read so many bytes.
func (t *Table) Charge(scanned int64) { t.scanned += scanned }

// Pays reports whether the scans have read the log so many times over.
func (t *Table) Pays(r *Reader, times int64) bool { return t.scanned > times*r.size }

// Starts returns, in order, the offsets of the lines that may have a key. Pass the same keysOf each time.
func (t *Table) Starts(r *Reader, key string, keysOf func(Line) []string) (starts []int64) {
	t.catchUp(r, keysOf)
	hash := maphash.String(tableSeed, key)
	for _, entry := range t.buckets[uint16(hash)] {
		if entry.hash == hash {
			starts = append(starts, entry.start)
		}
	}
	return starts
}

func (t *Table) catchUp(r *Reader, keysOf func(Line) []string) {
	const compared = 256
	if t.buckets == nil || !bytes.Equal(t.tail, r.Bytes(max(0, t.end-compared), t.end)) {
		*t = Table{scanned: t.scanned, buckets: map[uint16][]tableEntry{}}
	}
	before := t.end
	for line := range r.Forward(t.end, r.size, nil) {
		t.end = line.End
		for _, key := range keysOf(line) {
			hash := maphash.String(tableSeed, key)
			t.buckets[uint16(hash)] = append(t.buckets[uint16(hash)], tableEntry{hash: hash, start: line.Start})
		}
	}
	if t.end != before {
		t.tail = r.Bytes(max(0, t.end-compared), t.end)
	}
}
