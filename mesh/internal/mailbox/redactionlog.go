package mailbox

import (
	"bytes"
	"encoding/json"
	"strings"
	"time"

	"earshot/logs"
	"earshot/mesh/mail"
)

const (
	// redactionsLog lists the ids that were redacted, for those who may be about to store another copy.
	redactionsLog = "_redactions"
	// recentRedactions is how many of its last bytes a writer looks at: over 3,000 ids.
	recentRedactions = 256 << 10

	// LastWordsHeading parts earshot's own sentence in a notice from what the agent said in its terminal.
	LastWordsHeading = "\n\nIts last words in its own terminal, after it read the request:\n\n"
)

type announcement struct {
	Redaction
	Time time.Time `json:"time"`
}

// AnnounceRedaction returns once no writer will store the text of these messages any more.
func (s *Store) AnnounceRedaction(ids []string) error {
	var lines []byte
	for _, id := range ids {
		lines = append(lines, logs.Encode(announcement{Redaction: Redaction{Kind: KindRedacting, Of: id}, Time: s.now()})...)
	}
	if err := s.AppendLines(redactionsLog, lines); err != nil {
		return err
	}
	// A writer that looked before those lines were there holds its log's lock until it has written.
	names, err := s.Names()
	for _, name := range names {
		_ = s.AppendLines(name, nil) // a log that takes no append takes no copy either
	}
	return err
}

// Redactions is the end of the list of redacted ids.
type Redactions []byte

// Redactions is for a writer to call while it holds the lock of the log that it writes to.
func (s *Store) Redactions() Redactions {
	log, err := s.folder.Open(redactionsLog)
	if err != nil {
		s.report.Note("reading which messages were redacted", err)
		return nil
	}
	defer log.Close()
	return log.Bytes(max(0, log.Size()-recentRedactions), log.Size())
}

// Has reports whether the message with this id was redacted.
func (list Redactions) Has(id string) bool {
	return len(list) > 0 && bytes.Contains(list, []byte(`"of":"`+id+`"`))
}

// anySince reports whether any message was redacted at or after a time.
func (list Redactions) anySince(then time.Time) bool {
	whole := list[:max(0, bytes.LastIndexByte(list, '\n'))]
	var last announcement
	return json.Unmarshal(whole[bytes.LastIndexByte(whole, '\n')+1:], &last) == nil && !last.Time.Before(then)
}

// Clean returns a message as it may still be stored. A one-shot's answer goes
// with its prompt, since nobody has looked at it before earshot stores it.
func (list Redactions) Clean(m mail.Message) mail.Message {
	if list.Has(m.ID) || m.OneShot && list.Has(m.ReplyTo) {
		m.Text = m.Text[:KeptByRedaction([]byte(m.Text))] + Redacted
	}
	return m
}

// Encode returns the line of a record, cleaned.
func (list Redactions) Encode(r Record) []byte {
	r.Message = list.Clean(r.Message)
	return logs.Encode(r)
}

// cleanNotice drops the last words if anything was redacted since the request, since they may repeat any mail.
func (list Redactions) cleanNotice(notice mail.Message, request Request) mail.Message {
	if list.Has(request.ID) || list.anySince(request.Time) {
		notice.Text, _, _ = strings.Cut(notice.Text, LastWordsHeading)
	}
	return notice
}
