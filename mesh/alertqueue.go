package mesh

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"earshot/mesh/internal/alerts"
	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/mailbox"
	"earshot/mesh/internal/presence"
	"earshot/mesh/view"
)

// This file keeps the alerts that are on their way to the person. The rules are in package alerts.

// AlertsPerMinute is how many alerts go out in a minute, among all of a folder's processes. More are folded into one.
const AlertsPerMinute = alerts.PerMinute

// MostUrgent stands in a folded alert's text, between the count and the start of the most urgent one's.
const MostUrgent = "The most urgent: "

// An AlertPace is what a way to the person asks for, beyond [AlertsPerMinute].
type AlertPace = alerts.Pace

// ExpectAlert is for [Options.BeforeAlert]. If [Mesh.QueueAlert] does not follow although the cause is stored, the watch queues the alert.
func (m *Mesh) ExpectAlert(alert Alert) error {
	return m.changeAlerts(func(q *alerts.Queue) { q.Expect(m.now(), alert.item()) })
}

// QueueAlert keeps an alert until it has reached the person. It reports whether [Mesh.DeliverAlerts] has work now.
func (m *Mesh) QueueAlert(alert Alert, pace AlertPace) (isDue bool, err error) {
	err = m.changeAlerts(func(q *alerts.Queue) {
		now := m.now()
		for part := alert.joins; part != nil; part = part.joins {
			q.Unexpect(part.item().Cause)
		}
		q.Add(now, pace, alert.item())
		isDue = len(q.Due(now, pace)) > 0
	})
	return isDue, err
}

// changeAlerts also asks for the watch, whose [Chore] should call [Mesh.TendAlerts]. Any other process may be killed before it has delivered.
func (m *Mesh) changeAlerts(change func(*alerts.Queue)) error {
	err := m.profiles.UpdateAlerts(change)
	if err == nil {
		m.WantWatch()
	}
	return err
}

func (a Alert) item() alerts.Item {
	item := alerts.Item{Cause: alerts.Cause{Kind: a.Kind, From: a.From, ID: a.ID}, Urgency: a.urgency()}
	if a.Kind != AlertMessage || a.joins != nil {
		item.Text = ident.Clip(a.Text, 2000)
	}
	return item
}

func (a Alert) urgency() alerts.Urgency {
	switch {
	case a.IsUrgent():
		return alerts.Urgent
	case a.Kind == AlertMessage && a.Notice == "" && !a.Failed:
		return alerts.Plain
	}
	return alerts.Notable
}

// HasAlerts reports whether any alert is still to be told or repeated.
func (m *Mesh) HasAlerts() bool { return !m.profiles.Alerts().IsEmpty() }

// TendAlerts drops the alerts whose causes are over. It reports whether [Mesh.DeliverAlerts] has work that
// nobody has taken up, and whether any is still to come.
func (m *Mesh) TendAlerts(pace AlertPace) (isDue, isPending bool) {
	const headStart = 2 * time.Second // for the process that has raised an alert
	q, err := m.waitingAlerts()
	m.report.Note("dropping the alerts that are over", err)
	return len(q.Due(m.now(), pace)) > 0 && len(q.Due(m.now().Add(-headStart), pace)) > 0, !q.IsEmpty()
}

// DeliverAlerts passes on all that is due, one at a time, unless another process is doing so. deliver must return
// within 15 s, and its error must hold no secret and none of the alert. What is left over is for the watch.
func (m *Mesh) DeliverAlerts(pace AlertPace, deliver func(Alert) error) error {
	for {
		q, err := m.waitingAlerts()
		var delivery alerts.Delivery
		isClaimed := false
		if err == nil && len(q.Items) > 0 {
			err = m.profiles.UpdateAlerts(func(q *alerts.Queue) {
				q.Items = slices.DeleteFunc(q.Items, isForged)
				delivery, isClaimed = q.Claim(m.now(), pace)
			})
		}
		if err != nil || !isClaimed {
			return err
		}
		failure := ""
		if err := deliver(m.alertOfDelivery(delivery)); err != nil {
			failure = err.Error()
		}
		if err := m.profiles.UpdateAlerts(func(q *alerts.Queue) { q.Settle(m.now(), pace, delivery, failure) }); err != nil {
			return err
		}
	}
}

// isForged tells an item that earshot cannot have written. A notify program may trust these fields to be single words.
func isForged(item alerts.Item) bool {
	isKind := slices.Contains([]string{AlertMessage, AlertBlocked, AlertLimited, AlertStalled}, item.Kind)
	return !isKind || !ident.IsSpelled(item.From) || item.ID != "" && !ident.ValidID(item.ID)
}

// waitingAlerts returns the queue, after adopting the alerts that never came, and dropping those that are late and whose causes no longer wait.
func (m *Mesh) waitingAlerts() (alerts.Queue, error) {
	now := m.now()
	q := m.profiles.Alerts()
	hasAdopted := q.Adopt(now)
	if len(q.Items) == 0 {
		return q, nil
	}
	inbox, err := m.mail.Inbox(Human)
	if err != nil {
		return m.profiles.Alerts(), nil //nolint:nilerr // then all may still wait
	}
	defer inbox.Close()
	var over []alerts.Item
	for _, item := range q.Items {
		if item.IsLate(now) && !m.stillWaits(item, inbox) {
			over = append(over, item)
		}
	}
	if len(over) == 0 && !hasAdopted {
		return q, nil
	}
	q.Drop(over)
	return q, m.profiles.UpdateAlerts(func(q *alerts.Queue) {
		q.Adopt(now)
		q.Drop(over)
	})
}

