// Package report declares the JSON that tools return, which commands print with --json.
package report

import (
	"cmp"
	"slices"
	"time"

	"earshot/cmd/internal/ask"
	"earshot/mesh"
	"earshot/mesh/replica"
	"earshot/mesh/view"
)

// Cut says that a text goes on, and at which byte history continues it.
type Cut struct {
	Truncated  bool `json:"truncated,omitempty"`
	NextOffset int  `json:"next_offset,omitempty"`
	// ForTheRest names the call that returns the rest.
	ForTheRest string `json:"for_the_rest,omitempty"`
}

// A Message is mail as it is handed over.
type Message struct {
	mesh.Message
	// At repeats Time, only for callers of earshot-mcp.
	At time.Time `json:"at,omitzero"`
	Cut
}

// Mail is the result of messages, and rides on other results.
type Mail struct {
	Replies []string `json:"replies,omitzero"`
	// Unanswered names the recipients that a wait has had no answer from, and UnansweredOmitted counts those left out.
	Unanswered        []string `json:"unanswered,omitempty"`
	UnansweredOmitted int      `json:"unanswered_omitted,omitempty"`

	Messages  []Message `json:"messages,omitzero"`
	Remaining *int      `json:"remaining,omitempty"`
	// Damaged counts the damaged lines that were passed over, any of which may have been mail.
	Damaged int `json:"damaged,omitempty"`
	// Hint says how to get mail that is only counted.
	Hint     string `json:"hint,omitempty"`
	NewPings int    `json:"new_pings,omitempty"`
}

// MailOf reports a batch that a reader in a project asked for.
func MailOf(batch *mesh.Batch, want mesh.Want, reader mesh.Project) Mail {
	mail := Mail{Messages: []Message{}, Remaining: &batch.Remaining, Damaged: batch.Damaged}
	for _, message := range batch.Messages {
		mail.Messages = append(mail.Messages, Message{Message: message.SeenFrom(reader)})
	}
	if want.AnswersTo != nil {
		mail.Replies = append([]string{}, batch.Replies...)
		mail.Unanswered = batch.Unanswered
	}
	return mail
}

// Sent is the result of send.
type Sent struct {
	mesh.Receipt
	// Omitted and ClosedOmitted count what is left out of Recipients and Closed.
	Omitted       int            `json:"omitted,omitempty"`
	ClosedOmitted int            `json:"closed_omitted,omitempty"`
	Deliveries    []ask.Delivery `json:"deliveries,omitempty"`
	// Note says what Withdrawn means.
	Note string `json:"note,omitempty"`
}

// SentOf reports a send.
func SentOf(receipt mesh.Receipt) Sent {
	sent := Sent{Receipt: receipt}
	if len(receipt.Withdrawn) > 0 {
		sent.Note = "The request was withdrawn, so stop working on it. Your message went as ordinary mail."
	}
	return sent
}

// An OwedRequest is an open request that an earlier session under the caller's name has read.
type OwedRequest struct {
	ID   string `json:"id"`
	From string `json:"from"`
	// Text is only its start. History has the rest.
	Text string `json:"text"`
}

// Owed is part of the results of join and messages.
type Owed struct {
	Owed        []OwedRequest `json:"owed,omitempty"`
	OwedOmitted int           `json:"owed_omitted,omitempty"`
	// OwedHint says what to do with them.
	OwedHint string `json:"owed_hint,omitempty"`
}

// Requests is the result of the command requests.
type Requests struct {
	Requests []view.Job `json:"requests"`
}

// Acked is the result of ack.
type Acked struct {
	Acked int `json:"acked"`
	// WithdrawnFrom names those who were told to stop, and WithdrawnFromOmitted counts the names left out.
	WithdrawnFrom        []string `json:"withdrawn_from,omitempty"`
	WithdrawnFromOmitted int      `json:"withdrawn_from_omitted,omitempty"`
}

