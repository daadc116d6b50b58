package replica

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"earshot/logs"
	"earshot/mesh/internal/fault"
	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/mailbox"
)

// Accept stores what is new in a parcel from another machine, and reports whether
// there was any. Call [Link.Sync] before the note is sent. Lines that are not valid
// count as delivered, and the first is passed to reject; an error that matches
// mesh.ErrRefused condemns the whole parcel.
//
// The log itself says how far the lane has come: the last line in it from that
// machine. So no crash can fall between storing a message and remembering it.
func (l *Link) Accept(machine string, parcel Parcel, reject func(line []byte, reason error)) (note Note, stored bool, err error) {
	if err := parcel.check(); err != nil {
		return Note{}, false, err
	}
	name := parcel.Name
	log, err := l.folder.Mail.Open(name)
	if err != nil {
		return Note{}, false, err
	}
	defer log.Close()
	last := l.lastFrom("arrived", machine, name, log, log.End())
	turnedAway := Note{Name: name, Gap: true}
	if last != "" {
		turnedAway.Has = []string{last}
	}
	if parcel.After != last && !parcel.Settled {
		return turnedAway, false, log.Err()
	}

	lines := checkLines(machine, parcel, reject)
	if parcel.After != last {
		lines = withoutRepeats(lines, machine, parcel, log)
	}
	if err := log.Err(); err != nil {
		return Note{}, false, err
	}
	if len(lines) == 0 {
		return Note{Name: name, Has: append([]string{parcel.Through}, turnedAway.Has...)}, false, nil
	}
	err = l.store(machine, name, last, lines)
	if errors.Is(err, errOvertaken) {
		return turnedAway, false, nil
	}
	if err != nil {
		return Note{}, false, err
	}
	return Note{Name: name, Has: []string{parcel.Through}}, true, nil
}

func (parcel Parcel) check() error {
	spelled, err := parseBareName(parcel.Name)
	validName := parcel.Name == ident.Changes || err == nil && spelled == parcel.Name
	if !validName || !ident.ValidID(parcel.Through) {
		return fault.Refuse("the parcel is for %s, which is no agent's name, or it lacks its last id", fault.Quote(parcel.Name))
	}
	return nil
}

// checkLines returns the valid lines of a parcel, and passes the first of the others to reject.
func checkLines(machine string, parcel Parcel, reject func(line []byte, reason error)) (valid []inboundLine) {
	var firstBad []byte
	var reason error
	for _, text := range parcel.Lines {
		line, err := checkLine(machine, parcel.Name, text)
		if err == nil {
			valid = append(valid, line)
		} else if reason == nil {
			firstBad = text
			reason = err
		}
	}
	if reason != nil {
		reject(firstBad, fmt.Errorf("bad lines in a parcel: %d of %d. The first: %w", len(parcel.Lines)-len(valid), len(parcel.Lines), reason))
	}
	return valid
}

// Sync returns once all that Accept stored under a name is on the disk.
func (l *Link) Sync(name string) error {
	err := l.folder.Mail.Sync(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // nothing was let in
	}
	return err
}

// arrivedFrom is the search for the lines of the named log that came from a machine.
func arrivedFrom(machine, name string) search {
	match := func(line logs.Line) (position, bool) {
		at, from, ok := parseCarried(name, line)
		return at, ok && strings.HasSuffix(from, "@"+machine)
	}
	return search{key: name + " " + machine, sieve: logs.Containing("@" + machine + `"`), match: match}
}

// lastFrom returns the id of the last line before end that came from a machine.
// Each goroutine that asks gives its own name as the asker.
func (l *Link) lastFrom(asker, machine, name string, log *mailbox.Log, end int64) string {
	s := arrivedFrom(machine, name)
	s.key = asker + " " + s.key
	return l.scans.latest(s, log, end).ID
}

// withoutRepeats drops the lines that the log already has, all of which lie beyond the parcel's After.
func withoutRepeats(lines []inboundLine, machine string, parcel Parcel, log *mailbox.Log) []inboundLine {
	isNew := make(map[string]bool, len(lines))
	for _, line := range lines {
		isNew[line.id] = true
	}
	s := arrivedFrom(machine, parcel.Name)
	for at := range mailbox.Parsed(log.Backward(0, log.Size(), s.sieve), s.match) {
		if len(isNew) == 0 || at.ID == parcel.After {
			break
		}
		delete(isNew, at.ID)
	}
	return slices.DeleteFunc(lines, func(line inboundLine) bool { return !isNew[line.id] })
}

// errOvertaken means that the log's last line from a machine changed before the
// lock was taken: the lock sealed a torn line, or a suspended link woke up.
var errOvertaken = errors.New("overtaken")

// store appends the lines, provided that last is still the log's last line from that machine.
func (l *Link) store(machine, name, last string, lines []inboundLine) error {
	var received []byte
	sent := map[string][]byte{}
	for _, line := range lines {
		received = append(received, line.text...)
		if line.sentCopy != nil {
			sent[line.from] = append(sent[line.from], line.sentCopy...)
		}
	}
	err := l.folder.Mail.Append(name, func(log *mailbox.Log) ([]byte, error) {
		if l.lastFrom("arrived", machine, name, log, log.End()) != last {
			return nil, errOvertaken
		}
		return received, log.Err()
	})
	if err != nil {
		return err
	}
	for from, copies := range sent {
		// The received copies are valid without these.
		l.folder.Report.Note("storing the sent copies of "+from, l.folder.Mail.AppendLines(from, copies))
	}
	return nil
}
