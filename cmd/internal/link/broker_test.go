package link

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"earshot/internal/clock"
)

// A fakeServer is a stream and a bucket in memory, for tests on virtual time.
type fakeServer struct {
	mu       sync.Mutex
	created  time.Time
	stream   []*message
	beacons  map[string]storedBeacon
	revision uint64
	watches  map[*fakeBroker]chan storedBeacon
}

func newFakeServer() *fakeServer {
	return &fakeServer{created: time.Now(), beacons: map[string]storedBeacon{}, watches: map[*fakeBroker]chan storedBeacon{}}
}

// faults are what is wrong between one machine and the server.
type faults struct {
	down          bool // nothing gets through
	full          bool // no write has room
	deaf          bool // no beacon is passed on to it
	losesParcels  bool // its parcels are acknowledged and then lost
	notPulling    bool
	bytesInSecond int // the line's speed; 0 for no delay
}

// A fakeBroker is one machine's line to a fakeServer. The server's lock guards its fields.
type fakeBroker struct {
	server       *fakeServer
	machine      string
	disconnected chan struct{}
	faults       faults
	delivered    map[*message]bool

	// When things were tried, as spans since the server was made.
	connects, beaconWrites, parcelStarts []time.Duration
	parcelBytes                          int
}

func (b *fakeBroker) lock() (unlock func()) {
	b.server.mu.Lock()
	return b.server.mu.Unlock
}

func (b *fakeBroker) now() time.Duration { return time.Since(b.server.created) }

func (b *fakeBroker) setFaults(f faults) {
	defer b.lock()()
	b.faults = f
	if f.down {
		signal(b.disconnected)
	}
}

// snapshot returns a copy that a test can read.
func (b *fakeBroker) snapshot() fakeBroker {
	defer b.lock()()
	return *b
}

func (b *fakeBroker) writeError() error {
	switch {
	case b.faults.down:
		return errUnreachable
	case b.faults.full:
		return errFull
	}
	return nil
}

// transfer takes as long as the line needs for a message.
func (b *fakeBroker) transfer(ctx context.Context, m message) error {
	if speed := b.snapshot().faults.bytesInSecond; speed > 0 {
		clock.Sleep(ctx, time.Duration(len(m.data))*time.Second/time.Duration(speed))
	}
	return ctx.Err()
}

func (b *fakeBroker) connect(context.Context) (connection, error) {
	defer b.lock()()
	b.connects = append(b.connects, b.now())
	select {
	case <-b.disconnected:
	default:
	}
	if b.faults.down {
		return connection{}, errUnreachable
	}
	return connection{server: "fake", streamCreated: b.server.created}, nil
}

func (b *fakeBroker) broken() <-chan struct{} { return b.disconnected }

func (b *fakeBroker) maxPayload() int { return 1 << 20 }

func (b *fakeBroker) store(ctx context.Context, messages []message) (int, error) {
	for stored, m := range messages {
		if err := b.transfer(ctx, m); err != nil {
			return stored, err
		}
		if err := b.storeOne(m); err != nil {
			return stored, err
		}
	}
	return len(messages), nil
}

func (b *fakeBroker) storeOne(m message) error {
	defer b.lock()()
	if err := b.writeError(); err != nil {
		return err
	}
	if !strings.HasSuffix(m.subject, ".notes") {
		b.parcelBytes += len(m.data)
		if strings.Contains(string(m.data), `"lines":[`) {
			b.parcelStarts = append(b.parcelStarts, b.now())
		}
		if b.faults.losesParcels {
			return nil
		}
	}
	if m.replaces {
		b.server.drop(func(other *message) bool { return other.subject == m.subject })
	}
	m.ack = func() {
		defer b.lock()()
		b.server.drop(func(other *message) bool { return other == &m })
	}
	b.server.stream = append(b.server.stream, &m)
	return nil
}

func (s *fakeServer) drop(unwanted func(*message) bool) {
	s.stream = slices.DeleteFunc(s.stream, unwanted)
}

func (b *fakeBroker) holds(_ context.Context, subject string) (bool, error) {
	defer b.lock()()
	return slices.ContainsFunc(b.server.stream, func(m *message) bool { return m.subject == subject }), nil
}

func (b *fakeBroker) purge(_ context.Context, subject string) error {
	defer b.lock()()
	b.server.drop(func(m *message) bool { return m.subject == subject })
	b.faults.full = false
	return nil
}

func (b *fakeBroker) subscribe(context.Context) error {
	defer b.lock()()
	b.delivered = map[*message]bool{}
	return nil
}

func (b *fakeBroker) pull(ctx context.Context, _ int, deliver func(message)) error {
	m := b.nextUndelivered()
	if m == nil {
		clock.Sleep(ctx, 100*time.Millisecond)
		return ctx.Err()
	}
	if err := b.transfer(ctx, *m); err != nil {
		return err
	}
	deliver(*m)
	return nil
}

func (b *fakeBroker) nextUndelivered() *message {
	defer b.lock()()
	for _, m := range b.server.stream {
		if !b.faults.notPulling && !b.delivered[m] && strings.HasPrefix(m.subject, "earshot.default."+b.machine+".") {
			b.delivered[m] = true
			return m
		}
	}
	return nil
}

func (b *fakeBroker) ownBeacon(context.Context) (storedBeacon, error) {
	defer b.lock()()
	return b.server.beacons[b.machine], nil
}

func (b *fakeBroker) putBeacon(_ context.Context, value []byte, revision uint64) (uint64, error) {
	defer b.lock()()
	if err := b.writeError(); err != nil {
		return 0, err
	}
	if b.server.beacons[b.machine].revision != revision {
		return 0, errors.New("wrong revision")
	}
	b.beaconWrites = append(b.beaconWrites, b.now())
	return b.server.put(b.machine, value), nil
}

func (s *fakeServer) put(machine string, value []byte) uint64 {
	s.revision++
	key := storedBeacon{machine: machine, value: value, revision: s.revision}
	s.beacons[machine] = key
	for watcher, updates := range s.watches {
		if !watcher.faults.deaf {
			updates <- key
		}
	}
	return s.revision
}

// forge writes a machine's key as a link on another host would.
func (s *fakeServer) forge(machine string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.put(machine, []byte(`{"link":"other","process":{"pid":7,"scope":"elsewhere"}}`))
}

func (b *fakeBroker) watchBeacons(ctx context.Context, deliver func(storedBeacon), caughtUp func()) error {
	stored, updates := b.startWatch()
	defer func() {
		defer b.lock()()
		delete(b.server.watches, b)
	}()
	for _, key := range stored {
		deliver(key)
	}
	caughtUp()
	for {
		select {
		case key := <-updates:
			deliver(key)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (b *fakeBroker) startWatch() (stored []storedBeacon, updates chan storedBeacon) {
	defer b.lock()()
	for _, key := range b.server.beacons {
		stored = append(stored, key)
	}
	updates = make(chan storedBeacon, 100)
	b.server.watches[b] = updates
	return stored, updates
}
