package replica

import (
	"encoding/json"
	"sync"

	"earshot/logs"
	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/mailbox"
	"earshot/mesh/mail"
)

// A Lane leads from one log here to one log on another machine.
type Lane struct {
	Machine string
	// Name is the log's name over there: a recipient's, or "changes".
	Name string
}

// source is the log here that feeds the lane.
func (l Lane) source() string {
	if l.Name == ident.Changes {
		return ident.Changes
	}
	return l.Name + "@" + l.Machine
}

// A laneMemory keeps a value for each lane, to save work. Losing it loses no mail.
// The zero value is ready to use, and is safe for concurrent use.
type laneMemory[T any] struct{ values sync.Map }

func (m *laneMemory[T]) get(lane Lane) T {
	stored, _ := m.values.Load(lane)
	value, _ := stored.(T)
	return value
}

func (m *laneMemory[T]) set(lane Lane, value T) { m.values.Store(lane, value) }

// parseCarried reads a line of the kind that crosses to a log of this name: mail, or a ping.
func parseCarried(name string, line logs.Line) (at position, from string, ok bool) {
	if name == ident.Changes {
		r, ok := mailbox.ParsePing(line)
		return position{ID: r.ID, End: line.End}, r.From, ok
	}
	r, ok := mailbox.ParseReceived(line)
	return position{ID: r.ID, End: line.End}, r.From, ok && !mail.IsAskersNotice(r.Notice)
}

// outgoing accepts what the lane carries. Nothing is passed on for a third machine.
func (l Lane) outgoing(line logs.Line) (position, bool) {
	at, from, ok := parseCarried(l.Name, line)
	return at, ok && !ident.IsRemote(from)
}

func (l Lane) sieve() logs.Sieve {
	if l.Name == ident.Changes {
		return logs.Containing(`"ping"`)
	}
	return mailbox.ReceivedLines
}

// findBefore looks backward from an offset for a line that the lane carries.
func (l Lane) findBefore(log *mailbox.Log, end int64, id string) (position, bool) {
	return findID(log.Backward(0, end, logs.Containing(id)), id, l.outgoing)
}

// Lanes lists the lanes to the remote agents that have a log here.
func (l *Link) Lanes() ([]Lane, error) { return l.folder.lanes() }

func (f Folder) lanes() (lanes []Lane, err error) {
	names, err := f.Mail.Names()
	for _, name := range names {
		local, machine := ident.Split(name)
		if machine != "" && local != ident.Changes {
			lanes = append(lanes, Lane{Machine: machine, Name: local})
		}
	}
	return lanes, err
}

// A delivery is the line that says how much of a log another machine has on its disk.
// The last one counts, and names an earlier message if that machine has lost mail.
type delivery struct {
	Kind    string `json:"kind"`
	Machine string `json:"machine"`
	Through string `json:"through"`
	// End is where the line of Through ended, as a hint to check.
	End int64 `json:"end"`
	// Skipped says that the far log has lost the mail through here, which is not sent
	// again because it had been read. Through is then empty if none had.
	Skipped bool `json:"skipped,omitempty"`
}

// delivered returns the position through which the far log is known to have the
// lane. Each goroutine that asks gives its own name as the asker.
func (c *scanCache) delivered(asker string, lane Lane, log *mailbox.Log) position {
	match := func(line logs.Line) (position, bool) {
		var d delivery
		if json.Unmarshal(line.Text, &d) != nil || d.Kind != kindDelivered || d.Machine != lane.Machine {
			return position{}, false
		}
		if !ident.ValidID(d.Through) {
			return position{}, d.Through == "" && d.Skipped
		}
		// If an edit moved the message, look for it. If it is lost, an older line counts.
		for _, end := range []int64{min(d.End, line.Start), line.Start} {
			if at, found := lane.findBefore(log, end, d.Through); found {
				at.Skipped = d.Skipped
				return at, true
			}
		}
		return position{}, false
	}
	key := asker + " " + lane.Name + "@" + lane.Machine
	return c.latest(search{key: key, sieve: logs.Containing(`"delivered"`), match: match}, log, log.End())
}

// newest returns the position of the last line that the lane carries.
func (c *scanCache) newest(lane Lane, log *mailbox.Log) position {
	key := "newest " + lane.Name + "@" + lane.Machine
	return c.latest(search{key: key, sieve: lane.sieve(), match: lane.outgoing}, log, log.End())
}

// Owed counts, by machine, the mail that has not been confirmed. A log that cannot be read counts as empty.
func (f Folder) Owed() map[string]int {
	scans := f.loadScanCache()
	scans.borrowed = true
	set := f.Mail.LogSet()
	defer set.Close()
	lanes, err := f.lanes()
	f.Report.Note("counting what the link owes", err)

	owed := map[string]int{}
	for _, lane := range lanes {
		log := set.Log(lane.source())
		from, to := scans.delivered("outbox", lane, log), scans.newest(lane, log)
		for range mailbox.Parsed(log.Forward(from.End, to.End, lane.sieve()), lane.outgoing) {
			if owed[lane.Machine] == mailbox.MaxCount {
				break
			}
			owed[lane.Machine]++
		}
	}
	return owed
}
