package mailbox

import (
	"bytes"
	"encoding/json"
	"slices"
	"time"

	"earshot/logs"
	"earshot/mesh/internal/ident"
	"earshot/mesh/mail"
)

const kindAsking = "asking"

// An asking is the line that an asker writes into its own log before any recipient has a request. So
// whatever fails or is killed afterwards, no request exists that its asker does not watch or cannot withdraw.
type asking struct {
	Kind   string    `json:"kind"`
	ID     string    `json:"id"`
	Time   time.Time `json:"time"`
	Thread string    `json:"thread,omitempty"`
	Asked  []string  `json:"asked,omitempty"`
}

var (
	usualAskingStart = []byte(`{"kind":"asking",`)
	askingLines      = logs.Containing(`asking"`)
)

// NoteAsking says in a request's sender's log who is asked. A later line, or the sent copy, replaces that.
func (s *Store) NoteAsking(request mail.Message, asked []string) error {
	line := asking{Kind: kindAsking, ID: request.ID, Time: request.Time, Thread: request.Thread, Asked: asked}
	return s.AppendLines(request.From, logs.Encode(line))
}

// parseRecordOrAsking returns an asking as a record without a sender or a text.
func parseRecordOrAsking(line logs.Line) (Record, bool) {
	if !bytes.HasPrefix(line.Text, usualAskingStart) {
		return ParseRecord(line)
	}
	var a asking
	isValid := json.Unmarshal(line.Text, &a) == nil && ident.ValidID(a.ID) && (a.Thread == "" || ident.ValidID(a.Thread))
	isValid = isValid && !slices.ContainsFunc(a.Asked, func(name string) bool { return !ident.IsSpelled(name) })
	return Record{Kind: kindAsking, Message: mail.Message{ID: a.ID, Time: a.Time, Thread: a.Thread}, Asked: a.Asked, Start: line.Start}, isValid
}

// HasAsked reports whether the log's agent made a request of a recipient, whether or not that is still open.
func (log *Log) HasAsked(id, recipient string) bool {
	for r := range Parsed(linesNear(log, id), parseRecordOrAsking) {
		if r.ID == id && slices.Contains(r.Asked, recipient) {
			return true
		}
	}
	return false
}