// stillWaits reports whether an alert's cause lasts. A question does until it is answered, and other mail until it is read.
func (m *Mesh) stillWaits(item alerts.Item, inbox *mailbox.Inbox) bool {
	switch item.Kind {
	case AlertMessage:
		if item.Urgency != alerts.Urgent {
			return inbox.IsUnread(item.ID)
		}
		isOwed := slices.ContainsFunc(inbox.Owed(), func(request mailbox.Request) bool { return request.ID == item.ID })
		return isOwed || inbox.IsUnread(item.ID) && m.stillLies(m.messageOf(item), inbox)
	case AlertBlocked, AlertLimited:
		a, err := m.View().Agent(item.From)
		if err == nil && !a.Online && m.profiles.Profile(a.Name).Owned(m.now()) {
			return true // its session has yet to show itself, as after a sleep
		}
		isSame := !a.ActivitySince.After(item.Raised)
		if item.Kind == AlertBlocked {
			return isSame && a.IsOnDialog()
		}
		return isSame && a.IsHeldUpByLimit() || a.Owes > 0 && m.reach(a.Name).Report.MayBeLimited
	case AlertStalled:
		return len(m.stallsOf(item)) > 0
	}
	return false
}

// stillLies reports whether a message is a notice about an open request of the person's, on which work has not gone on.
func (m *Mesh) stillLies(notice Message, inbox *mailbox.Inbox) bool {
	isOpen := slices.ContainsFunc(inbox.Asked(), func(r mailbox.Request) bool { return r.ID == notice.ReplyTo && r.Peer == notice.From })
	if notice.Notice == "" || !isOpen {
		return false
	}
	worker := m.party(notice.From, m.profiles.Pauses())
	return worker.Report.Since.Sub(notice.Time) < time.Second && !worker.StoppedAt.After(notice.Time) // the end of a turn brings its notice at once
}

// stallsOf returns those that last among the stalls of an alert, which has all that came together.
func (m *Mesh) stallsOf(item alerts.Item) []view.Stall {
	return slices.DeleteFunc(m.View().Stalls(), func(stall view.Stall) bool {
		isNamed := slices.ContainsFunc(stall.Waits, func(wait view.Wait) bool { return wait.Request == item.ID })
		return !isNamed && !presence.Within(3*time.Second, stall.Since, item.Raised)
	})
}

// alertOfDelivery makes one alert of the most urgent item, with the count of all.
func (m *Mesh) alertOfDelivery(d alerts.Delivery) Alert {
	item := d.Items[0]
	alert := Alert{Kind: item.Kind, From: item.From, Text: item.Text, ID: item.ID}
	if item.Kind == AlertMessage {
		alert = m.mailAlert(m.messageOf(item))
	}
	if item.Text != "" {
		alert.Text = item.Text
	}
	if item.Kind == AlertStalled && d.IsRepeat() {
		if stalls := m.stallsOf(item); len(stalls) > 0 { // some of them may be over
			alert = alertOfStalls(stalls)
		}
	}
	alert.Repeat = d.IsRepeat()
	if d.Count() > 1 {
		alert.Count = d.Count()
		alert.Text = fmt.Sprintf("%s %d alerts in one. %s%s", mailbox.NoticePrefix, alert.Count, MostUrgent, startOfAlert(alert.Text))
	}
	return alert
}

func startOfAlert(text string) string {
	const most = 600
	text = strings.TrimPrefix(text, mailbox.NoticePrefix+" ")
	if len(text) > most {
		return ident.Clip(text, most) + "…"
	}
	return text
}

func (m *Mesh) messageOf(item alerts.Item) Message {
	l := m.mail.LogSet()
	defer l.Close()
	r, found := l.Find(Human, item.ID, mailbox.KindReceived)
	if !found {
		return Message{ID: item.ID, From: item.From, Text: mailbox.NoticePrefix + " A message has come, and cannot be read: run `earshot check`."}
	}
	r.Text = l.Log(Human).TextOf(r.ID, r.Text, r.End)
	return r.Message
}

// AlertStatus is how the recent alerts of all processes went.
type AlertStatus struct {
	// Spent says that the last minute has had all its alerts.
	Spent bool `json:"spent,omitempty"`
	// Held lists the ids of the mail whose alerts a limit has kept back.
	Held []string `json:"-"`
	// Failure says why the last alert did not reach the person, and FailedAt when. It is empty if that one did.
	Failure  string    `json:"failure,omitempty"`
	FailedAt time.Time `json:"failed_at,omitzero"`
}

// AlertStatus takes no lock.
func (m *Mesh) AlertStatus() AlertStatus {
	q := m.profiles.Alerts()
	status := AlertStatus{Spent: q.IsSpent(m.now()), Failure: q.Failure, FailedAt: q.FailedAt.Truncate(time.Second)}
	for _, item := range q.Items {
		if item.Held && item.Told.IsZero() {
			status.Held = append(status.Held, item.ID)
		}
	}
	return status
}
