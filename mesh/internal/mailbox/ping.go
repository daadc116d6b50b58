package mailbox

import (
	"unicode/utf8"

	"earshot/logs"
	"earshot/mesh/internal/fault"
	"earshot/mesh/internal/ident"
	"earshot/mesh/mail"
)

// The limits of a ping, in characters.
const (
	maxSummary = 500
	MaxTag     = 40
)

// A PingRecord is a line of the log of change pings.
type PingRecord struct {
	Kind string `json:"kind"`
	mail.Ping
	// Repository is the Key of the project.
	Repository string `json:"repository,omitempty"`
	// Key is as in [Record].
	Key string `json:"key,omitempty"`
}

// IsFor reports whether the ping is one of a project's.
func (r PingRecord) IsFor(project mail.Project) bool {
	return project.Matches(mail.Project{Name: r.Project, Key: r.Repository})
}

// ParsePing returns false for other kinds of line and for damaged ones.
func ParsePing(line logs.Line) (PingRecord, bool) {
	var r PingRecord
	if !decode(line.Text, &r, &r.ID, &r.Time) || r.Kind != KindPing {
		return PingRecord{}, false
	}
	r.Summary = withoutPadding(r.Summary)
	if LooksRedacted(withoutPadding(r.Tag)) {
		r.Tag = ""
	}
	valid := ident.ValidID(r.ID) && len(r.Project) <= ident.MaxName && CheckPing(r.Tag, r.Summary) == nil && respell(&r.From)
	return r, valid
}

// CheckPing refuses what cannot be a ping.
func CheckPing(tag, summary string) error {
	switch {
	case utf8.RuneCountInString(summary) > maxSummary:
		return fault.Refuse("the summary is over the limit of %d characters: say in one to three sentences what moved", maxSummary)
	case utf8.RuneCountInString(tag) > MaxTag:
		return fault.Refuse("the tag is over the limit of %d characters: use a word such as API_UPDATED", MaxTag)
	case !utf8.ValidString(tag + summary):
		return fault.Refuse("the ping is not valid UTF-8: convert it")
	case summary == "":
		return fault.Refuse("the summary is empty: say what moved")
	}
	return nil
}
