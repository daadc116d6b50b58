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
	if err := l.confirm(lane, note.Has); err != nil {
		return err
	}
	if note.Name == ident.Changes {
		return nil
	}
	return l.applyTicks(lane.source(), note)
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

// confirm needs no sync: if its line is lost, the mail is sent again and recognised.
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
	through := before
	for _, id := range ids {
		if id == through.ID {
			continue
		}
		for at := range mailbox.Parsed(log.Forward(through.End, log.Size(), logs.Containing(id)), lane.outgoing) {
			if at.ID == id {
				through = at
				break
			}
		}
	}
	if through == before || log.Err() != nil {
		return log.Err()
	}
	line := delivery{Kind: kindDelivered, Machine: lane.Machine, Through: through.ID, End: through.End}
	return l.folder.Mail.AppendLines(lane.source(), logs.Encode(line))
}
