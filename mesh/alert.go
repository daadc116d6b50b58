package mesh

import (
	"time"

	"earshot/mesh/internal/presence"
)

// AlertsPerMinute is how many alerts [Mesh.SpendAlert] allows, among all of a folder's processes.
const AlertsPerMinute = presence.AlertsPerMinute

// The values of Alert.Kind.
const (
	// AlertMessage is for mail to [Human] that is not quiet.
	AlertMessage = "message"
	// AlertBlocked is for an agent that has been on a dialog for 30 s.
	AlertBlocked = "blocked"
	// AlertLimited is for an agent that owes an answer and has reached a usage or rate limit.
	AlertLimited = "limited"
	// AlertStalled is for requests on which nobody has been working for 60 s.
	AlertStalled = "stalled"
)

// An Alert is a reason to call the person. It comes once, through [Options.OnAlert]
// of the process that stores the message or holds the blocked agent's session.
type Alert struct {
	Kind string `json:"kind"`
	From string `json:"from"`
	Text string `json:"text"`
	// ID is the message's. It is empty for AlertBlocked.
	ID string `json:"id"`
}

// alertOfMail follows the storing of a received copy in the named log.
func (m *Mesh) alertOfMail(name string, message Message) {
	if name == Human && !message.Quiet {
		m.options.OnAlert(m.mailAlert(message))
	}
}

func (m *Mesh) mailAlert(message Message) Alert {
	return Alert{Kind: AlertMessage, From: message.From, Text: m.mail.Redactions().Clean(message).Text, ID: message.ID}
}

// AlertStatus is how the recent alerts of all processes went.
type AlertStatus struct {
	// Spent says that the last minute has had all its alerts.
	Spent bool `json:"spent,omitempty"`
	// Failure says why the last alert did not reach the person, and FailedAt when. It is empty if that one did.
	Failure  string    `json:"failure,omitempty"`
	FailedAt time.Time `json:"failed_at,omitzero"`
}

// AlertStatus takes no lock.
func (m *Mesh) AlertStatus() AlertStatus {
	alerts := m.profiles.Alerts()
	return AlertStatus{Spent: alerts.IsSpent(m.now()), Failure: alerts.Failure, FailedAt: alerts.FailedAt}
}

// SpendAlert counts an alert that is about to be passed on. It returns false if that would be one too many.
func (m *Mesh) SpendAlert() (allowed bool, err error) {
	err = m.profiles.UpdateAlerts(func(alerts *presence.Alerts) { allowed = alerts.Spend(m.now()) })
	return allowed, err
}

// NoteAlert records how an alert went, for [Mesh.AlertStatus]. The failure, if any, must hold none of the message.
func (m *Mesh) NoteAlert(failure error) error {
	return m.profiles.UpdateAlerts(func(alerts *presence.Alerts) {
		alerts.Failure = ""
		alerts.FailedAt = time.Time{}
		if failure != nil {
			alerts.Failure = failure.Error()
			alerts.FailedAt = m.now().Truncate(time.Second)
		}
	})
}
