package link

import (
	"context"
	"maps"
	"slices"
	"sync"

	"earshot/internal/clock"
	"earshot/mesh"
	"earshot/mesh/replica"
)

// maxParcelsInMemory bounds the memory that a large message to many recipients takes.
const maxParcelsInMemory = 8

// senders holds the sender of each lane, from one session to the next.
type senders struct {
	// inMemory has a value for each sender that holds a parcel.
	inMemory chan struct{}

	mu     sync.Mutex
	byLane map[replica.Lane]*sender
}

func newSenders() *senders {
	return &senders{inMemory: make(chan struct{}, maxParcelsInMemory), byLane: map[replica.Lane]*sender{}}
}

func (all *senders) open(folder *replica.Link, lane replica.Lane) *sender {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byLane[lane] == nil {
		all.byLane[lane] = newSender(lane, folder.Outbox(lane))
	}
	return all.byLane[lane]
}

// turnAway tells a lane's sender that a parcel of the given round did not fit on the far side.
func (all *senders) turnAway(lane replica.Lane, round int64) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if s := all.byLane[lane]; s != nil {
		s.turnedAway.Store(round)
	}
}

func (all *senders) lanes() []replica.Lane {
	all.mu.Lock()
	defer all.mu.Unlock()
	return slices.Collect(maps.Keys(all.byLane))
}

func (all *senders) close() {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, s := range all.byLane {
		s.outbox.Close()
	}
}

// sendParcels runs a sender for every lane, and starts one for each that appears.
func (s *session) sendParcels(ctx context.Context) error {
	var running sync.WaitGroup
	defer running.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()

	started := map[replica.Lane]bool{}
	start := func(lanes ...replica.Lane) {
		for _, lane := range lanes {
			if started[lane] || s.address.checkPeer(lane.Machine) != nil {
				continue
			}
			started[lane] = true
			sender := s.senders.open(s.folder, lane)
			running.Go(func() { sender.run(ctx, s) })
		}
	}
	start(s.senders.lanes()...) // one may hold a parcel, even if its log is gone
	for {
		lanes, err := s.folder.Lanes()
		if err != nil {
			return err
		}
		start(lanes...)
		for machine := range s.peers.all() {
			start(replica.Lane{Machine: machine, Name: mesh.Changes})
		}
		if !clock.Sleep(ctx, scanInterval) {
			return ctx.Err()
		}
	}
}
