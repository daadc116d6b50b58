package link

import (
	"context"
	"errors"
	"time"
)

var (
	errUnreachable = errors.New("the server cannot be reached")
	errFull        = errors.New("the server's store is full")
)

// A broker is what a link needs of the server. Writes fail with errFull while it has no room.
type broker interface {
	// connect makes sure of a connection, and of the mesh's stream and bucket.
	connect(ctx context.Context) (connection, error)
	// broken gets a value when the connection has broken since the last connect.
	broken() <-chan struct{}
	// maxPayload is the most data that one message can hold.
	maxPayload() int

	// store appends messages to the stream. It returns how many were stored before the first that failed.
	store(ctx context.Context, messages []message) (int, error)
	// holds reports whether any message waits under a subject.
	holds(ctx context.Context, subject string) (bool, error)
	// purge removes the messages that wait under a subject.
	purge(ctx context.Context, subject string) error
	// subscribe starts on this machine's messages, from the oldest that is not acknowledged.
	subscribe(ctx context.Context) error
	// pull passes on messages as they come. It returns after a few seconds, or after
	// about maxBytes. A message that is larger than that comes alone.
	pull(ctx context.Context, maxBytes int, deliver func(message)) error

	// ownBeacon returns this machine's key. Its revision is 0 if there is none.
	ownBeacon(ctx context.Context) (storedBeacon, error)
	// putBeacon replaces the given revision of this machine's key, and returns the new one.
	putBeacon(ctx context.Context, value []byte, revision uint64) (uint64, error)
	// watchBeacons passes on every key, and then every change, until ctx ends or the
	// watch fails. It calls caughtUp between the two.
	watchBeacons(ctx context.Context, deliver func(storedBeacon), caughtUp func()) error
}

// A connection describes what connect found.
type connection struct {
	server string
	// streamCreated changes when the stream was lost and made again.
	streamCreated time.Time
}

// A message is one entry of the stream: a whole frame, or a part of one.
type message struct {
	subject string
	data    []byte
	// part is the value of the partHeader, or empty for a whole frame.
	part string
	// replaces has the server drop what waits under the subject, when this is stored.
	replaces bool
	// ack has the server drop a message that was pulled.
	ack func()
}

// A storedBeacon is one machine's key in the bucket.
type storedBeacon struct {
	machine  string
	value    []byte
	revision uint64
}
