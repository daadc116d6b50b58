package link

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"earshot/cmd/internal/clock"
	"earshot/cmd/internal/refusal"
	"earshot/logs"
	"earshot/mesh"
)

const (
	heartbeat = 5 * time.Second
	// silence is how long a link goes unheard before it counts as gone.
	silence = 12 * time.Second
)

// A beacon is the value of a machine's key in the bucket.
type beacon struct {
	Link    string          `json:"link"`
	Session string          `json:"session"`
	Process logs.Process    `json:"process"`
	Left    bool            `json:"left,omitempty"`
	Agents  []mesh.Presence `json:"agents"`
}

// A peer is another machine. Whether it is online goes by our own clock alone.
type peer struct {
	beacon
	online bool
	heard  time.Time
}

func (s *session) peer(machine string) peer {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.peers[machine]
}

func (s *session) allPeers() map[string]peer {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.peers)
}

// claim takes the machine's key, unless a living link has it. Every write to
// the key names the revision that it replaces, so two cannot both succeed.
func (s *session) claim(ctx context.Context) error {
	revision, err := s.awaitVacancy(ctx)
	if err != nil {
		return err
	}
	if err := s.folder.Take(ctx); err != nil {
		return err
	}
	s.revision = revision
	return s.announce(ctx, false)
}

// awaitVacancy returns the revision of a key whose link is gone, or 0 if there is no key.
func (s *session) awaitVacancy(ctx context.Context) (revision uint64, _ error) {
	for began := time.Now(); ; {
		entry, err := s.bucket.Get(ctx, s.Machine)
		if errors.Is(err, jetstream.ErrKeyNotFound) {
			return 0, nil
		} else if err != nil {
			return 0, fmt.Errorf("looking up the machine's name: %w", err)
		}
		var holder beacon
		free := json.Unmarshal(entry.Value(), &holder) != nil || holder.Link == s.link.id || holder.Left || holder.Process.Liveness() == logs.Dead
		if !free && (holder.Process.Liveness() == logs.Alive || revision != 0 && entry.Revision() > revision) {
			return 0, refusal.Errorf("another link is running as the machine %q in the mesh %q: stop it, or choose another name with --machine", s.Machine, s.Mesh)
		}
		if revision == 0 && !free {
			s.Log.Info().Msgf("waiting up to %v to see whether the last link of %s still runs", silence, s.Machine)
		}
		if revision = max(revision, entry.Revision()); free || time.Since(began) >= silence {
			return revision, nil
		}
		if !clock.Sleep(ctx, look) {
			return 0, ctx.Err()
		}
	}
}

func (s *session) announce(ctx context.Context, leaving bool) (err error) {
	b := beacon{Link: s.link.id, Session: s.id, Process: logs.Self(), Left: leaving}
	if b.Agents, err = s.folder.Roster(); err != nil {
		return err
	}
	s.announced = b.Agents
	value := logs.Encode(b)
	for ; len(value) > s.partSize() && len(b.Agents) > 0; value = logs.Encode(b) {
		b.Agents = b.Agents[:len(b.Agents)/2]
	}
	if s.revision == 0 {
		s.revision, err = s.bucket.Create(ctx, s.Machine, value)
	} else {
		s.revision, err = s.bucket.Update(ctx, s.Machine, value, s.revision)
	}
	if err != nil {
		return fmt.Errorf("announcing the machine: %w", err)
	}
	return nil
}

// leave frees the name at once. If it fails, the silence does.
func (s *session) leave() {
	ctx, cancel := context.WithTimeout(context.Background(), 500*time.Millisecond)
	defer cancel()
	_ = s.announce(ctx, true)
}

// keepPresence announces this machine's agents and mirrors those of the others.
func (s *session) keepPresence(ctx context.Context) error {
	defer func() {
		for machine, p := range s.allPeers() {
			p.online = false
			s.mirror(machine, p)
		}
	}()
	watcher, err := s.bucket.WatchAll(ctx, jetstream.IgnoreDeletes())
	if err != nil {
		return fmt.Errorf("watching the machines: %w", err)
	}
	defer watcher.Stop() //nolint:errcheck // the server drops an idle watcher by itself
	ticker := time.NewTicker(look)
	defer ticker.Stop()

	// Stored beacons may be of any age, so only those that come live count as
	// online. Each link answers a new session with one, to be seen without delay.
	live, due, echoed := false, time.Now().Add(heartbeat), time.Now()
	for {
		changed := false
		select {
		case entry, open := <-watcher.Updates():
			switch {
			case !open:
				return errors.New("the watch on the machines ended")
			case entry == nil:
				live, changed = true, true
			case entry.Key() == s.Machine:
				echoed = time.Now()
			case s.hear(entry, live):
				changed = true
			}
		case <-ticker.C:
			if time.Since(echoed) > silence {
				return errors.New("the server no longer passes on presence")
			}
			for machine, p := range s.allPeers() {
				if p.online && time.Since(p.heard) > silence {
					p.online = false
					s.mirror(machine, p)
				}
			}
			roster, _ := s.folder.Roster()
			changed = time.Until(due) < look/2 || !reflect.DeepEqual(roster, s.announced)
		case <-ctx.Done():
			return ctx.Err()
		}
		if changed {
			if err := s.announce(ctx, false); err != nil {
				return err
			}
			due = time.Now().Add(heartbeat)
		}
	}
}

// hear takes in a beacon, and reports whether it begins a session that is to be answered.
func (s *session) hear(entry jetstream.KeyValueEntry, live bool) (answer bool) {
	machine, p := entry.Key(), peer{heard: time.Now()}
	if err := errors.Join(s.checkMachine(machine), json.Unmarshal(entry.Value(), &p.beacon)); err != nil {
		s.setAside(machine, entry.Value(), err)
		return false
	}
	before := s.peer(machine)
	p.online = live && !p.Left
	s.mirror(machine, p)
	return p.online && (!before.online || before.Session != p.Session)
}

func (s *session) mirror(machine string, p peer) {
	s.mu.Lock()
	before := s.peers[machine]
	s.peers[machine] = p
	s.mu.Unlock()
	news := p.online != before.online || !reflect.DeepEqual(p.Agents, before.Agents)
	present, err := s.folder.Mirror(machine, p.Agents, p.online)
	if err != nil && news {
		s.Log.Warn().Err(err).Str("machine", machine).Msg("cannot show all of its agents")
	}
	if p.online && !before.online {
		s.Log.Info().Msgf("%s is online", machine)
	} else if before.online && !p.online {
		s.Log.Info().Msgf("%s is offline", machine)
	}
	if news {
		s.Show(present...)
	}
}
