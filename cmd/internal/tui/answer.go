package tui

import (
	"errors"
	"slices"
	"strings"

	"earshot/cmd/internal/lineedit"
	"earshot/mesh"
)

// addressee returns who a typed line goes to, unless it starts with @NAME where that is allowed.
func (t *terminal) addressee() (name string, fixed bool) {
	if t.Name == "" || t.Name == mesh.Human {
		return t.answering.From, false
	}
	return t.Name, true
}

// toAnswer returns the message that a line to a sender answers: among those of its entries that still wait, the
// newest request, or else the newest that calls, or else the newest. Without one, only From is set.
func toAnswer(name string, entries []*entry) mesh.Message {
	for _, isWanted := range []func(*entry) bool{(*entry).asks, (*entry).calls, (*entry).waits} {
		for _, e := range slices.Backward(entries) {
			if e.From == name && isWanted(e) {
				return e.Message
			}
		}
	}
	return mesh.Message{From: name}
}

// choose moves, by a step of 1 or -1, among the messages that wait for an answer.
func (t *terminal) choose(step int) {
	waiting := t.transcript.waiting()
	if t.Name != mesh.Human || len(waiting) == 0 {
		return
	}
	at := slices.IndexFunc(waiting, func(e *entry) bool { return e.ID == t.answering.ID })
	if at < 0 {
		at = len(waiting)
	}
	t.answering = waiting[min(max(at+step, 0), len(waiting)-1)].Message
}

// enter sends the typed line. Without one, it marks the person's own mail as read: only a key proves that they have seen it.
func (t *terminal) enter() error {
	if strings.TrimSpace(t.draft.String()) != "" {
		return t.sendDraft()
	}
	t.draft = lineedit.Line{}
	ids := t.transcript.unreadBy(mesh.Human)
	if t.Name == mesh.Human && len(ids) > 0 {
		_, _ = t.Mesh.Person().Ack(ids) // at worst it stays unread
	}
	return nil
}

// addressed returns the typed line as a draft, and the message that it answers. Without one, that has no id.
func (t *terminal) addressed() (draft mesh.Draft, answering mesh.Message) {
	to, fixed := t.addressee()
	draft = mesh.Draft{To: to, Text: t.draft.String(), ExpectReply: t.isRequest, Create: fixed}
	answering = t.answering
	if fixed {
		answering = toAnswer(to, t.waitedAtDraft)
	} else if named, found := strings.CutPrefix(strings.TrimSpace(draft.Text), "@"); found {
		draft.To, draft.Text, _ = strings.Cut(named, " ")
		if spelled, err := mesh.ParseName(draft.To); err == nil {
			draft.To = spelled
		}
		if draft.To != answering.From {
			answering = toAnswer(draft.To, t.waitedAtDraft)
		}
	}
	if t.isRequest || t.isNew {
		return draft, mesh.Message{}
	}
	draft.ReplyTo = answering.ID
	return draft, answering
}

// sendDraft sends the typed line, and keeps it if that fails. The mesh marks what it answers as read.
func (t *terminal) sendDraft() error {
	draft, _ := t.addressed()
	if strings.TrimSpace(draft.Text) != "" {
		if draft.To == "" {
			return errors.New("start with @NAME to say who it is for")
		}
		receipt, err := t.Panes.Send(t.Mesh.Person(), draft, t.Name)
		if err != nil {
			return err
		}
		for _, recipient := range receipt.Recipients {
			if recipient.Status == mesh.Failed {
				t.problem = "Not sent to " + recipient.Name + ": " + recipient.Error
			}
		}
		t.isRequest = false
	}
	t.draft = lineedit.Line{}
	// It stays with this sender, since the next line may be an afterthought.
	t.transcript.updateHeaders(t.screen.height, t.Mesh)
	t.answering = toAnswer(draft.To, t.transcript.entries)
	return nil
}
