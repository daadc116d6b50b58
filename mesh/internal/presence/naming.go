package presence

import (
	"bytes"
	"cmp"
	"encoding/json"
	"iter"
	"slices"
	"time"

	"earshot/logs"
	"earshot/mesh/internal/ident"
	"earshot/mesh/mail"
)

const (
	// NamingsLog remembers who took which name under automatic naming.
	NamingsLog = "_names"
	kindNaming = "name"

	// ProjectKeepsName is how long an unused name stays with its project.
	ProjectKeepsName = 7 * 24 * time.Hour
)

// A Naming is the line that says that a session took a name, or that the name was forgotten.
type Naming struct {
	Kind    string       `json:"kind"`
	Name    string       `json:"name"`
	Time    time.Time    `json:"time"`
	CLI     string       `json:"cli,omitempty"`
	Cwd     string       `json:"cwd,omitempty"`
	Project mail.Project `json:"project,omitzero"`
	// Former is the name that the session gave up for this one.
	Former    string `json:"former,omitempty"`
	Forgotten bool   `json:"forgotten,omitempty"`
}

// Encode returns the naming as a line for NamingsLog.
func (n Naming) Encode() []byte {
	n.Kind = kindNaming
	return logs.Encode(n)
}

func parseNaming(line logs.Line) (Naming, bool) {
	var n Naming
	err := json.Unmarshal(line.Text, &n)
	return n, err == nil && n.Kind == kindNaming && ident.IsSpelled(n.Name)
}

// namingsIn yields the lines that choose picks from the log, and only those about a name if one is given.
// A log that cannot be read has none, and names are then given out as if for the first time.
func (s *Store) namingsIn(name string, choose func(*logs.Reader) iter.Seq[logs.Line]) iter.Seq[Naming] {
	return func(yield func(Naming) bool) {
		log, err := s.folder.Open(NamingsLog)
		if err != nil {
			return
		}
		defer log.Close()
		for line := range choose(log) {
			if n, ok := parseNaming(line); ok && (name == "" || n.Name == name) && !yield(n) {
				return
			}
		}
	}
}

// namingsWith yields, newest first, the lines that hold a text.
func (s *Store) namingsWith(text string) iter.Seq[Naming] {
	return s.namingsIn("", func(log *logs.Reader) iter.Seq[logs.Line] { return log.Backward(0, log.Size(), logs.Containing(text)) })
}

// namingsOf yields, newest first, the lines about a name.
func (s *Store) namingsOf(name string) iter.Seq[Naming] {
	const parsingCost = 16 // so many scans take as long as parsing the log
	return s.namingsIn(name, func(log *logs.Reader) iter.Seq[logs.Line] {
		s.namingsMu.Lock()
		defer s.namingsMu.Unlock()
		if !s.namings.Pays(log, parsingCost) {
			s.namings.Charge(log.Size())
			return log.Backward(0, log.Size(), logs.Containing(field("name", name)))
		}
		starts := s.namings.Starts(log, name, nameAsKey)
		slices.Reverse(starts)
		return log.At(starts...)
	})
}

func nameAsKey(line logs.Line) []string {
	n, _ := parseNaming(line)
	return []string{n.Name}
}

// field spells a field as a line holds it.
func field(key, value string) string {
	return `"` + key + `":` + string(bytes.TrimSpace(logs.Encode(value)))
}

// Namings yields all lines, newest first.
func (s *Store) Namings() iter.Seq[Naming] { return s.namingsWith("") }

// LastNaming returns the latest line about a name.
func (s *Store) LastNaming(name string) (Naming, bool) {
	for n := range s.namingsOf(name) {
		return n, true
	}
	return Naming{}, false
}

// LastTenure returns where the last session under a name worked, and until when
// mail to the name was for it. The time is zero if no session is known to have had the name.
func (s *Store) LastTenure(name string) (last Naming, until time.Time) {
	if p := s.Profile(name); p.Owner != nil {
		return Naming{Name: name, Cwd: p.Cwd, Project: p.Project}, p.Seen.Add(ProjectKeepsName)
	}
	for n := range s.namingsOf(name) {
		if !n.Forgotten {
			return n, cmp.Or(until, n.Time.Add(ProjectKeepsName))
		}
		until = n.Time.Add(time.Millisecond) // to which messages' times are cut
	}
	return Naming{}, time.Time{}
}

// RenamedSince returns the present name of the session that had a name at some time.
func (s *Store) RenamedSince(name string, then time.Time) string {
	var since []Naming
	for n := range s.Namings() {
		if !n.Time.Truncate(time.Millisecond).After(then) {
			break
		}
		since = append(since, n)
	}
	for _, n := range slices.Backward(since) {
		if n.Name == name {
			break // another session has had it since
		}
		if n.Former == name {
			name = n.Name
		}
	}
	return name
}

// ProjectOf returns the project that a name stays with, or the zero value if it is free for any.
func (s *Store) ProjectOf(name string, now time.Time) mail.Project {
	p := s.Profile(name)
	if p.WasForgotten() {
		return mail.Project{}
	}
	for n := range s.namingsOf(name) {
		switch {
		case n.Forgotten:
			return mail.Project{}
		case n.Project.Name == "": // used outside any project, which takes it from none
		case p.Owned(now) || now.Sub(n.Time) < ProjectKeepsName || now.Sub(p.Seen) < ProjectKeepsName:
			if p.Project.Path != "" && p.Project.Path == n.Project.Key {
				return p.Project // it has been given a remote since
			}
			return n.Project
		default:
			return mail.Project{}
		}
	}
	return mail.Project{}
}

// NamesUsedIn lists the names that a CLI has had in a working folder, the most recently used first.
func (s *Store) NamesUsedIn(cli, cwd string) []string {
	const most = 16
	var names []string
	lastUsed := map[string]time.Time{}
	met := map[string]bool{}
	for n := range s.namingsWith(field("cwd", cwd)) {
		if n.CLI != cli || n.Cwd != cwd {
			continue
		}
		isLatestHere := !met[n.Name]
		met[n.Name] = true
		met[n.Former] = true // a name that was given up is not wanted back
		if !isLatestHere || s.wasForgottenSince(n) {
			continue
		}
		lastUsed[n.Name] = n.Time
		if p := s.Profile(n.Name); p.Cwd == cwd && p.Seen.After(n.Time) {
			lastUsed[n.Name] = p.Seen
		}
		names = append(names, n.Name)
		if len(names) == most {
			break
		}
	}
	slices.SortStableFunc(names, func(a, b string) int { return lastUsed[b].Compare(lastUsed[a]) })
	return names
}

func (s *Store) wasForgottenSince(n Naming) bool {
	for later := range s.namingsOf(n.Name) {
		if later == n {
			break
		}
		if later.Forgotten {
			return true
		}
	}
	return s.Profile(n.Name).WasForgotten() // perhaps by an older version
}