// An Entry is a message in the history.
type Entry struct {
	view.Entry
	Cut
	// UnreadOmitted counts the names left out of UnreadBy.
	UnreadOmitted int `json:"unread_by_omitted,omitempty"`
	// OwedByOmitted does so for OwedBy.
	OwedByOmitted int `json:"owed_by_omitted,omitempty"`
}

// History is the result of history.
type History struct {
	History    []Entry `json:"history"`
	NextBefore string  `json:"next_before,omitempty"`
	SkippedLogs
}

// SkippedLogs says what a page of history lacks.
type SkippedLogs struct {
	// Skipped has a sentence for each log that could not be read.
	Skipped []string `json:"skipped,omitempty"`
	// SkippedOmitted counts the sentences left out of Skipped.
	SkippedOmitted int `json:"skipped_omitted,omitempty"`
}

// HistoryOf reports a page to a reader in a project.
func HistoryOf(page view.Page, reader mesh.Project) History {
	history := History{History: []Entry{}, NextBefore: page.NextBefore, SkippedLogs: SkippedLogs{Skipped: page.Skipped}}
	for _, entry := range page.Entries {
		entry.Message = entry.SeenFrom(reader)
		history.History = append(history.History, Entry{Entry: entry})
	}
	return history
}

// Lookup reports one message, with its text from a byte offset on.
func Lookup(m *mesh.Mesh, id string, offset int, reader mesh.Project) (History, error) {
	entry, err := m.View().Lookup(id, offset)
	return HistoryOf(view.Page{Entries: []view.Entry{entry}}, reader), err
}

// A Roster lists agents, those online first.
type Roster struct {
	Agents  []view.Agent `json:"agents"`
	Omitted int          `json:"omitted,omitempty"`
}

// ProjectFirst moves a project's agents to the front, and otherwise keeps the order.
func ProjectFirst(agents []view.Agent, project mesh.Project) []view.Agent {
	if project.Name == "" {
		return agents
	}
	return MoveToFront(agents, func(agent view.Agent) bool { return agent.Project == project.Name })
}

// MoveToFront returns a copy in which the items that matter most come first, for a list that may be cut short.
func MoveToFront[T any](items []T, matters func(T) bool) []T {
	front := slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !matters(item) })
	back := slices.DeleteFunc(slices.Clone(items), matters)
	return append(front, back...)
}

// Agents is the result of agents.
type Agents struct {
	You string `json:"you"`
	Roster
}

// Pinged is the result of emit_change_ping.
type Pinged struct {
	ID string `json:"id"`
}

// Pings is the result of get_latest_pings.
type Pings struct {
	Pings   []mesh.Ping `json:"pings"`
	Omitted int         `json:"omitted,omitempty"`
}

// Health is the result of health.
type Health struct {
	// Name, Wake and Delivery describe the caller.
	Name     string `json:"name"`
	Wake     string `json:"wake,omitempty"`
	Delivery string `json:"delivery,omitempty"`
	// Hooks says why the hooks of the caller's CLI do not run.
	Hooks string `json:"hooks,omitempty"`

	Version  string `json:"version"`
	Folder   string `json:"folder"`
	Writable bool   `json:"writable"`
	Problem  string `json:"problem,omitempty"`
	Paused   bool   `json:"paused,omitempty"`
	Tmux     string `json:"tmux"`
	// Link is nil for a folder that has never had one.
	Link *replica.LinkStatus `json:"link,omitempty"`
	Roster
}

// HealthOf examines what all callers share. list is the mesh's Agents or Roster.
func HealthOf(m *mesh.Mesh, tmux, version string, list func() ([]view.Agent, error)) Health {
	writeErr := m.Writable()
	agents, listErr := list()
	health := Health{
		Version:  version,
		Folder:   m.Dir(),
		Writable: writeErr == nil,
		Paused:   m.Paused(),
		Tmux:     tmux,
		Link:     m.LinkStatus(),
		Roster:   Roster{Agents: append([]view.Agent{}, agents...)},
	}
	if err := cmp.Or(writeErr, listErr); err != nil {
		health.Problem = err.Error()
	}
	return health
}
