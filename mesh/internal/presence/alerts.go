package presence

import (
	"slices"
	"time"

	"earshot/logs"
	"earshot/logs/confined"
)

// AlertsPerMinute keeps a runaway agent from flooding the person.
const AlertsPerMinute = 10

// Alerts is the file alerts.json.
type Alerts struct {
	// Times has those of the last minute.
	Times []time.Time `json:"times,omitempty"`
	// Failure and FailedAt are set if the last one failed.
	Failure  string    `json:"failure,omitempty"`
	FailedAt time.Time `json:"failed_at,omitzero"`
}

func (a Alerts) recent(now time.Time) []time.Time {
	return slices.DeleteFunc(slices.Clone(a.Times), func(then time.Time) bool { return !Within(time.Minute, then, now) })
}

// IsSpent reports whether the last minute has had all its alerts.
func (a Alerts) IsSpent(now time.Time) bool { return len(a.recent(now)) >= AlertsPerMinute }

// Spend counts one more alert, unless the minute is spent.
func (a *Alerts) Spend(now time.Time) bool {
	if a.IsSpent(now) {
		return false
	}
	a.Times = append(a.recent(now), now)
	return true
}

func (s *Store) alertsPath() confined.Path { return s.file("alerts.json") }

// Alerts reads the file. One that is missing or damaged records nothing.
func (s *Store) Alerts() Alerts { return readOrZero[Alerts](s.alertsPath()) }

// UpdateAlerts applies change under the file's lock.
func (s *Store) UpdateAlerts(change func(*Alerts)) error {
	lock, err := s.folder.Lock("all", "alert")
	if err != nil {
		return s.explain(err)
	}
	defer lock.Release()

	alerts := s.Alerts()
	change(&alerts)
	// In place, since a rename fails on Windows while someone reads. Only readers under the lock must be right.
	return s.explain(s.alertsPath().WriteFile(logs.Encode(alerts)))
}
