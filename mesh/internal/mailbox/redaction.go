package mailbox

import (
	"bytes"
	"encoding/json"
	"strings"

	"earshot/logs"
	"earshot/mesh/internal/ident"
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
func LooksRedacted(text string) bool { return text == Redacted || MayBeRedacted(text) }

// MayBeRedacted tells a short text of stars, which only [Log.TextOf] can tell from one that was sent like that.
func MayBeRedacted(text string) bool {
	return len(text) < len(Redacted) && strings.Trim(text, "*") == ""
}

// TextOf returns what a reader is shown for the text of a message or a ping whose line ends at an offset.
func (log *Log) TextOf(id, text string, end int64) string {
	if !MayBeRedacted(text) {
		return text
	}
	for redaction := range Parsed(log.Forward(end, log.Size(), redactionLines), ParseRedaction) {
		if redaction.Of == id {
			return Redacted
		}
	}
	return text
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
