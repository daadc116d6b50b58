package mesh

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"

	"earshot/mesh/internal/ident"
)

// Records keeps JSON values where the folder's other writers, such as containers and sandboxes, cannot reach them.
// Whatever leads to a program, a terminal or a CLI's session is believed only from there.
type Records interface {
	// Read returns [fs.ErrNotExist] if there is no such record.
	Read(kind, name string, value any) error
	Write(kind, name string, value any) error
	Remove(kind, name string) error
}

// The kinds of record.
const (
	sessionRecords      = "sessions"      // a sessionRecord for each name
	nameRecords         = "names"         // one for each name that a CLI has had in a working folder
	conversationRecords = "conversations" // a Conversation for each id
)

// noRecords stands in for [Options.Private].
type noRecords struct{}

func (noRecords) Read(string, string, any) error  { return fs.ErrNotExist }
func (noRecords) Write(string, string, any) error { return nil }
func (noRecords) Remove(string, string) error     { return nil }

// A sessionRecord is the last session on this side that owned a name.
type sessionRecord struct {
	Identity
	// Token ties it to the profile. Once that has another owner or none, the record is out of date.
	Token string `json:"token"`
	// LeftRunning says that the person chose to have its turn go on without a terminal.
	LeftRunning bool `json:"left_running,omitempty"`
}

// record keeps the identity that the owner is about to publish. Call it under the profile's lock, so that the last owner's record stays.
func (o *owner) record() {
	current := sessionRecord{Identity: o.session.identity, Token: o.token, LeftRunning: o.isLeftRunning}
	if o.renamed {
		// A resumed session is to get the new name.
		current.Resume = ""
		current.Host = ""
	}
	if current == o.recorded || !isOnThisMachine(o.session.identity) {
		return
	}
	// A container may have no home. Without the record mail still flows, and `earshot check` says what does not.
	if o.mesh.private.Write(sessionRecords, o.name, current) == nil {
		o.recorded = current
	}
}

// isOnThisMachine is false for a client that only says which CLI it is, as any holder of the HTTP token can.
func isOnThisMachine(i Identity) bool { return i.Cwd != "" || i.Resume != "" || i.Host != "" }

// LastSession returns the identity of the current or last session under a name, which must come from [ParseName].
// Unlike the fields of a [view.Agent] it is fit to act on. It is empty for a session in a container or over HTTP.
func (m *Mesh) LastSession(name string) Identity {
	p := m.profiles.Profile(name)
	var record sessionRecord
	if p.Owner == nil || m.private.Read(sessionRecords, name, &record) != nil || record.Token != p.Owner.Token {
		return Identity{}
	}
	return record.Identity
}

// SessionToEnd returns the id of the last session on this side under a name, unless its turn was left running on purpose.
// It asks no profile, so that nobody can keep a session at work by spoiling one.
func (m *Mesh) SessionToEnd(name string) string {
	var record sessionRecord
	if m.private.Read(sessionRecords, name, &record) != nil || record.LeftRunning {
		return ""
	}
	return record.Resume
}

// NoteLeftRunning is for a session that is about to close while its turn, the person's own, goes on.
func (s *Session) NoteLeftRunning() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if o := s.owner(); o != nil {
		o.isLeftRunning = true
	}
}

// TerminalOf returns the terminal of the session that has a name now, as that session reported it.
func (m *Mesh) TerminalOf(written string) Terminal {
	name, err := ParseName(written)
	if err != nil || !m.IsOwned(name) {
		return Terminal{}
	}
	return m.LastSession(name).Terminal
}

func nameRecord(i Identity, name string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(i.CLI+"\x00"+i.Cwd+"\x00"+name)))
}

// recordName notes that the session's CLI may be given this name again in its working folder.
func (s *Session) recordName(name string) {
	if isOnThisMachine(s.identity) && !couldBeCalled(s.identity, name) {
		_ = s.mesh.private.Write(nameRecords, nameRecord(s.identity, name), name) // as in record
	}
}

// hadName reports whether a name that the folder remembers for a session may be given to it.
// A forged one would take another agent's place, and is told to the model as earshot's own words.
func (m *Mesh) hadName(identity Identity, name string) bool {
	return couldBeCalled(identity, name) || m.private.Read(nameRecords, nameRecord(identity, name), new(string)) == nil
}

// couldBeCalled reports whether a name is one that earshot itself makes for such a session.
func couldBeCalled(i Identity, name string) bool {
	folder := regexp.QuoteMeta(ident.NameLike(filepath.Base(i.Cwd)))
	pattern := `^` + regexp.QuoteMeta(i.CLI) + `(-` + folder + `)?(-\d+)?(\.` + regexp.QuoteMeta(i.Project.Name) + `(-\d+)?)?$`
	matches, _ := regexp.MatchString(pattern, name) // a CLI's name that is no UTF-8 matches nothing
	return matches
}
