package link

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"time"

	"earshot/cmd/internal/refusal"
	"earshot/internal/clock"
	"earshot/logs"
	"earshot/mesh/replica"
)

const (
	heartbeat = 5 * time.Second
	// silence is how long a link goes unheard before it counts as gone.
	silence = 12 * time.Second
	// leaveTimeout bounds the last beacon, so that a link stops promptly.
	leaveTimeout   = 500 * time.Millisecond
	maxBeaconBytes = 256 << 10
)

// A beacon is the value of a machine's key in the bucket. It holds the machine's
// name for one link, and shows that machine's agents to the others.
type beacon struct {
	Link string `json:"link"`
	// Session is empty until the link watches the bucket. The others answer
	// a change of it with a beacon, which must not come before that.
	Session string             `json:"session"`
	Process logs.Process       `json:"process"`
	Left    bool               `json:"left,omitempty"`
	Agents  []replica.Presence `json:"agents"`
}

// awaitFreeName returns the revision of the machine's key once no other link
// has it. A holder on another host can only show that it lives by writing.
func (s *session) awaitFreeName(ctx context.Context) (uint64, error) {
	began := time.Now()
	var revision uint64
	for {
		key, err := s.broker.ownBeacon(ctx)
		if err != nil {
			return 0, fmt.Errorf("looking up the machine's name: %w", err)
		}
		holder := s.otherHolder(key)
		if holder == logs.Dead {
			return key.revision, nil
		}
		rewritten := revision != 0 && key.revision > revision
		if holder == logs.Alive || rewritten {
			return 0, refusal.Errorf("another link is running as the machine %q in the mesh %q: stop it, or choose another name with --machine", s.address.machine, s.address.mesh)
		}
		if revision == 0 {
			revision = key.revision
			s.log.Info().Msgf("waiting up to %v to see whether the last link of %s still runs", silence, s.address.machine)
		}
		if time.Since(began) >= silence {
			return revision, nil
		}
		if !clock.Sleep(ctx, scanInterval) {
			return 0, ctx.Err()
		}
	}
}

// otherHolder says whether another link that has the key still runs. It returns Dead if there is none.
func (s *session) otherHolder(key storedBeacon) logs.Liveness {
	var holder beacon
	err := json.Unmarshal(key.value, &holder)
	if err != nil || holder.Link == s.link.id || holder.Left {
		return logs.Dead
	}
	return holder.Process.Liveness()
}

// An announcer writes this machine's beacon. Every write names the revision
// that it replaces, so two links under one name cannot both go on.
type announcer struct {
	session *session
	// asked and echoed come from the watch on the bucket: somebody wants a beacon now, and one of ours came back.
	asked, echoed chan struct{}

	claimed  bool
	watching bool
	revision uint64
	roster   []replica.Presence // as last stored
	due      time.Time
	// unechoedSince is when the oldest beacon that has not come back was stored.
	unechoedSince time.Time
	storeIsFull   bool
}

func newAnnouncer(s *session) *announcer {
	return &announcer{session: s, asked: make(chan struct{}, 1), echoed: make(chan struct{}, 1)}
}

// claim writes the first beacon over the given revision.
func (a *announcer) claim(ctx context.Context, revision uint64) error {
	a.claimed = true
	a.revision = revision
	return a.announceIfDue(ctx)
}

func (a *announcer) run(ctx context.Context) error {
	scan := time.Tick(scanInterval)
	for {
		select {
		case <-a.asked:
			a.watching = true
			a.due = time.Now()
		case <-scan:
		case <-ctx.Done():
			return ctx.Err()
		}
		if err := a.checkEcho(); err != nil {
			return err
		}
		if err := a.announceIfDue(ctx); err != nil {
			return err
		}
	}
}

// checkEcho notices a watch that has stopped without saying so.
func (a *announcer) checkEcho() error {
	select {
	case <-a.echoed:
		a.unechoedSince = time.Time{}
	default:
	}
	if !a.unechoedSince.IsZero() && time.Since(a.unechoedSince) > silence {
		return errors.New("the server no longer passes on presence")
	}
	return nil
}

// announceIfDue writes a beacon for a heartbeat or a change. A full store is no
// error: the session must go on, since only taking mail off the server makes room.
func (a *announcer) announceIfDue(ctx context.Context) error {
	roster, err := a.session.folder.Roster()
	if err != nil {
		return err
	}
	if time.Until(a.due) >= scanInterval/2 && reflect.DeepEqual(roster, a.roster) {
		return nil
	}
	began := time.Now()
	err = a.write(ctx, beacon{Agents: roster})
	if errors.Is(err, errFull) {
		a.noteFull(err)
		return nil
	}
	if err != nil {
		return fmt.Errorf("announcing the machine: %w", err)
	}
	a.roster = roster
	a.due = began.Add(heartbeat)
	a.storeIsFull = false
	if a.unechoedSince.IsZero() {
		a.unechoedSince = time.Now()
	}
	return nil
}

func (a *announcer) noteFull(err error) {
	a.session.uplink.noteError(err)
	if !a.storeIsFull {
		a.session.log.Warn().Err(err).Msg("cannot announce this machine until there is room; its mail still arrives")
	}
	a.storeIsFull = true
}

func (a *announcer) write(ctx context.Context, b beacon) error {
	s := a.session
	b.Link = s.link.id
	if a.watching {
		b.Session = s.id
	}
	b.Process = logs.Self()
	limit := min(maxBeaconBytes, s.broker.maxPayload())
	value := logs.Encode(b)
	for len(value) > limit && len(b.Agents) > 0 {
		b.Agents = b.Agents[:len(b.Agents)/2]
		value = logs.Encode(b)
	}
	revision, err := s.broker.putBeacon(ctx, value, a.revision)
	if err != nil {
		return err
	}
	a.revision = revision
	return nil
}

// leave frees the name at once. If it fails, the silence does.
func (a *announcer) leave() {
	if !a.claimed {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), leaveTimeout)
	defer cancel()
	// A write that was interrupted may have been stored all the same.
	key, err := a.session.broker.ownBeacon(ctx)
	if err != nil || a.session.otherHolder(key) != logs.Dead {
		return
	}
	a.revision = max(a.revision, key.revision)
	if roster, err := a.session.folder.Roster(); err == nil {
		_ = a.write(ctx, beacon{Left: true, Agents: roster})
	}
}
