package replica

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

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
	validLines := sync.OnceValue(func() []inboundLine { return checkLines(machine, parcel, reject) })
	const attempts = 3
	for range attempts {
		note, stored, err = l.tryAccept(machine, parcel, validLines)
		if !errors.Is(err, errOvertaken) {
			return note, stored, err
		}
	}
	return Note{Name: parcel.Name, Gap: true}, false, nil
}

func (l *Link) tryAccept(machine string, parcel Parcel, validLines func() []inboundLine) (note Note, stored bool, err error) {
	log, err := l.folder.Mail.Open(parcel.Name)
	if err != nil {
		return Note{}, false, err
	}
	defer log.Close()
	in := inbound{lane: Lane{Machine: machine, Name: parcel.Name}, log: log, search: arrivedFrom(machine, parcel.Name)}
	in.last = l.lastFrom("arrived", machine, parcel.Name, log, log.End())

	start, fits := in.startOf(parcel, l.lastTaken.get(in.lane))
	if !fits {
		return in.turnAway(parcel), false, log.Err()
	}
	lines, passed := in.withoutRepeats(validLines(), start)
	if err := log.Err(); err != nil {
		return Note{}, false, err
	}
	taken := takenParcel{through: parcel.Through, last: in.last.ID, passed: log.CheckpointAt(passed)}
	if len(lines) == 0 {
		l.lastTaken.set(in.lane, taken)
		return Note{Name: parcel.Name, Has: append([]string{parcel.Through}, in.has()...)}, false, nil
	}
	if err := l.store(in, lines); err != nil {
		return Note{}, false, err
	}
	taken.last = lines[len(lines)-1].id
	l.lastTaken.set(in.lane, taken)
	return Note{Name: parcel.Name, Has: []string{parcel.Through}}, true, nil
}

// An inbound is the receiving end of a lane, as it was when a parcel came.
type inbound struct {
	lane   Lane // its Machine is the sender
	log    *mailbox.Log
	search search
	last   position // of the last line from that machine
}

// A takenParcel lets the next parcel follow on one that did not end as the log's
// last line, because its lines were bad or were there already.
type takenParcel struct {
	through string
	last    string             // the log's last line from that machine, afterwards
	passed  mailbox.Checkpoint // no line of a later parcel lies before it
}

// startOf returns the offset beyond which the log may already have lines of the
// parcel. The parcel does not fit if mail may be missing before it.
func (in inbound) startOf(parcel Parcel, previous takenParcel) (offset int64, fits bool) {
	switch {
	case parcel.After == in.last.ID:
		return in.log.End(), true
	case parcel.After == previous.through && previous.last == in.last.ID && previous.passed.StandsIn(in.log):
		return previous.passed.Offset, true
	case !parcel.Settled:
		return 0, false
	case parcel.After == "":
		return 0, true
	}
	after, found := findID(in.log.Backward(0, in.last.End, logs.Containing(parcel.After)), parcel.After, in.search.match)
	return after.End, found || !parcel.Verify
}

func (in inbound) turnAway(parcel Parcel) Note {
	if parcel.Through == in.last.ID && !parcel.Settled {
		return Note{Name: parcel.Name, Has: in.has()} // it only came twice
	}
	return Note{Name: parcel.Name, Has: in.has(), Gap: true, Lost: parcel.Settled}
}

func (in inbound) has() []string {
	if in.last.ID == "" {
		return nil
	}
	return []string{in.last.ID}
}

// withoutRepeats drops the lines that the log has beyond start, and returns where the last of those
// ends. It reads no further than it must, so a backlog that comes twice is read once.
func (in inbound) withoutRepeats(lines []inboundLine, start int64) (fresh []inboundLine, passed int64) {
	isNew := make(map[string]bool, len(lines))
	for _, line := range lines {
		isNew[line.id] = true
	}
	passed = start
	for at := range mailbox.Parsed(in.log.Forward(start, in.last.End, in.search.sieve), in.search.match) {
		if isNew[at.ID] {
			delete(isNew, at.ID)
			passed = at.End
		}
		if len(isNew) == 0 {
			break
		}
	}
	return slices.DeleteFunc(slices.Clone(lines), func(line inboundLine) bool { return !isNew[line.id] }), passed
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

// lastFrom returns the position of the last line before end that came from a machine.
// Each goroutine that asks gives its own name as the asker.
func (l *Link) lastFrom(asker, machine, name string, log *mailbox.Log, end int64) position {
	s := arrivedFrom(machine, name)
	s.key = asker + " " + s.key
	return l.scans.latest(s, log, end)
}

// errOvertaken means that the log may have got a line from the same machine before
// the lock was taken: the lock sealed a torn line, or a suspended link woke up.
var errOvertaken = errors.New("overtaken")

// maxLockedScan is how much of a log is searched under its lock.
const maxLockedScan = 4 << 20

// store appends the lines, provided that nothing from that machine has come since the log was read.
func (l *Link) store(in inbound, lines []inboundLine) error {
	for _, line := range lines {
		if line.received != nil {
			l.folder.BeforeMail(in.lane.Name, line.received.Message)
		}
	}
	var received []byte
	read := in.log.CheckpointAt(in.log.End())
	err := l.folder.Mail.Append(in.lane.Name, func(log *mailbox.Log) ([]byte, error) {
		if !read.StandsIn(log) || log.Size()-read.Offset > maxLockedScan {
			return nil, errOvertaken
		}
		since := log.Forward(read.Offset, log.Size(), in.search.sieve)
		if _, arrived := mailbox.FirstOf(mailbox.Parsed(since, in.search.match)); arrived {
			return nil, errOvertaken
		}
		redactions := l.folder.Mail.Redactions()
		received = nil
		for _, line := range lines {
			received = append(received, line.encode(redactions)...)
		}
		return received, log.Err()
	})
	if err != nil {
		return err
	}
	if in.lane.Name != ident.Changes {
		l.noteSize(in.lane.Name, read.Offset+int64(len(received)))
	}
	sent := map[string][]*mailbox.Record{}
	for _, line := range lines {
		if line.received != nil {
			l.folder.OnMail(in.lane.Name, line.received.Message)
		}
		if line.sent != nil {
			sent[line.from] = append(sent[line.from], line.sent)
		}
	}
	for from, copies := range sent {
		// The received copies are valid without these.
		l.folder.Report.Note("storing the sent copies of "+from, l.storeSent(from, copies))
	}
	return nil
}

func (l *Link) storeSent(from string, copies []*mailbox.Record) error {
	return l.folder.Mail.Append(from, func(*mailbox.Log) (lines []byte, err error) {
		redactions := l.folder.Mail.Redactions()
		for _, sent := range copies {
			lines = append(lines, redactions.Encode(*sent)...)
		}
		return lines, nil
	})
}
