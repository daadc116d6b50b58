package tools

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"earshot/cmd/internal/report"
	"earshot/mesh"
)

type hardlineEntry report.Entry

func hardlineFormat(entry *report.Entry) any { return (*hardlineEntry)(entry) }

func (e *hardlineEntry) MarshalJSON() ([]byte, error) {
	type wire struct {
		MessageID string    `json:"message_id"`
		Sender    string    `json:"sender"`
		Recipient string    `json:"recipient"`
		Body      string    `json:"body"`
		CreatedAt time.Time `json:"created_at"`
		Acked     bool      `json:"acked"`
		report.Cut
	}
	return encode(wire{
		MessageID: e.ID,
		Sender:    e.From,
		Recipient: e.To,
		Body:      e.Text,
		CreatedAt: e.Time,
		Acked:     len(e.UnreadBy) == 0,
		Cut:       e.Cut,
	}), nil
}

func hardlineHistory(c *call, in guestHistoryInput) (messageList, error) {
	return c.guestHistory(in, hardlineFormat)
}

type hardlineInboxInput struct {
	Agent      string `json:"agent"`
	UnreadOnly *bool  `json:"unread_only,omitempty" help:"Default true"`
}

func hardlineInbox(c *call, in hardlineInboxInput) (messageList, error) {
	reader, err := c.Mesh.Guest(in.Agent)
	if err != nil {
		return messageList{}, err
	}
	if in.UnreadOnly == nil || *in.UnreadOnly {
		return c.hardlineUnread(reader)
	}
	list, err := c.guestPage(mesh.Query{Agent: reader.Name(), ReceivedOnly: true}, hardlineFormat)
	slices.Reverse(list.Messages)
	return list, err
}

// hardlineUnread lists the oldest unread messages, and leaves them unread.
func (c *call) hardlineUnread(reader *mesh.Session) (messageList, error) {
	unreadBy := []string{reader.Name()}
	entryOf := func(message mesh.Message) *report.Entry {
		return &report.Entry{Entry: mesh.Entry{Message: message, UnreadBy: unreadBy}}
	}
	budget := budget{room: listRoom, mostRoom: true}
	fits := func(message mesh.Message) bool { return budget.admit(message.Text, hardlineFormat(entryOf(message))) }
	batch, err := reader.Fetch(c.ctx, mesh.Want{Peek: true, Fits: fits})
	if err != nil {
		return messageList{}, err
	}
	var unread report.History
	for _, message := range batch.Messages {
		entry := entryOf(message)
		c.fitEntry(entry, hardlineFormat, 0, listRoom)
		unread.History = append(unread.History, *entry)
	}
	list := listOf(unread, hardlineFormat)
	list.More = batch.Remaining > 0
	return list, batch.Done(false)
}

type hardlineAckInput struct {
	MessageID string `json:"message_id"`
}

type hardlineAckResult struct {
	OK bool `json:"ok"`
	// UnreadBy lists the recipients that fetch their own mail: live sessions, and agents on other machines.
	UnreadBy []string `json:"unread_by,omitempty"`
}

// hardlineAck marks a message for all its recipients, since the call does not say who is reading.
func hardlineAck(c *call, in hardlineAckInput) (hardlineAckResult, error) {
	entry, err := c.Mesh.Lookup(in.MessageID, 0)
	if err != nil {
		return hardlineAckResult{}, err
	}
	var stillUnread []string
	var firstFailure error
	for _, name := range entry.UnreadBy {
		err := c.ackAs(name, entry.ID)
		if errors.Is(err, mesh.ErrRefused) {
			stillUnread = append(stillUnread, name)
		} else {
			firstFailure = cmp.Or(firstFailure, err)
		}
	}
	stillUnread, _ = fitting(stillUnread, listRoom)
	return hardlineAckResult{OK: true, UnreadBy: stillUnread}, firstFailure
}

func (c *call) ackAs(name, id string) error {
	guest, err := c.Mesh.Guest(name)
	if err != nil {
		return err
	}
	return guest.Ack([]string{id})
}
