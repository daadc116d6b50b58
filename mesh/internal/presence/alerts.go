package presence

import "earshot/mesh/internal/alerts"

const alertsFile = "alerts.json"

// Alerts reads the file. One that is missing or damaged records nothing.
func (s *Store) Alerts() alerts.Queue { return readOrZero[alerts.Queue](s.file(alertsFile)) }

// UpdateAlerts applies change under the file's lock.
func (s *Store) UpdateAlerts(change func(*alerts.Queue)) error {
	_, err := updateFile(s, "alert", alertsFile, change)
	return err
}
