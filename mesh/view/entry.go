package view

import (
	"slices"
	"time"
	"unicode/utf8"

	"earshot/mesh/internal/fault"
	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/mailbox"
	"earshot/mesh/internal/presence"
	"earshot/mesh/mail"
)

// An AskKind says what an ask was put to.
type AskKind string

// The values of [Entry.Ask].
const (
	// AskOfCLI went to a run of the CLI that the entry names.
	AskOfCLI AskKind = "cli"
	// AskOfFork went to a copy of the session of the agent that the entry names.
	AskOfFork AskKind = "fork"
)

func askKindOf(r mailbox.Record) AskKind {
	switch {
	case r.Kind != mailbox.KindAsk:
		return ""
	case r.Fork:
		return AskOfFork
	}
	return AskOfCLI
}

// An Entry is a message as history shows it.
type Entry struct {
	mail.Message
	// UnreadBy lists the recipients that have not read it.
	UnreadBy []string `json:"unread_by,omitempty"`
	// Request says how a request stands, and OwedBy lists the recipients that still owe it an answer.
	Request RequestState `json:"request,omitempty"`
	OwedBy  []string     `json:"owed_by,omitempty"`
	// Ask is set on the prompt of an ask and on its answer, which are no mail and have no recipients.
	Ask AskKind `json:"ask,omitempty"`
	// Recipients lists all to whom it went.
	Recipients []string `json:"-"`
	// ToProjects lists the projects, other than the sender's, that they were in when it was sent.
	ToProjects []string `json:"-"`
}

// Lookup returns the message with the given id, with its text from a byte offset on.
func (f Folder) Lookup(id string, offset int) (Entry, error) {
	l := f.newLookup()
	defer l.Close()
	name, r, err := l.Locate(id)
	if err != nil {
		return Entry{}, err
	}
	r.Text = l.textOf(name, r)
	if offset < 0 || offset > len(r.Text) || offset < len(r.Text) && !utf8.RuneStart(r.Text[offset]) {
		return Entry{}, fault.Refuse("no character starts at offset %d of this message's %d bytes: use a next_offset, or 0", offset, len(r.Text))
	}
	r.Text = r.Text[offset:]
	return l.entry(name, r), nil
}

// UnreadBy returns those of an entry's UnreadBy that have still not read it.
func (f Folder) UnreadBy(entry Entry) []string {
	l := f.newLookup()
	defer l.Close()
	return l.unreadAmong(entry.UnreadBy, entry.ID)
}

// A lookup pieces messages together from their copies in several logs, for one question. Close it when done.
type lookup struct {
	*mailbox.LogSet
	folder Folder
}

func (f Folder) newLookup() lookup { return lookup{LogSet: f.Mail.LogSet(), folder: f} }

// entry completes a record of the named log with what other logs know.
func (l lookup) entry(name string, r mailbox.Record) Entry {
	r.Text = l.textOf(name, r)
	entry := Entry{Message: r.Message, Ask: askKindOf(r), Recipients: r.Recipients, ToProjects: r.ToProjects}
	if r.Kind == mailbox.KindReceived {
		entry.Recipients = []string{name}
		if sent, found := l.sentToSeveral(name, r); found {
			entry.Recipients = sent.Recipients
			entry.ToProjects = sent.ToProjects
			entry.ExpectReply = entry.ExpectReply || sent.ExpectReply // this copy's recipient may not have been asked
		}
	}
	entry.UnreadBy = l.unreadAmong(entry.Recipients, r.ID)
	l.updateRequest(&entry)
	return entry
}

// textOf is [mailbox.Log.TextOf], and opens the log only if it must.
func (l lookup) textOf(name string, r mailbox.Record) string {
	if !mailbox.MayBeRedacted(r.Text) {
		return r.Text
	}
	return l.Log(name).TextOf(r.ID, r.Text, r.End)
}

// sentToSeveral returns the sent copy of a received message, unless its address shows that it went only to name.
func (l lookup) sentToSeveral(name string, r mailbox.Record) (mailbox.Record, bool) {
	if addressedOnlyTo(name, r.To) {
		return mailbox.Record{}, false
	}
	return l.sentCopy(r.Message)
}

func addressedOnlyTo(name, address string) bool {
	spelled, _ := ident.ParseName(address) // a list or a group is no name, and gives ""
	return spelled == name
}

func (l lookup) unreadAmong(names []string, id string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !l.IsUnread(name, id) })
}

// sentCopy finds the sender's copy. That of a new message may not be written yet,
// which is no reason to read a whole log.
func (l lookup) sentCopy(message mail.Message) (mailbox.Record, bool) {
	if presence.Within(time.Minute, message.Time, l.folder.Now()) {
		return mailbox.FindRecent(l.Log(message.From), message.ID, mailbox.KindSent)
	}
	return l.Find(message.From, message.ID, mailbox.KindSent)
}

// isShownElsewhere picks one copy of a message to stand for it among all the logs, by a rule
// that needs no memory of earlier pages: the first received copy, if it is still there.
func (l lookup) isShownElsewhere(name string, r mailbox.Record) bool {
	first := r.FirstCopyIn()
	if first == "" || first == name && r.Kind == mailbox.KindReceived {
		return false
	}
	other, found := l.Find(first, r.ID, mailbox.KindReceived)
	return found && other.First == "" // copies from another machine can name each other
}

// ReadAt returns when an agent's copy of a message was marked as read. It
// returns false if that is unread, or was marked by a version that noted no time.
func (f Folder) ReadAt(name, id string) (time.Time, bool) {
	name, err := ident.ParseName(name)
	if err != nil {
		return time.Time{}, false
	}
	return f.Mail.ReadAt(name, id)
}
