package mailbox

import (
	"bytes"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"earshot/logs"
	"earshot/mesh/internal/fault"
	"earshot/mesh/internal/ident"
	"earshot/mesh/mail"
)

// The kinds of line that this package reads and writes.
const (
	KindReceived = "received"
	KindSent     = "sent"
	KindPing     = "ping"
	// KindAsk is the prompt for a run of a CLI, or its answer. Only the asker's log has it, and it is no mail.
	KindAsk = "ask"
	// AnyKind asks [Finder.Find] for a message's copy, whether received or sent.
	AnyKind = ""

	kindLog        = "log"
	kindRead       = "read"
	kindDamageRead = "damage_read"
)

const (
	// MaxText is the most text, in bytes, that one message holds.
	MaxText = 1 << 20
	// MaxAddress bounds the address, which every copy and every result repeats.
	MaxAddress = 4096
)

// A Record is one copy of a message, as a log holds it. Each recipient's log has
// a received copy, and the sender's log has the sent one.
type Record struct {
	Kind string `json:"kind"`
	mail.Message
	// First is set on every received copy but the first, and names the log that has that one.
	First string `json:"first,omitempty"`
	// Key, on every copy, is what a sender that may repeat the send knows it by.
	Key string `json:"key,omitempty"`
	// Recipients is set on the sent copy. A copy for another machine lists the recipients there.
	Recipients []string `json:"recipients,omitempty"`
	// ToProjects lists the projects, other than the sender's, that the recipients were in:
	// on a received copy its own recipient's, and on the sent copy those of all.
	ToProjects []string `json:"to_projects,omitempty"`
	// Asked, on the sent copy of a request, has the names of the recipients that owe an answer.
	Asked []string `json:"asked,omitempty"`
	// Late, on the sent copy of a request, counts the bytes that were appended to the log while the
	// request was being sent. A quick answer may lie in them, before this line.
	Late int64 `json:"late,omitempty"`
	// AwaitedBy, on the sent copy, is the process that waits for the answers.
	AwaitedBy *Waiter `json:"awaited_by,omitempty"`

	// Fork, on an ask, says that it was put to a copy of an agent's session.
	Fork bool `json:"fork,omitempty"`
	// Kept, on the answer to an ask, is the session that a follow-up continues.
	Kept *Kept `json:"kept,omitempty"`

	// Start and End are the offsets of its line.
	Start int64 `json:"-"`
	End   int64 `json:"-"`
}

// A Kept is the session of a CLI, with its fields as in mesh.Conversation.
type Kept struct {
	CLI     string `json:"cli"`
	Session string `json:"session"`
	Cwd     string `json:"cwd,omitempty"`
	Model   string `json:"model,omitempty"`
}

// A Waiter is a process that waits for answers, at most until a given time.
type Waiter struct {
	logs.Process
	Until time.Time `json:"until"`
}

// FirstCopyIn names the log that holds the message's first copy, or is "" if this is that copy.
func (r Record) FirstCopyIn() string {
	if r.Kind == KindSent && len(r.Recipients) > 0 {
		return r.Recipients[0]
	}
	return r.First
}

// IsSentToSelf tells, in the named log, the sent copy of a message whose received copy is there too.
func (r Record) IsSentToSelf(name string) bool {
	return r.Kind == KindSent && slices.Contains(r.Recipients, name)
}

// CheckText refuses what cannot be a message's text.
func CheckText(text string) error {
	switch {
	case len(text) > MaxText:
		return fault.Refuse("the text is over the limit of 1 MiB: put it in a file and send the path")
	case !utf8.ValidString(text):
		return fault.Refuse("the text is not valid UTF-8: convert it, or put it in a file and send the path")
	case strings.TrimSpace(text) == "":
		return fault.Refuse("the text is empty: say something")
	}
	return nil
}

// ParseRecord returns false for other kinds of line and for damaged ones.
func ParseRecord(line logs.Line) (Record, bool) {
	var r Record
	if !decode(line.Text, &r, &r.ID, &r.Time) || r.Kind != KindReceived && r.Kind != KindSent && r.Kind != KindAsk {
		return Record{}, false
	}
	r.Start, r.End = line.Start, line.End
	r.Text = withoutPadding(r.Text)
	r.dropInvalidLabels()
	valid := r.hasValidFields() && r.respellNames()
	return r, valid
}

// ParseReceived is [ParseRecord] for received copies only.
func ParseReceived(line logs.Line) (Record, bool) {
	r, ok := ParseRecord(line)
	return r, ok && r.Kind == KindReceived
}

// hasValidFields is strict about ids because they appear in bells, and any program can write to a log.
func (r *Record) hasValidFields() bool {
	optionalID := func(id string) bool { return id == "" || ident.ValidID(id) }
	return ident.ValidID(r.ID) && optionalID(r.ReplyTo) && optionalID(r.Thread) && r.Text != "" && len(r.To) <= MaxAddress
}

// dropInvalidLabels empties a malformed Project, Notice or id in Closes, since viewers show them as earshot's own words.
func (r *Record) dropInvalidLabels() {
	if r.Project != "" && !ident.IsSpelled(r.Project) {
		r.Project = ""
	}
	if r.Notice != "" && !ident.ValidID(r.Notice) {
		r.Notice = ""
	}
	const mostClosed = 8 // earshot writes one at most, and results repeat the list
	r.Closes = slices.DeleteFunc(r.Closes, func(id string) bool { return !ident.ValidID(id) })
	r.Closes = r.Closes[:min(len(r.Closes), mostClosed)]
}

// respellNames reports whether all names are valid, which matters because they become paths.
func (r *Record) respellNames() bool {
	valid := respell(&r.From)
	if r.First != "" {
		valid = valid && respell(&r.First)
	}
	for i := range r.Recipients {
		valid = valid && respell(&r.Recipients[i])
	}
	for i := range r.Asked {
		valid = valid && respell(&r.Asked[i])
	}
	return valid
}

func respell(name *string) bool {
	spelled, err := ident.ParseName(*name)
	*name = spelled
	return err == nil
}

// These sieves let a scan skip blocks of lines without parsing them. Each looks
// for a word's end, since its first letters are too common in JSON to search for quickly.
var (
	ReceivedLines = logs.Containing(`ceived"`)
	SentLines     = logs.Containing(`cipients"`)
	messageLines  = logs.Containing(`text"`)
	markLines     = logs.Containing(`read"`)
)

// How the lines begin that earshot itself writes. Other programs may order and space the fields differently.
var (
	usualReceivedStart = []byte(`{"kind":"received","id":"`)
	usualSentStart     = []byte(`{"kind":"sent","id":"`)
	usualMarkStart     = []byte(`{"kind":"read",`)
)

// QuickID returns a message's id without parsing its line, if the line has the
// usual form. The rest of the line may still be damaged.
func QuickID(line logs.Line) (id []byte, ok bool) {
	rest, usual := bytes.CutPrefix(line.Text, usualReceivedStart)
	if !usual {
		rest, usual = bytes.CutPrefix(line.Text, usualSentStart)
	}
	if !usual {
		return nil, false
	}
	id, _, ok = bytes.Cut(rest, []byte(`"`))
	return id, ok
}

// receivedAt reads the message that should lie at an offset.
func receivedAt(log *Log, start int64, id string) (Record, bool) {
	r, ok := FirstOf(Parsed(log.At(start), ParseReceived))
	return r, ok && r.ID == id
}
