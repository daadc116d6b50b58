package link

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"earshot/internal/clock"
	"earshot/mesh/replica"
)

const (
	// Patience is how long a machine that is online may confirm nothing before the
	// sender asks the server where its parcels are. It doubles each time that they are lost.
	firstPatience = 2 * time.Second
	maxPatience   = time.Minute
	// answerTime is how long the answer may take once a parcel has left the server.
	answerTime = 3 * time.Second
	// maxAhead bounds the parcels that wait for a machine which is online. What
	// comes meanwhile shares the next one, so a busy mesh does less for each message.
	maxAhead = 2
	// failurePause keeps a lane that cannot be read, sent or stored from going round and round.
	failurePause = time.Second
	unlimited    = math.MaxInt
)

// A sender carries one lane. It publishes all that the lane owes, whether or
// not the far machine is online, and rewinds when something is known to be lost.
type sender struct {
	lane   replica.Lane
	outbox *replica.Outbox
	// turnedAway is the round of the last parcel that did not fit on the far side.
	// It is the only field that another goroutine touches.
	turnedAway atomic.Int64

	session       *session
	streamCreated time.Time
	round         round
	// unsent is the rest of the parcel in hand.
	unsent []message

	// probed is the far link's session that was last asked whether its log is whole.
	probed string

	confirmed string
	ahead     int // parcels published since the last confirmation
	patience  time.Duration
	// lastProgress is when the lane was last known to be moving, and
	// missingSince when its parcels were first seen to be off the server.
	lastProgress, missingSince time.Time

	// allowance is how many bytes may wait for a machine that is offline.
	allowance int
	timesFull int64 // the uplink's count, when last looked at
}

// A round is one pass over what a lane owes.
type round struct {
	id    int64
	began time.Time
	bytes int // that the server has taken
	// paused says that the round has used up its allowance.
	paused bool
}

func newSender(lane replica.Lane, outbox *replica.Outbox) *sender {
	// A random first round keeps an earlier link's notes from matching.
	first := round{id: 1 + rand.Int64N(1<<52), began: time.Now()}
	return &sender{lane: lane, outbox: outbox, round: first, patience: firstPatience, allowance: unlimited}
}

func (s *sender) run(ctx context.Context, current *session) {
	s.session = current
	s.noteProgress()
	if !s.streamCreated.Equal(current.connection.streamCreated) {
		s.streamCreated = current.connection.streamCreated
		s.rewind()
	}
	warned := false
	for ctx.Err() == nil {
		sent, err := s.step(ctx)
		if err != nil && ctx.Err() == nil && !warned {
			current.log.Warn().Err(err).Msgf("cannot send to %s@%s; the mail waits", s.lane.Name, s.lane.Machine)
			warned = true
		}
		switch {
		case errors.Is(err, errFull):
			s.awaitRoom(ctx)
		case err != nil:
			clock.Sleep(ctx, failurePause)
		case sent:
			warned = false
		default:
			s.outbox.Wait(ctx)
		}
	}
}

func (s *sender) peer() peer { return s.session.peers.get(s.lane.Machine) }

func (s *sender) subject() string { return s.session.address.parcelSubject(s.lane) }

// step sends one parcel, or the rest of one, if there is any to send.
func (s *sender) step(ctx context.Context) (sent bool, err error) {
	s.shareStore(ctx)
	if len(s.unsent) == 0 {
		if err := s.review(ctx); err != nil {
			return false, err
		}
		if err := s.pack(ctx); err != nil {
			s.rewind()
			return false, err
		}
	}
	if len(s.unsent) == 0 {
		return false, nil
	}
	size := sizeOf(s.unsent)
	s.unsent, err = s.session.uplink.send(ctx, s.unsent)
	s.round.bytes += size - sizeOf(s.unsent)
	if err != nil {
		return false, err
	}
	<-s.session.senders.inMemory
	s.ahead++
	s.noteProgress()
	return true, nil
}

// review takes in what the far side has said, or failed to say, and rewinds if need be.
func (s *sender) review(ctx context.Context) error {
	confirmed, underway, err := s.outbox.Progress()
	if err != nil {
		return err
	}
	if confirmed != s.confirmed {
		s.confirmed = confirmed
		s.patience = firstPatience
		s.ahead = 0
		s.noteProgress()
		s.liftAllowance()
	}
	if !underway {
		s.ahead = 0
		s.round.bytes = 0
	}
	switch {
	case s.turnedAway.Load() == s.round.id && time.Since(s.round.began) > failurePause:
		s.rewind()
	case !underway || !s.peer().online:
		s.noteProgress()
	case s.isLost(ctx):
		s.patience = min(2*s.patience, maxPatience)
		s.rewind()
	}
	return nil
}

