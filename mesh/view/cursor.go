package view

import (
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"maps"
	"slices"
	"strings"

	"earshot/mesh/internal/fault"
	"earshot/mesh/internal/ident"
)

// offsets holds a place in each of some logs, by logKey.
type offsets map[uint32]int64

func logKey(name string) uint32 { return crc32.ChecksumIEEE([]byte(name)) }

func (o offsets) String() string {
	var packed []byte
	for _, key := range slices.Sorted(maps.Keys(o)) {
		packed = binary.BigEndian.AppendUint32(packed, key)
		packed = binary.AppendUvarint(packed, uint64(o[key]))
	}
	return base64.RawURLEncoding.EncodeToString(packed)
}

func parseOffsets(text string) (offsets, bool) {
	const keyLength = 4
	packed, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil {
		return nil, false
	}
	parsed := offsets{}
	for len(packed) > keyLength {
		offset, length := binary.Uvarint(packed[keyLength:])
		if length <= 0 || int64(offset) < 0 {
			return nil, false
		}
		parsed[binary.BigEndian.Uint32(packed)] = int64(offset)
		packed = packed[keyLength+length:]
	}
	return parsed, len(packed) == 0
}

// A cursor is a place in the merged history: before the lowest id passed so
// far, except in the logs for which it has an offset.
type cursor struct {
	id      string
	offsets offsets
	// isJump is [Query.Jump].
	isJump bool
}

func (c cursor) String() string { return strings.TrimSuffix(c.id+"."+c.offsets.String(), ".") }

func (l lookup) parseCursor(written string) (cursor, error) {
	written = strings.TrimSpace(written)
	if written == "" {
		return cursor{}, nil
	}
	writtenID, packed, _ := strings.Cut(written, ".")
	id, err := ident.ParseID(writtenID)
	// Any word could be another program's id, so it counts only if there is such a message.
	if err == nil && !ident.IsULID(id) {
		_, _, err = l.Locate(id)
	}
	places, ok := parseOffsets(packed)
	if err != nil || !ok {
		return cursor{}, fault.Refuse("%s is not a place in the history: pass on next_before unchanged, or a message's id, or leave before out", fault.Quote(written))
	}
	return cursor{id: id, offsets: places}, nil
}

// cursorAt notes where the iterators stand. A result has no room for an offset in
// every log, and in a log without one the next page skips back from the end past
// id. So the room goes first to the logs in which that would find the wrong place.
func cursorAt(id string, all []*logIterator) cursor {
	const quickSkip = 64 << 10
	at := cursor{id: id, offsets: offsets{}}
	note := func(upTo int, wanted func(*logIterator) bool) {
		for _, it := range all {
			if len(at.offsets) < upTo && wanted(it) {
				at.offsets[logKey(it.name)] = it.head.End
			}
		}
	}
	// The skip would pass this log's next message, which a clock that jumped has given a higher id.
	note(256, func(it *logIterator) bool { return !it.done && it.head.ID >= id })
	// A late message with an earlier id would end the skip too soon.
	note(32, func(it *logIterator) bool { return it.moved })
	// The skip would be right, but long.
	note(96, func(it *logIterator) bool { return it.size-it.head.End > quickSkip })
	return at
}
