package replica

import (
	"slices"
	"strings"

	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/mailbox"
)

// Ticks says, for each of the machines, how much of its mail each agent here has
// read. The notes hold the whole state, so a later one makes up for a lost one.
func (l *Link) Ticks(machines []string) (map[string][]Note, error) {
	notes := map[string][]Note{}
	names, err := l.folder.Mail.Names()
	for _, name := range slices.DeleteFunc(names, ident.IsRemote) {
		inbox, err := l.folder.Mail.Inbox(name)
		if err != nil {
			continue // a log that cannot be read has no ticks to show
		}
		for _, machine := range machines {
			note := l.ticksFor(machine, name, inbox)
			if note.ReadThrough != "" || note.ReadAlso != nil {
				notes[machine] = append(notes[machine], note)
			}
		}
		inbox.Close()
	}
	return notes, err
}

func (l *Link) ticksFor(machine, name string, inbox *mailbox.Inbox) Note {
	note := Note{Name: name, ReadThrough: l.lastFrom("read", machine, name, inbox.Log, inbox.ReadTo()).ID}
	for _, e := range inbox.ReadEarly() {
		if strings.HasSuffix(e.From, "@"+machine) {
			note.ReadAlso = append(note.ReadAlso, e.ID)
		}
	}
	return note
}

// knownTicks is what a lane's last note said that was no news. Each note repeats
// the whole read state, and looking all of it up again would grow with the backlog.
type knownTicks struct {
	asOf    mailbox.Checkpoint
	through string
	also    map[string]bool
}

// applyTicks marks in a remote agent's log what the agent has read on its own machine.
func (l *Link) applyTicks(lane Lane, note Note) error {
	if note.ReadThrough == "" && note.ReadAlso == nil {
		return nil
	}
	inbox, err := l.folder.Mail.Inbox(lane.source())
	if err != nil {
		return err
	}
	defer inbox.Close()
	before := l.knownTicks.get(lane)
	if !before.asOf.StandsIn(inbox.Log) {
		before = knownTicks{}
	}
	known := knownTicks{asOf: inbox.Log.CheckpointAt(inbox.End()), also: map[string]bool{}}

	var ids []string
	if note.ReadThrough != before.through {
		ids = unreadThrough(inbox, note.ReadThrough)
	}
	if len(ids) == 0 {
		known.through = note.ReadThrough
	}
	for _, id := range note.ReadAlso {
		if before.also[id] || !inbox.IsUnread(id) {
			known.also[id] = true
		} else {
			ids = append(ids, id)
		}
	}
	if err := inbox.Log.Err(); err != nil {
		return err
	}
	l.knownTicks.set(lane, known)
	if len(ids) == 0 {
		return nil
	}
	return l.folder.Mail.MarkRead(lane.source(), ids)
}

// unreadThrough lists the unread mail up to and including a message.
func unreadThrough(inbox *mailbox.Inbox, id string) (ids []string) {
	if inbox.Count() == 0 || !ident.ValidID(id) {
		return nil
	}
	through, found := inbox.Received(id)
	if !found {
		return nil
	}
	for e := range inbox.Unread() {
		if e.Start > through.Start {
			break
		}
		ids = append(ids, e.ID)
	}
	return ids
}