// isLost reports whether no answer is coming. Silence alone does not say
// so: the parcels, or their answer, may be waiting for a slow line.
func (s *sender) isLost(ctx context.Context) bool {
	if time.Since(s.lastProgress) < s.patience {
		return false
	}
	a := s.session.address
	if s.mayBeWaiting(ctx, s.subject()) || s.mayBeWaiting(ctx, a.noteSubject(a.machine, s.lane.Machine)) {
		s.noteProgress()
		return false
	}
	if s.missingSince.IsZero() {
		s.missingSince = time.Now()
	}
	return time.Since(s.missingSince) >= answerTime
}

func (s *sender) mayBeWaiting(ctx context.Context, subject string) bool {
	waiting, err := s.session.broker.holds(ctx, subject)
	return waiting || err != nil
}

func (s *sender) noteProgress() {
	s.lastProgress = time.Now()
	s.missingSince = time.Time{}
}

// rewind starts a new round from the last confirmed line.
func (s *sender) rewind() {
	if len(s.unsent) > 0 {
		s.unsent = nil
		<-s.session.senders.inMemory
	}
	s.outbox.Rewind()
	s.round = round{id: s.round.id + 1, began: time.Now()}
	s.ahead = 0
	s.noteProgress()
}

// pack fills unsent with the next parcel, if one is due.
func (s *sender) pack(ctx context.Context) error {
	online := s.peer().online
	if s.round.paused || online && s.ahead >= maxAhead {
		return nil
	}
	inMemory := s.session.senders.inMemory
	select {
	case inMemory <- struct{}{}:
	case <-ctx.Done():
		return nil
	}
	parcel, due, err := s.nextParcel()
	if err != nil || !due {
		<-inMemory
		return err
	}
	messages := s.session.uplink.split(s.subject(), frame{Parcel: &parcel, Round: s.round.id})
	if sizeOf(messages) > s.allowance-s.round.bytes {
		s.round.paused = true
		<-inMemory
		return nil
	}
	// Rounds must not pile up for a machine that is away, so each replaces the last.
	messages[0].replaces = !online && s.round.bytes == 0
	s.unsent = messages
	return nil
}

// nextParcel returns mail or else, once for each session of the far link, a
// probe. That finds a restored backup without waiting for the next message.
func (s *sender) nextParcel() (parcel replica.Parcel, due bool, err error) {
	parcel, err = s.outbox.Next()
	if err != nil || len(parcel.Lines) > 0 {
		return parcel, err == nil, err
	}
	far := s.peer()
	if !far.online || far.Session == "" || far.Session == s.probed {
		return parcel, false, nil
	}
	parcel, due = s.outbox.Probe()
	if due {
		s.probed = far.Session
	}
	return parcel, due, nil
}

// shareStore keeps mail for a machine that is away from stopping the whole mesh. When the
// store has been full, it takes the lane's parcels back and stores half as much.
func (s *sender) shareStore(ctx context.Context) {
	timesFull := s.session.uplink.timesFull.Load()
	wasFull := timesFull != s.timesFull
	s.timesFull = timesFull

	if s.peer().online {
		s.liftAllowance()
		return
	}
	if !wasFull || s.round.bytes == 0 && len(s.unsent) == 0 {
		return
	}
	if err := s.session.broker.purge(ctx, s.subject()); err != nil {
		return // the parcels stay until their machine takes them
	}
	s.timesFull = s.session.uplink.timesFull.Load() // what failed meanwhile is dealt with too
	s.allowance = s.round.bytes / 2
	s.rewind()
}

func (s *sender) liftAllowance() {
	s.allowance = unlimited
	if s.round.paused {
		s.rewind() // the outbox has gone past the parcel that did not fit
	}
}

// awaitRoom waits after a full store, for long enough that beacons and notes get the room first.
func (s *sender) awaitRoom(ctx context.Context) {
	began := time.Now()
	for clock.Sleep(ctx, retryPause) {
		if time.Since(began) >= heartbeat || !s.peer().online || !s.mayBeWaiting(ctx, s.subject()) {
			return
		}
	}
}
