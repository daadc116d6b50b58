package mailbox

import (
	"bytes"
	"encoding/json"
	"slices"
	"time"

	"earshot/logs"
	"earshot/mesh/internal/ident"
)

// A mark is a line that says which mail is read: all up to one message, and some beyond it.
type mark struct {
	Kind string `json:"kind"`
	// Through is the message up to which all is read, and Offset where its line lay.
	Through string `json:"through,omitempty"`
	Offset  int64  `json:"offset"`
	// Next is the first unread message, and Last says that there was none.
	// They place the mark if the line of Through is lost.
	Next string `json:"next,omitempty"`
	Last bool   `json:"last,omitempty"`
	// Also lists messages beyond Through that are read.
	Also []string `json:"also,omitempty"`
	// More says that Also is not the whole list, so earlier marks count too.
	// That keeps a mark short, however much was read out of order.
	More bool      `json:"more,omitempty"`
	Time time.Time `json:"time,omitzero"`

	// Older versions shorten a long Also with these: the mail beyond Through is
	// read up to and including Until, except for the ids in Except.
	Until  string   `json:"until,omitempty"`
	Except []string `json:"except,omitempty"`

	start int64
}

// IsMark reports whether a line marks mail as read.
func IsMark(line logs.Line) bool {
	_, ok := parseMark(line)
	return ok
}

func parseMark(line logs.Line) (mark, bool) {
	m := mark{start: line.Start}
	_, isMessage := QuickID(line)
	if isMessage || json.Unmarshal(line.Text, &m) != nil || m.Kind != kindRead {
		return mark{}, false
	}
	if m.Until != "" && (len(m.Except) == 0 || m.Except[0] != m.Next) {
		return mark{}, false
	}
	m.Also = slices.DeleteFunc(m.Also, func(id string) bool { return !ident.ValidID(id) })
	marksSomeBeyond := len(m.Also) > 0 || m.Until != ""
	return m, m.Through != "" || m.Offset == 0 && marksSomeBeyond
}

// looksComplete tells, without parsing it, a mark that does not have More set.
func looksComplete(line logs.Line) bool {
	return bytes.HasPrefix(line.Text, usualMarkStart) && !bytes.Contains(line.Text, []byte(`"more"`))
}

// A frontier is the place in a log before which all mail is read.
type frontier struct {
	// Through is the last message before it, if there is one.
	Through Envelope `json:"through"`
	Offset  int64    `json:"offset"`
}

// frontier places the mark in the log. It fails if the log has lost both
// messages that the mark names; an older mark then counts, which repeats mail
// rather than losing any.
func (m mark) frontier(log *Log, finder *Finder) (frontier, bool) {
	if m.Through == "" {
		return frontier{}, true
	}
	through, found := receivedAt(log, m.Offset, m.Through)
	if !found {
		through, found = m.findEarlier(log, finder, m.Through)
	}
	if found {
		return frontier{Through: through.Envelope(), Offset: through.End}, true
	}
	// Last is trusted only now: a writer that was suspended may have put its mark behind newer mail.
	firstUnread := m.start
	if !m.Last {
		next, found := m.findEarlier(log, finder, m.Next)
		if !found {
			return frontier{}, false
		}
		firstUnread = next.Start
	}
	through, _ = FirstOf(Parsed(log.Backward(0, firstUnread, ReceivedLines), ParseReceived))
	return frontier{Through: through.Envelope(), Offset: firstUnread}, true
}

// findEarlier returns a received message that lies before the mark.
func (m mark) findEarlier(log *Log, finder *Finder, id string) (Record, bool) {
	r, found := finder.Find(log, id, KindReceived)
	if found && r.Start > m.start {
		return findBefore(log, m.start, id, KindReceived) // another program has used the id again
	}
	return r, found
}

// readUntil lists the mail after an offset that Until covers. It fails if the line of Until is lost.
func (m mark) readUntil(log *Log, from int64, finder *Finder) (ids []string, ok bool) {
	if m.Until == "" {
		return nil, true
	}
	until, found := m.findEarlier(log, finder, m.Until)
	if !found {
		return nil, false
	}
	except := setOf(m.Except)
	for r := range Parsed(log.Forward(from, until.End, ReceivedLines), ParseReceived) {
		if !except[r.ID] {
			ids = append(ids, r.ID)
		}
	}
	return ids, true
}

// A damageMark says that the agent was told of the damaged lines before End.
type damageMark struct {
	Kind string `json:"kind"`
	End  int64  `json:"end"`
}

func parseDamageMark(line logs.Line) (damageMark, bool) {
	var m damageMark
	if !bytes.Contains(line.Text, []byte(kindDamageRead)) || json.Unmarshal(line.Text, &m) != nil {
		return damageMark{}, false
	}
	m.End = min(m.End, line.Start) // an edit may have shortened the log
	return m, m.Kind == kindDamageRead
}

// ReadAt returns when a message was marked as read. Marks of older versions have no time.
func (s *Store) ReadAt(name, id string) (time.Time, bool) {
	inbox, err := s.Inbox(name)
	if err != nil {
		return time.Time{}, false
	}
	defer inbox.Close()
	r, found := inbox.finder.Find(inbox.Log, id, KindReceived)
	if !found || inbox.IsUnread(id) {
		return time.Time{}, false
	}
	for m := range Parsed(inbox.Log.Forward(r.End, inbox.Log.Size(), markLines), parseMark) {
		if m.Through == id || m.Offset > r.Start || slices.Contains(m.Also, id) {
			return m.Time, !m.Time.IsZero()
		}
	}
	return time.Time{}, false
}
