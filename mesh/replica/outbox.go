package replica

import (
	"bytes"
	"context"
	"encoding/json"
	"time"

	"earshot/logs"
	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/mailbox"
	"earshot/mesh/internal/presence"
	"earshot/watch"
)

const (
	// parcelBytes is the size at which a parcel takes no further line.
	parcelBytes = 128 << 10
	// windowBytes is how far an outbox runs ahead of what the far side has confirmed.
	windowBytes = 16 << 20
	outboxPoll  = time.Second
)

// A Parcel is a run of consecutive lines of one lane.
type Parcel struct {
	Name string `json:"name"`
	// After is the id of the line before the first, and Through that of the last.
	After   string `json:"after,omitempty"`
	Through string `json:"through"`
	// Settled says that the far side has confirmed all before this parcel, so no gap precedes it.
	Settled bool `json:"settled,omitempty"`
	// Verify asks the far side to take a settled parcel only if its log still has After.
	Verify bool              `json:"verify,omitempty"`
	Lines  []json.RawMessage `json:"lines"`
}

// An Outbox packs what one lane owes. It is not safe for concurrent use.
type Outbox struct {
	link   *Link
	lane   Lane
	waiter *watch.Waiter

	confirmed position
	packed    position
	packedAt  mailbox.Checkpoint
	// oldPings is the last ping that a machine met for the first time is spared. It is nil until looked for.
	oldPings *position
}

// Outbox starts at the first line that the far side has not confirmed. A lane has one at a time. Close it when done.
func (l *Link) Outbox(lane Lane) *Outbox {
	waiter := l.folder.Changes.Watch(l.folder.Mail.Path(lane.source()), outboxPoll)
	return &Outbox{link: l, lane: lane, waiter: waiter}
}

// Wait returns when there may be more to pack, or ctx ends.
func (o *Outbox) Wait(ctx context.Context) { o.waiter.Wait(ctx) }

// Close ends the watch on the lane's log.
func (o *Outbox) Close() { o.waiter.Close() }

// Rewind has all that is unconfirmed packed again.
func (o *Outbox) Rewind() {
	o.packed = position{}
	o.packedAt = mailbox.Checkpoint{}
}

// Progress returns the id of the last line confirmed, and whether later ones are packed.
func (o *Outbox) Progress() (confirmed string, underway bool, err error) {
	log, err := o.open()
	if err != nil {
		return o.confirmed.ID, false, err
	}
	defer log.Close()
	return o.confirmed.ID, o.packed != o.confirmed, log.Err()
}

// open brings the outbox's positions up to date with the log, which may also have been edited.
func (o *Outbox) open() (*mailbox.Log, error) {
	log, err := o.link.folder.Mail.Open(o.lane.source())
	if err != nil {
		return nil, err
	}
	o.confirmed = o.link.scans.delivered("outbox", o.lane, log)
	if o.confirmed.ID == "" && o.lane.Name == ident.Changes {
		o.confirmed = o.lastOldPing(log)
	}
	if o.packed.End <= o.confirmed.End || !o.packedAt.StandsIn(log) {
		o.packed = o.confirmed
	}
	return log, nil
}

// Next returns the next parcel, which has no lines if nothing is to be sent now.
func (o *Outbox) Next() (Parcel, error) {
	log, err := o.open()
	if err != nil {
		return Parcel{}, err
	}
	defer log.Close()
	parcel := Parcel{Name: o.lane.Name, After: o.packed.ID, Settled: o.packed == o.confirmed}
	parcel.Verify = parcel.Settled && o.canVerify()
	if o.packed.End-o.confirmed.End < windowBytes {
		o.pack(&parcel, log)
	}
	o.packedAt = log.CheckpointAt(o.packed.End)
	o.link.packedTo.set(o.lane, o.packed.End)
	return parcel, log.Err()
}

// Probe returns a parcel without lines, which asks whether the far log still has what it confirmed
// as of the last call of Next. It returns false if there is nothing to ask, or other parcels are under way.
func (o *Outbox) Probe() (Parcel, bool) {
	id := o.confirmed.ID
	probe := Parcel{Name: o.lane.Name, After: id, Through: id, Settled: true, Verify: true}
	return probe, o.packed == o.confirmed && o.canVerify()
}

// canVerify reports whether the far log should have the last confirmed line. Lost pings are not sent again.
func (o *Outbox) canVerify() bool {
	return o.confirmed.ID != "" && !o.confirmed.Skipped && o.lane.Name != ident.Changes
}

func (o *Outbox) pack(parcel *Parcel, log *mailbox.Log) {
	size := 0
	newest := o.link.scans.newest(o.lane, log)
	for line := range log.Forward(o.packed.End, newest.End, o.lane.sieve()) {
		at, ok := o.lane.outgoing(line)
		if !ok {
			continue
		}
		parcel.Lines = append(parcel.Lines, bytes.Clone(line.Text))
		parcel.Through = at.ID
		o.packed = at
		size += len(line.Text)
		if size >= parcelBytes {
			return
		}
	}
}

// lastOldPing returns the position of the last ping, from any machine, that is over a day old.
func (o *Outbox) lastOldPing(log *mailbox.Log) position {
	if o.oldPings != nil && o.oldPings.End <= log.Size() {
		return *o.oldPings
	}
	now := o.link.folder.Now()
	isOld := func(line logs.Line) (position, bool) {
		r, ok := mailbox.ParsePing(line)
		return position{ID: r.ID, End: line.End}, ok && now.Sub(r.Time) > presence.Recently
	}
	last, _ := mailbox.FirstOf(mailbox.Parsed(log.Backward(0, log.Size(), o.lane.sieve()), isOld))
	o.oldPings = &last
	return last
}
