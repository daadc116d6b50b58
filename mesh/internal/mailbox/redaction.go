package mailbox

import (
	"bytes"
	"encoding/json"
	"strings"

	"earshot/logs"
	"earshot/mesh/internal/ident"
	"earshot/mesh/mail"
)

// Redacted is what a text reads once it has been overwritten.
const Redacted = "[redacted]"

// Two lines enclose the overwriting of a text. The first explains to a reader
// why bytes that it knows have changed. The second has viewers drop their copy,
// which they could read again if they were told any sooner.
const (
	KindRedacting = "redacting"
	KindRedacted  = "redacted"
)

// A Redaction is one of those lines.
type Redaction struct {
	Kind string `json:"kind"`
	// Of is the message's id.
	Of string `json:"of"`
}

var redactionLines = logs.Containing(`"redact`)

// ParseRedaction returns false for other kinds of line.
func ParseRedaction(line logs.Line) (Redaction, bool) {
	var r Redaction
	if !redactionLines(line.Text) || json.Unmarshal(line.Text, &r) != nil {
		return Redaction{}, false
	}
	return r, (r.Kind == KindRedacting || r.Kind == KindRedacted) && ident.ValidID(r.Of)
}

// RedactedText returns what takes the place of a text that is stored in so many bytes.
func RedactedText(length int) []byte {
	if length < len(Redacted) {
		return bytes.Repeat([]byte("*"), length)
	}
	return append([]byte(Redacted), bytes.Repeat([]byte(" "), length-len(Redacted))...)
}

// KeptByRedaction is how many bytes at a text's start a redaction leaves: the
// [NoticePrefix], without which the message would close a request.
func KeptByRedaction(text []byte) int {
	for _, prefix := range []string{NoticePrefix + " ", NoticePrefix} {
		if bytes.HasPrefix(text, []byte(prefix)) {
			return len(prefix)
		}
	}
	return 0
}

// withoutPadding drops the spaces that RedactedText adds.
func withoutPadding(text string) string {
	trimmed := strings.TrimRight(text, " ")
	if kept, found := strings.CutSuffix(trimmed, Redacted); found && len(kept) == KeptByRedaction([]byte(kept)) {
		return trimmed
	}
	return text
}

// LooksRedacted tells the texts that a redaction leaves, which say nothing of what they were.
func LooksRedacted(text string) bool { return text == Redacted || isStars(text) }

func isStars(text string) bool { return len(text) < len(Redacted) && strings.Trim(text, "*") == "" }

// MayBeRedacted tells a short text of stars, which only [Log.TextOf] can tell from one that was sent like that.
func (r Record) MayBeRedacted() bool { return isStars(r.Text) }

// TextOf returns the text of one of the log's records as a reader is shown it.
func (log *Log) TextOf(r Record) string {
	if !r.MayBeRedacted() {
		return r.Text
	}
	for redaction := range Parsed(log.Forward(r.End, log.Size(), redactionLines), ParseRedaction) {
		if redaction.Of == r.ID {
			return Redacted
		}
	}
	return r.Text
}

// SummaryOf is [Log.TextOf] for a ping whose line ends at an offset.
func (log *Log) SummaryOf(ping mail.Ping, end int64) string {
	return log.TextOf(Record{Message: mail.Message{ID: ping.ID, Text: ping.Summary}, End: end})
}

// IsRedactedBefore reports whether a redaction explains a change in the bytes just
// before an offset. If so, the log is still the one with that id, and the offset holds.
func (s *Store) IsRedactedBefore(name, logID string, offset int64) bool {
	// The log is opened afresh, since the caller's view of it may end before the line that explains.
	log, err := s.Open(name)
	if err != nil {
		return false
	}
	defer log.Close()
	if log.ID != logID || offset > log.Size() || string(log.Bytes(offset-1, offset)) != "\n" {
		return false
	}
	const compared = 1024 // the most that any reader remembers
	_, found := FirstOf(Parsed(log.Forward(max(0, offset-compared), log.Size(), redactionLines), ParseRedaction))
	return found
}

// NoteRedaction appends a line of the given kind for each id.
func (s *Store) NoteRedaction(name, kind string, ids []string) error {
	var lines []byte
	for _, id := range ids {
		lines = append(lines, logs.Encode(Redaction{Kind: kind, Of: id})...)
	}
	return s.AppendLines(name, lines)
}
