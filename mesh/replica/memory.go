package replica

import (
	"sync"

	"earshot/mesh/internal/mailbox"
)

// A checkpoint is an offset that can tell whether the log was edited or replaced before it.
type checkpoint struct {
	offset   int64
	checksum uint32
}

func checkpointAt(log *mailbox.Log, offset int64) checkpoint {
	return checkpoint{offset: offset, checksum: log.Checksum(offset)}
}

func (c checkpoint) standsIn(log *mailbox.Log) bool {
	return c.offset <= log.Size() && c.checksum == log.Checksum(c.offset)
}

// A laneMemory keeps a value for each lane, to save work. Losing it loses no mail.
// The zero value is ready to use, and is safe for concurrent use.
type laneMemory[T any] struct{ values sync.Map }

func (m *laneMemory[T]) get(lane Lane) T {
	stored, _ := m.values.Load(lane)
	value, _ := stored.(T)
	return value
}

func (m *laneMemory[T]) set(lane Lane, value T) { m.values.Store(lane, value) }
