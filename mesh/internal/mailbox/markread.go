package mailbox

import (
	"errors"
	"slices"
	"time"

	"earshot/logs"
)

// errOutdated means that the read state changed between planning a mark and writing it.
var errOutdated = errors.New("another mark came first")

// MarkRead records that messages were read. It passes over those that already are.
//
// The work that grows with the number of ids is done before the log's lock is
// taken. Under the lock it only looks at what was appended meanwhile.
func (s *Store) MarkRead(name string, ids []string) error {
	for {
		if err := s.tryMarkRead(name, ids); !errors.Is(err, errOutdated) {
			return err
		}
	}
}

func (s *Store) tryMarkRead(name string, ids []string) error {
	inbox, err := s.Inbox(name)
	if err != nil {
		return err
	}
	planned, changes := inbox.planMark(ids)
	inbox.Close()
	if err := inbox.Log.Err(); err != nil || !changes {
		return err
	}
	planned.Time = s.now().Truncate(time.Millisecond)
	return s.Append(name, func(log *Log) ([]byte, error) {
		if !inbox.index.describes(log) {
			return nil, errors.Join(log.Err(), errOutdated)
		}
		m := planned
		for line := range log.Forward(inbox.End(), log.Size(), nil) {
			if IsMark(line) {
				return nil, errOutdated
			}
			if r, arrived := ParseReceived(line); arrived && m.Last {
				m.Next = r.ID
				m.Last = false
			}
		}
		return m.encode(), log.Err()
	})
}

// planMark returns the mark that adds ids to what is read, and whether any of them was unread.
func (in *Inbox) planMark(ids []string) (m mark, changes bool) {
	ix := &in.index
	// An id marks as many messages as it is given times, since another program may have used it for several.
	wanted := make(map[string]int, len(ids))
	for _, id := range ids {
		wanted[id]++
	}
	next, advances := in.firstStillUnread(wanted)
	front := ix.Frontier
	if advances {
		if through, ok := FirstOf(Parsed(in.Log.Backward(front.Offset, next.Start, ReceivedLines), ParseReceived)); ok {
			front = frontier{Through: through.Envelope(), Offset: through.End}
		}
	}

	var also []string
	for _, e := range ix.Unread {
		// One before next lies beyond the frontier only if its line is lost.
		isLeftOver := e.Start >= next.Start && wanted[e.ID] > 0 || e.Start < next.Start && e.Start >= front.Offset
		if isLeftOver {
			also = append(also, e.ID)
		}
	}
	if !ix.listsAll() && next.ID != "" {
		// These may lie in the unlisted backlog. Listing one that does not costs less than looking it up.
		for id, left := range wanted {
			if left > 0 && !ix.readUnscanned.has(id) {
				also = append(also, id)
			}
		}
	}

	m = mark{Kind: kindRead, Through: front.Through.ID, Offset: front.Through.Start, Next: next.ID, Last: next.ID == ""}
	m.Also = sorted(also)
	m.More = !m.Last && ix.hasReadBeyond(front.Offset)
	return m, len(also) > 0 || front != ix.Frontier
}

// firstStillUnread returns the oldest unread message that is not wanted, and whether any lie before it,
// which it takes off wanted. If there is no such message, the envelope has no id and starts at the log's end.
func (in *Inbox) firstStillUnread(wanted map[string]int) (next Envelope, passedAny bool) {
	for _, e := range in.index.Unread {
		if wanted[e.ID] == 0 {
			return e, passedAny
		}
		wanted[e.ID]--
		passedAny = true
	}
	for line := range in.unlistedLines(0, ReceivedLines) {
		id, ok := idOf(line)
		if !ok || in.index.readUnscanned.has(string(id)) {
			continue
		}
		if wanted[string(id)] > 0 {
			wanted[string(id)]--
			passedAny = true
		} else if r, ok := ParseReceived(line); ok {
			return r.Envelope(), passedAny
		}
	}
	return Envelope{Start: in.End()}, passedAny
}

// hasReadBeyond reports whether any mail after an offset is already read.
func (ix *index) hasReadBeyond(offset int64) bool {
	isBeyond := func(e Envelope) bool { return e.Start >= offset }
	return ix.readUnscanned != "" || ix.DroppedTo > offset || slices.ContainsFunc(ix.ReadEarly, isBeyond)
}

// encode splits a mark with many ids into several, which keeps each far below the longest line.
func (m mark) encode() []byte {
	if len(m.Also) <= MaxCount {
		return logs.Encode(m)
	}
	var lines []byte
	for part := range slices.Chunk(m.Also, MaxCount) {
		m.Also = part
		m.More = true
		lines = append(lines, logs.Encode(m)...)
	}
	return lines
}

// MarkDamageRead records that the agent was told of the damaged lines before an offset.
func (s *Store) MarkDamageRead(name string, end int64) error {
	return s.AppendLines(name, logs.Encode(damageMark{Kind: kindDamageRead, End: end}))
}
