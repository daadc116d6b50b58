package ident

import (
	"crypto/rand"
	"encoding/binary"
	"strings"
	"sync"
	"time"

	"github.com/oklog/ulid/v2"

	"earshot/mesh/internal/fault"
)

// An IDSource makes ULIDs that sort by the microsecond, so that an answer from
// another process sorts after its question. The zero value is ready to use.
type IDSource struct {
	mu         sync.Mutex
	lastMicros int64
}

// Next returns a new id, above all that this source has made.
func (s *IDSource) Next(now time.Time) string {
	s.mu.Lock()
	s.lastMicros = max(s.lastMicros+1, now.UnixMicro())
	micros := uint64(s.lastMicros)
	s.mu.Unlock()

	// A ULID starts with 48 bits of milliseconds. The next 16 take the microseconds.
	var id ulid.ULID
	binary.BigEndian.PutUint64(id[:8], micros/1000<<16|micros%1000)
	_, _ = rand.Read(id[8:]) // it never fails
	return id.String()
}

// TimeOf returns when an id was made, or the zero time if it is no ULID.
func TimeOf(id string) time.Time {
	parsed, err := ulid.ParseStrict(id)
	if err != nil {
		return time.Time{}
	}
	return parsed.Timestamp().UTC()
}

// FirstIDAt returns an id below all that are made from a time on, and above all older ones.
func FirstIDAt(when time.Time) string {
	var id ulid.ULID
	_ = id.SetTime(uint64(max(0, when.UnixMilli()))) // it fails only after the year 10000
	return id.String()
}

// ParseID accepts an id as a person or a model may retype it.
func ParseID(written string) (string, error) {
	id := strings.TrimSpace(written)
	if !ValidID(id) {
		return "", fault.Refuse("%s is not an id: copy one from messages or history", fault.Quote(written))
	}
	if IsULID(id) {
		id = strings.ToUpper(id)
	}
	return id, nil
}

// IsULID tells earshot's own ids, which say when they were made.
func IsULID(id string) bool {
	_, err := ulid.ParseStrict(id)
	return err == nil
}

// ValidID is looser than a ULID, since other programs may write to the logs,
// but admits nothing that is unsafe in a bell.
func ValidID(id string) bool {
	return id != "" && len(id) <= 64 && !strings.ContainsFunc(id, func(r rune) bool {
		return (r < '0' || r > '9') && (r < 'A' || r > 'Z') && (r < 'a' || r > 'z') && r != '-' && r != '_'
	})
}
