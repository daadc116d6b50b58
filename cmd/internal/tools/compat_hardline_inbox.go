package tools

import (
	"cmp"
	"errors"
	"time"

	"earshot/cmd/internal/report"
	"earshot/mesh"
	"earshot/mesh/view"
)

func hardlineHistory(c *call, in guestHistoryInput) (messageList, error) {
	return c.guestHistory(in, hardlineFormat(c.readByAllAt))
}

type hardlineInboxInput struct {
	Agent      string `json:"agent"`
	UnreadOnly *bool  `json:"unread_only,omitempty" help:"Default true"`
	After      string `json:"after,omitempty" help:"A next_after, which goes on through read and unread alike"`
}

func hardlineInbox(c *call, in hardlineInboxInput) (messageList, error) {
	reader, err := c.Mesh.Guest(in.Agent)
	if err != nil {
		return messageList{}, err
	}
	unreadOnly := in.UnreadOnly == nil || *in.UnreadOnly
	if unreadOnly && in.After == "" {
		return c.hardlineUnread(reader)
	}
	query := view.Query{Agent: reader.Name(), ReceivedOnly: true, OldestFirst: true, Before: in.After}
	format := hardlineFormat(func(entry *report.Entry) *time.Time { return c.readAt(reader.Name(), entry) })
	list, err := c.guestPage(query, format)
	list.NextAfter = list.NextBefore
	list.NextBefore = ""
	return list, err
}

// hardlineUnread lists the oldest unread messages, and leaves them unread.
func (c *call) hardlineUnread(reader *mesh.Session) (messageList, error) {
	unreadBy := []string{reader.Name()}
	entryOf := func(message mesh.Message) *report.Entry {
		return &report.Entry{Entry: view.Entry{Message: message, UnreadBy: unreadBy}}
	}
	format := hardlineFormat(func(*report.Entry) *time.Time { return nil })
	budget := budget{room: listRoom, mostRoom: true}
	fits := func(message mesh.Message) bool { return budget.admit(message.Text, format(entryOf(message))) }
	batch, err := reader.Fetch(c.ctx, mesh.Want{Peek: true, Fits: fits})
	if err != nil {
		return messageList{}, err
	}
	var unread report.History
	for _, message := range batch.Messages {
		entry := entryOf(message)
		c.fitEntry(entry, format, 0, listRoom)
		unread.History = append(unread.History, *entry)
	}
	list := listOf(unread, format)
	list.More = batch.Remaining > 0
	list.Damaged = batch.Damaged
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
	entry, err := c.Mesh.View().Lookup(in.MessageID, 0)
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
	_, err = guest.Ack([]string{id})
	return err
}
