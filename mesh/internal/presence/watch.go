package presence

import (
	"time"

	"earshot/logs"
	"earshot/mesh/mail"
)

const (
	watchFile    = "watch.json"
	findingsFile = "findings.json"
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

// Watch reads the file. One that is missing or damaged records nothing.
func (s *Store) Watch() Watch { return readOrZero[Watch](s.file(watchFile)) }

// UpdateWatch applies change under the file's lock, and returns the result.
func (s *Store) UpdateWatch(change func(*Watch)) (Watch, error) {
	return updateFile(s, "watch", watchFile, change)
}

// Findings is the file findings.json.
type Findings struct {
	mail.Findings
	// Dismissed lists the stalls that the person wants to see no more.
	Dismissed []mail.Part `json:"dismissed,omitempty"`
}

// FindingsPath returns the file, for telling when it changes.
func (s *Store) FindingsPath() string { return s.file(findingsFile).String() }

// Findings reads the file. One that is missing or damaged records nothing.
func (s *Store) Findings() Findings { return readOrZero[Findings](s.file(findingsFile)) }

// UpdateFindings applies change under the watch's lock.
func (s *Store) UpdateFindings(change func(*Findings)) error {
	_, err := updateFile(s, "watch", findingsFile, change)
	return err
}
