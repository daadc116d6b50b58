package link

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"sync"
	"time"

	"earshot/internal/clock"
)

// A peer is another machine. Whether it is online goes by our own clock alone.
type peer struct {
	beacon
	online bool
	heard  time.Time
}

// peers holds the machines that a session has heard of.
type peers struct {
	// updating is held while a peer is changed and mirrored to the folder. Take it before mu.
	updating sync.Mutex

	mu     sync.Mutex
	byName map[string]peer
}

func newPeers() *peers { return &peers{byName: map[string]peer{}} }

func (p *peers) get(machine string) peer {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.byName[machine]
}

func (p *peers) set(machine string, state peer) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.byName[machine] = state
}

func (p *peers) all() map[string]peer {
	p.mu.Lock()
	defer p.mu.Unlock()
	return maps.Clone(p.byName)
}

// expirePeers takes the machines that have fallen silent for offline.
func (s *session) expirePeers(ctx context.Context) error {
	for clock.Sleep(ctx, scanInterval) {
		s.markOffline(func(p peer) bool { return time.Since(p.heard) > silence })
	}
	return nil
}

// watchPeers mirrors the other machines' agents into the folder. A machine is online only by a beacon that comes
// live, since a stored one may be of any age. So that nobody waits for a heartbeat, each link answers a new session.
func (s *session) watchPeers(ctx context.Context) error {
	defer s.markOffline(func(peer) bool { return true })
	live := false
	deliver := func(key storedBeacon) {
		if key.machine == s.address.machine {
			signal(s.announcer.echoed)
			return
		}
		p := peer{heard: time.Now()}
		err := errors.Join(s.address.checkPeer(key.machine), json.Unmarshal(key.value, &p.beacon))
		if err != nil {
			s.setAside(key.machine, key.value, err)
			return
		}
		p.online = live && !p.Left
		s.hear(key.machine, p)
	}
	caughtUp := func() {
		live = true
		signal(s.announcer.asked)
	}
	err := s.broker.watchBeacons(ctx, deliver, caughtUp)
	return fmt.Errorf("watching the machines: %w", err)
}

func (s *session) hear(machine string, p peer) {
	s.peers.updating.Lock()
	defer s.peers.updating.Unlock()
	before := s.peers.get(machine)
	s.mirror(machine, p)
	if p.online && (!before.online || before.Session != p.Session) {
		signal(s.announcer.asked)
	}
}

func (s *session) markOffline(gone func(peer) bool) {
	s.peers.updating.Lock()
	defer s.peers.updating.Unlock()
	for machine, p := range s.peers.all() {
		if p.online && gone(p) {
			p.online = false
			s.mirror(machine, p)
		}
	}
}

func (s *session) mirror(machine string, p peer) {
	before := s.peers.get(machine)
	s.peers.set(machine, p)
	present, err := s.folder.Mirror(machine, p.Agents, p.online)
	if p.online == before.online && reflect.DeepEqual(p.Agents, before.Agents) {
		return
	}
	if err != nil {
		s.log.Warn().Err(err).Str("machine", machine).Msg("cannot show all of its agents")
	}
	if p.online && !before.online {
		s.log.Info().Msgf("%s is online", machine)
	}
	if before.online && !p.online {
		s.log.Info().Msgf("%s is offline", machine)
	}
	s.show(present...)
}
