package presence

import (
	"bytes"
	"time"

	"earshot/logs"
	"earshot/logs/confined"
	"earshot/mesh/mail"
)

// A Watch is the file watch.json: whether anything can fall due, and which process sees to that.
type Watch struct {
	Wanted bool `json:"wanted,omitempty"`
	// Names has the askers of open requests and the agents that are being started. IsComplete says that the logs have been searched for them.
	Names      []string `json:"names,omitempty"`
	IsComplete bool     `json:"complete,omitempty"`
	Keeper     *Keeper  `json:"keeper,omitempty"`
	// Seen is the last heartbeat of any keeper. It is zero after one that ended with nothing to fall due.
	Seen time.Time `json:"seen,omitzero"`
}

// A Keeper is the process that keeps the watch.
type Keeper struct {
	Token string `json:"token"`
	logs.Process
	// Rank lets a process that is fitter for it take the watch over.
	Rank int `json:"rank,omitempty"`
}

// IsKept reports whether a keeper's heartbeats still come.
func (w Watch) IsKept(now time.Time) bool {
	return w.Keeper != nil && Within(OfflineAfter, w.Seen, now) && w.Keeper.Liveness() != logs.Dead
}

func (s *Store) watchPath() confined.Path { return s.file("watch.json") }

// Watch reads the file. One that is missing or damaged records nothing.
func (s *Store) Watch() Watch { return readOrZero[Watch](s.watchPath()) }

// UpdateWatch applies change under the file's lock, and returns the result.
func (s *Store) UpdateWatch(change func(*Watch)) (watch Watch, err error) {
	err = s.underWatchLock(func() error {
		watch = s.Watch()
		change(&watch)
		// In place, as a profile is. Whoever reads it half-written looks again under the lock.
		return s.watchPath().WriteFile(logs.Encode(watch))
	})
	return watch, err
}

// Findings is the file findings.json.
type Findings struct {
	mail.Findings
	// Dismissed lists the stalls that the person wants to see no more.
	Dismissed []mail.Part `json:"dismissed,omitempty"`
}

func (s *Store) findingsPath() confined.Path { return s.file("findings.json") }

// FindingsPath returns the file, for telling when it changes.
func (s *Store) FindingsPath() string { return s.findingsPath().String() }

// Findings reads the file. One that is missing or damaged records nothing.
func (s *Store) Findings() Findings { return readOrZero[Findings](s.findingsPath()) }

// UpdateFindings applies change under the watch's lock.
func (s *Store) UpdateFindings(change func(*Findings)) error {
	return s.underWatchLock(func() error {
		findings := s.Findings()
		before := logs.Encode(findings)
		change(&findings)
		after := logs.Encode(findings)
		if bytes.Equal(before, after) {
			return nil
		}
		draft := s.file("findings.json.new")
		if err := draft.WriteFile(after); err != nil {
			return err
		}
		return logs.WhenNotBusy(func() error { return draft.Rename(s.findingsPath()) })
	})
}

func (s *Store) underWatchLock(write func() error) error {
	if s.BeforeWrite != nil {
		if err := s.BeforeWrite(); err != nil {
			return err
		}
	}
	lock, err := s.folder.Lock("all", "watch")
	if err != nil {
		return s.explain(err)
	}
	defer lock.Release()
	return s.explain(write())
}
