package presence

import (
	"bytes"

	"earshot/logs"
	"earshot/logs/confined"
	"earshot/mesh/internal/alerts"
)

func (s *Store) alertsPath() confined.Path { return s.file("alerts.json") }

// Alerts reads the file. One that is missing or damaged records nothing.
func (s *Store) Alerts() alerts.Queue { return readOrZero[alerts.Queue](s.alertsPath()) }

// UpdateAlerts applies change under the file's lock.
func (s *Store) UpdateAlerts(change func(*alerts.Queue)) error {
	lock, err := s.folder.Lock("all", "alert")
	if err != nil {
		return s.explain(err)
	}
	defer lock.Release()

	queue := s.Alerts()
	before := logs.Encode(queue)
	change(&queue)
	after := logs.Encode(queue)
	if bytes.Equal(before, after) {
		return nil
	}
	// In place, since a rename fails on Windows while someone reads. Only readers under the lock must be right.
	return s.explain(s.alertsPath().WriteFile(after))
}
