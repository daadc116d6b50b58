package view

import (
	"bytes"
	"cmp"
	"slices"

	"earshot/logs"
	"earshot/mesh/internal/fault"
	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/mailbox"
	"earshot/mesh/mail"
)

// defaultPings is how many pings a query returns unless it says otherwise.
const defaultPings = 20

// A PingQuery selects pings. The zero value asks for the latest 20 of all projects.
type PingQuery struct {
	Project mail.Project
	Limit   int
	// Since is the id of a ping, which bounds the result without being in it.
	Since string
	// From and Below bound the result by the order of ids, and may be any id. From is in it.
	From, Below string
}

// Pings returns pings, newest first.
func (f Folder) Pings(query PingQuery) ([]mail.Ping, error) {
	log, err := f.Mail.Open(ident.Changes)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	from, err := endOfPing(log, query.Since)
	if err != nil {
		return nil, err
	}
	project := query.Project
	pings := []mail.Ping{}
	for line := range log.Backward(from, log.Size(), projectSieve(project)) {
		r, ok := mailbox.ParsePing(line)
		if !ok || !r.IsFor(project) || r.ID < query.From || query.Below != "" && r.ID >= query.Below {
			continue
		}
		r.Summary = log.TextOf(r.ID, r.Summary, line.End)
		pings = append(pings, r.Ping)
		if len(pings) >= cmp.Or(query.Limit, defaultPings) {
			break
		}
	}
	return pings, log.Err()
}

// endOfPing returns the offset after a ping's line, or 0 for "".
func endOfPing(log *mailbox.Log, written string) (int64, error) {
	if written == "" {
		return 0, nil
	}
	id, err := ident.ParseID(written)
	if err != nil {
		return 0, err
	}
	for line := range log.Backward(0, log.Size(), logs.Containing(id)) {
		if r, ok := mailbox.ParsePing(line); ok && r.ID == id {
			return line.End, nil
		}
	}
	return 0, fault.Refuse("there is no ping %s: use the id of one that was listed, or leave it out", id)
}

// projectSieve passes over other projects' pings without parsing them, which is 25 times as quick.
func projectSieve(project mail.Project) logs.Sieve {
	if project.Name == "" {
		return nil
	}
	ours := append(project.Groups(), "")
	return func(lines []byte) bool {
		line, more, _ := bytes.Cut(lines, []byte("\n"))
		if len(more) > 0 {
			return true // a block is judged line by line
		}
		_, rest, _ := bytes.Cut(line, []byte(`,"project":"`))
		name, _, _ := bytes.Cut(rest, []byte(`"`))
		escaped := bytes.Contains(name, []byte(`\`))
		return escaped || slices.Contains(ours, string(name))
	}
}
