package link

import (
	"context"
	"fmt"
	"hash/crc32"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"earshot/cmd/internal/clock"
	"earshot/mesh"
)

const (
	// A machine that is online and confirms nothing is sent the lane again, ever more rarely.
	firstPatience = 5 * time.Second
	lastPatience  = time.Minute
	// maxAhead bounds the parcels that wait for a machine which is online. What
	// comes meanwhile shares the next one, so a busy mesh does less for each message.
	maxAhead = 2
	// rewindGap keeps a lane that the far side cannot store from going round and round.
	rewindGap = time.Second
	// retellEvery is when read ticks are told again although they have not changed.
	retellEvery = time.Minute
)

// A sender carries one lane.
type sender struct {
	lane mesh.Lane
	// turnedAway is the round of the last parcel that did not fit on the far side.
	turnedAway atomic.Int64
}

// send runs a sender for every lane, and starts one for each that appears.
func (s *session) send(ctx context.Context) error {
	var running sync.WaitGroup
	defer running.Wait()
	for {
		lanes, _ := s.folder.Lanes() // a folder that cannot be listed ends the session at its next beacon
		s.mu.Lock()
		for machine := range s.peers {
			lanes = append(lanes, mesh.Lane{Machine: machine, Name: mesh.Changes})
		}
		for _, lane := range lanes {
			if s.senders[lane] == nil && s.checkMachine(lane.Machine) == nil {
				started := &sender{lane: lane}
				s.senders[lane] = started
				running.Go(func() { s.carry(ctx, started) })
			}
		}
		s.mu.Unlock()
		if !clock.Sleep(ctx, look) {
			return ctx.Err()
		}
	}
}

// carry publishes all that a lane owes, whether or not the far machine is online,
// and goes back to the last confirmed line whenever something may be lost.
func (s *session) carry(ctx context.Context, c *sender) {
	outbox := s.folder.Outbox(c.lane)
	defer outbox.Close()
	subject := s.subject(c.lane.Machine, s.Machine, fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(c.lane.Name))))
	var (
		round, opening = 1 + rand.Int64N(1<<52), true
		patience       = firstPatience
		began, moved   = time.Now(), time.Now()
		lastConfirmed  string
		ahead          int // parcels published since the last confirmation
		failing        bool
	)
	for ctx.Err() == nil {
		online := s.peer(c.lane.Machine).online
		confirmed, underway, err := outbox.Progress()
		if confirmed != lastConfirmed || !underway {
			ahead, moved = 0, time.Now()
		}
		if confirmed != lastConfirmed {
			lastConfirmed, patience = confirmed, firstPatience
		} else if !online {
			moved = time.Now()
		}
		unanswered := time.Since(moved) > patience
		if unanswered {
			patience = min(2*patience, lastPatience)
		}
		if unanswered || c.turnedAway.Load() == round && time.Since(began) > rewindGap {
			outbox.Rewind()
			round, opening, ahead, began, moved = round+1, true, 0, time.Now(), time.Now()
		}

		var parcel mesh.Parcel
		if err == nil && (ahead < maxAhead || !online) {
			s.packing <- struct{}{}
			if parcel, err = outbox.Next(); err == nil && len(parcel.Lines) > 0 {
				// Rounds must not pile up for a machine that is away, so each replaces the last.
				err = s.publish(ctx, subject, frame{Parcel: &parcel, Round: round}, opening && !online)
			}
			<-s.packing
		}
		switch {
		case err != nil:
			if !failing && ctx.Err() == nil {
				s.Log.Warn().Err(err).Msgf("cannot send to %s@%s; the mail waits", c.lane.Name, c.lane.Machine)
			}
			outbox.Rewind()
			round, opening, failing = round+1, true, true
			clock.Sleep(ctx, rewindGap)
		case len(parcel.Lines) > 0:
			ahead, opening, failing = ahead+1, false, false
		default:
			outbox.Wait(ctx)
		}
	}
}

// tellTicks tells each machine what has been read of its mail.
func (s *session) tellTicks(ctx context.Context) error {
	type topic struct{ machine, name string }
	type telling struct {
		note    mesh.Note
		session string // a machine that starts a new one may have lost the note with its server
		at      time.Time
	}
	told := map[topic]telling{}
	for clock.Sleep(ctx, look) {
		peers := s.allPeers()
		ticks, _ := s.folder.Ticks(slices.Collect(maps.Keys(peers))) // as in send
		for machine, all := range ticks {
			var news []note
			for _, n := range all {
				p, about := peers[machine], topic{machine, n.Name}
				if last := told[about]; !reflect.DeepEqual(n, last.note) || p.online && (p.Session != last.session || time.Since(last.at) > retellEvery) {
					news, told[about] = append(news, note{Note: n}), telling{n, p.Session, time.Now()}
				}
			}
			if news != nil {
				s.tell(machine, news)
			}
		}
	}
	return ctx.Err()
}
