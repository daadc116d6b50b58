package tools

import (
	"slices"
	"time"

	"earshot/cmd/internal/report"
)

// A hardlineEntry is a message with hardline-mcp's fields.
type hardlineEntry struct {
	MessageID string    `json:"message_id"`
	Sender    string    `json:"sender"`
	Recipient string    `json:"recipient"`
	Body      string    `json:"body"`
	CreatedAt time.Time `json:"created_at"`
	Acked     bool      `json:"acked"`
	// AckedAt is nil while it is unread.
	AckedAt *time.Time `json:"acked_at"`
	report.Cut
}

func hardlineFormat(ackedAt func(*report.Entry) *time.Time) entryFormat {
	return func(entry *report.Entry) any {
		at := ackedAt(entry)
		return hardlineEntry{
			MessageID: entry.ID,
			Sender:    entry.From,
			Recipient: entry.To,
			Body:      entry.Text,
			CreatedAt: entry.Time,
			Acked:     at != nil,
			AckedAt:   at,
			Cut:       entry.Cut,
		}
	}
}

// readAt returns when one recipient read a message, or nil. Callers take null for
// unread, so a message whose mark has no time gets its own.
func (c *call) readAt(name string, entry *report.Entry) *time.Time {
	if at, known := c.Mesh.View().ReadAt(name, entry.ID); known {
		return &at
	}
	if slices.Contains(entry.UnreadBy, name) || entry.UnreadOmitted > 0 {
		return nil
	}
	return new(entry.Time)
}

// readByAllAt returns when the last recipient read a message, or nil.
func (c *call) readByAllAt(entry *report.Entry) *time.Time {
	if len(entry.UnreadBy) > 0 {
		return nil
	}
	last := entry.Time
	for _, name := range entry.Recipients {
		if at, known := c.Mesh.View().ReadAt(name, entry.ID); known && at.After(last) {
			last = at
		}
	}
	return &last
}
