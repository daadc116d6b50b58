package mailbox

import (
	"bytes"
	"encoding/json"

	"earshot/logs"
)

// lineContent is what a line means to someone who is looking for unread mail.
type lineContent int

const (
	receivedLine lineContent = iota
	// A damagedLine cannot be read, and may have been mail.
	damagedLine
	otherLine
)

// classify returns a record only for a receivedLine.
func classify(line logs.Line) (Record, lineContent) {
	// The agent's own lines are not parsed: even if one is torn, no mail is lost with it.
	usual := bytes.HasPrefix(line.Text, usualSentStart) || bytes.HasPrefix(line.Text, usualMarkStart) || bytes.HasPrefix(line.Text, usualAskingStart)
	if usual && !ReceivedLines(line.Text) {
		return Record{}, otherLine
	}
	if r, ok := ParseReceived(line); ok {
		return r, receivedLine
	}
	if isWhole(line) {
		return Record{}, otherLine
	}
	return Record{}, damagedLine
}

func isWhole(line logs.Line) bool {
	if _, ok := ParseRecord(line); ok {
		return true
	}
	var tagged struct {
		Kind string `json:"kind"`
	}
	if json.Unmarshal(line.Text, &tagged) != nil {
		return len(bytes.TrimSpace(line.Text)) == 0
	}
	switch tagged.Kind {
	case "", KindReceived, KindSent:
		return false
	case kindRead:
		return IsMark(line)
	case KindPing:
		_, ok := ParsePing(line)
		return ok
	}
	return true // a newer earshot may know this kind
}

// CountDamage reads a whole log. It returns how many lines are damaged, and the number of the first.
func (s *Store) CountDamage(name string) (lines, firstLine int, err error) {
	log, err := s.Open(name)
	if err != nil {
		return 0, 0, err
	}
	defer log.Close()
	count := func(number int) {
		if lines == 0 {
			firstLine = number
		}
		lines++
	}
	number := 0
	for line := range log.Forward(0, log.Size(), nil) {
		number++
		if !isWhole(line) {
			count(number)
		}
	}
	if log.End() < log.Size() {
		count(number + 1) // the unfinished last line
	}
	return lines, firstLine, log.Err()
}
