package link

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"earshot/logs"
)

// smallMessage is the size up to which a message does not wait for its turn.
const smallMessage = 2 << 10

// An uplink puts frames on the server. Large ones take turns, a window's worth
// at a time, so that together they never queue much on the line.
type uplink struct {
	broker broker
	turn   chan struct{}
	window window // belongs to whoever has the turn
	// timesFull counts the writes, beacons included, that found the store full.
	timesFull atomic.Int64
}

func newUplink(b broker) *uplink {
	return &uplink{broker: b, turn: make(chan struct{}, 1)}
}

// split returns the messages that make up a frame.
func (u *uplink) split(subject string, f frame) []message {
	f.Version = wireVersion
	size := min(partBytes, u.broker.maxPayload())
	chunks := slices.Collect(slices.Chunk(logs.Encode(f), size))
	if len(chunks) == 1 {
		return []message{{subject: subject, data: chunks[0]}}
	}
	id := rand.Text()
	parts := make([]message, len(chunks))
	for i, chunk := range chunks {
		parts[i] = message{subject: subject, data: chunk, part: fmt.Sprintf("%s %d %d", id, i+1, len(chunks))}
	}
	return parts
}

// send stores messages in order. After an error it returns those that are still to be sent.
func (u *uplink) send(ctx context.Context, messages []message) ([]message, error) {
	for len(messages) > 0 {
		stored, err := u.sendSome(ctx, messages)
		messages = messages[stored:]
		if err != nil {
			u.noteError(err)
			return messages, err
		}
	}
	return nil, nil
}

func (u *uplink) sendSome(ctx context.Context, messages []message) (int, error) {
	if sizeOf(messages) <= smallMessage {
		return u.broker.store(ctx, messages)
	}
	select {
	case u.turn <- struct{}{}:
		defer func() { <-u.turn }()
	case <-ctx.Done():
		return 0, ctx.Err()
	}
	count := min(len(messages), u.window.size()/partBytes)
	began := time.Now()
	stored, err := u.broker.store(ctx, messages[:count])
	u.window.record(sizeOf(messages[:stored]), time.Since(began))
	return stored, err
}

func (u *uplink) noteError(err error) {
	if errors.Is(err, errFull) {
		u.timesFull.Add(1)
	}
}

func sizeOf(messages []message) int {
	size := 0
	for _, m := range messages {
		size += len(m.data)
	}
	return size
}
