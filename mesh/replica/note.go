package replica

import (
	"slices"

	"earshot/logs"
	"earshot/mesh/internal/fault"
	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/mailbox"
)

// A Note tells a sender how its lane stands.
type Note struct {
	Name string `json:"name"`
	// Has lists ids through which the lane is on the recipient's disk.
	Has []string `json:"has,omitempty"`
	// Gap says that a parcel was turned away, as it did not follow on what was there.
	Gap bool `json:"gap,omitempty"`
	// Lost says that the parcel was to be verified, and that the log lacks the line before
	// it. Has then holds the last line that the log does have from that machine, if any.
	Lost bool `json:"lost,omitempty"`
	// ReadThrough is the message through which all is read, and ReadAlso lists those read beyond it.
	ReadThrough string   `json:"read_through,omitempty"`
	ReadAlso    []string `json:"read_also,omitempty"`
}

// Heed records what another machine says of the mail that it was sent. An error
// that matches mesh.ErrRefused means that the note is not valid.
func (l *Link) Heed(machine string, note Note) error {
	if err := note.check(machine); err != nil {
		return err
	}
	lane := Lane{Machine: machine, Name: note.Name}
	if note.Name == ident.Changes {
		return l.confirm(lane, note.Has)
	}
	if note.Lost {
		return l.retract(lane, note.Has)
	}
	if err := l.confirm(lane, note.Has); err != nil {
		return err
	}
	return l.applyTicks(lane, note)
}

func (note Note) check(machine string) error {
	name, err := remoteName(note.Name, machine)
	if note.Name != ident.Changes && (err != nil || name != note.Name+"@"+machine) {
		return fault.Refuse("the note is about %s, which is no agent's name", fault.Quote(note.Name))
	}
	invalid := func(id string) bool { return !ident.ValidID(id) }
	if len(note.Has) > 2 || len(note.ReadAlso) > mailbox.MaxCount || slices.ContainsFunc(slices.Concat(note.Has, note.ReadAlso), invalid) {
		return fault.Refuse("the note has too many ids, or one that is none")
	}
	return nil
}

// confirm records that the far log has the lane through the furthest of the ids.
func (l *Link) confirm(lane Lane, ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	log, err := l.folder.Mail.Open(lane.source())
	if err != nil {
		return err
	}
	defer log.Close()
	before := l.scans.delivered("notes", lane, log)
	// An id that is not found must not cost a search of the whole backlog.
	// One that lies further on is confirmed when the outbox gets there.
	limit := min(log.Size(), max(before.End+windowBytes, l.packedTo.get(lane)))
	through := before
	for _, id := range ids {
		if id == through.ID {
			continue
		}
		if at, found := findID(log.Forward(through.End, limit, logs.Containing(id)), id, lane.outgoing); found {
			through = at
		}
	}
	if through == before || log.Err() != nil {
		return log.Err()
	}
	return l.recordDelivery(lane, through)
}

// retract makes mail owed again that the far log has lost. If that log ends at a known
// message, it is a backup, and gets all that follows. Otherwise it gets only what
// is unread, or deleting a log would have its agent do every old job again.
func (l *Link) retract(lane Lane, has []string) error {
	inbox, err := l.folder.Mail.Inbox(lane.source())
	if err != nil {
		return err
	}
	defer inbox.Close()
	log := inbox.Log
	before := l.scans.delivered("notes", lane, log)

	var through position
	var found bool
	if len(has) > 0 {
		through, found = lane.findBefore(log, log.Size(), has[0])
	}
	if !found {
		read := log.Backward(0, min(inbox.ReadTo(), before.End), lane.sieve())
		if last, ok := mailbox.FirstOf(mailbox.Parsed(read, lane.outgoing)); ok {
			through = last
			through.Skipped = true
		}
	}
	if through == before || log.Err() != nil {
		return log.Err()
	}
	return l.recordDelivery(lane, through)
}

// recordDelivery needs no sync: if its line is lost, the next parcel shows how things stand.
func (l *Link) recordDelivery(lane Lane, through position) error {
	line := delivery{
		Kind:    kindDelivered,
		Machine: lane.Machine,
		Through: through.ID,
		End:     through.End,
		Skipped: through.Skipped || through.ID == "",
	}
	return l.folder.Mail.AppendLines(lane.source(), logs.Encode(line))
}
