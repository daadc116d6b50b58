package mesh

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"earshot/logs"
	"earshot/mesh/internal/fault"
	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/mailbox"
)

// defaultPings is how many pings a query returns unless it says otherwise.
const defaultPings = 20

// Ping stores a change ping and returns once it is synced. The sender need not have joined.
func (m *Mesh) Ping(from string, project Project, tag, summary string) (Ping, error) {
	from, err := ParseName(from)
	if err != nil {
		return Ping{}, err
	}
	if ident.IsRemote(from) {
		return Ping{}, fault.Refuse("%q is on another machine: ping under a name without '@'", from)
	}
	tag, summary = splitTag(tag, summary)
	if err := mailbox.CheckPing(tag, summary); err != nil {
		return Ping{}, err
	}
	ping := Ping{From: from, Tag: tag, Summary: summary, Project: project.Name}
	ping.ID, ping.Time = m.stamp()
	record := mailbox.PingRecord{Kind: mailbox.KindPing, Ping: ping, Repository: project.Key}
	if err := m.mail.AppendLines(Changes, logs.Encode(record)); err != nil {
		return Ping{}, err
	}
	return ping, m.mail.Sync(Changes)
}

// splitTag takes a leading [TAG] out of a summary, unless another tag was given.
func splitTag(tag, summary string) (string, string) {
	tag = spellTag(tag)
	summary = strings.TrimSpace(summary)
	leading, rest, closed := strings.Cut(summary, "]")
	hasTag := closed && strings.HasPrefix(leading, "[") && len(leading) <= mailbox.MaxTag
	if hasTag && (tag == "" || tag == spellTag(leading)) {
		return spellTag(leading), strings.TrimSpace(rest)
	}
	return tag, summary
}

func spellTag(tag string) string {
	words := strings.Fields(strings.Trim(tag, "[] "))
	return strings.ToUpper(strings.Join(words, "_"))
}

// A PingQuery selects pings. The zero value asks for the latest 20 of all projects.
type PingQuery struct {
	Project Project
	Limit   int
	// Since and Before are ids of pings, which bound the result without being in it.
	Since, Before string
}

// Pings returns pings, newest first.
func (m *Mesh) Pings(query PingQuery) ([]Ping, error) {
	log, err := m.mail.Open(Changes)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	from, to, err := query.bounds(log)
	if err != nil {
		return nil, err
	}
	project := query.Project
	pings := []Ping{}
	for line := range log.Backward(from, to, projectSieve(project)) {
		r, ok := mailbox.ParsePing(line)
		if !ok || !isFor(project, r) {
			continue
		}
		r.Summary = log.SummaryOf(r.Ping, line.End)
		pings = append(pings, r.Ping)
		if len(pings) >= cmp.Or(query.Limit, defaultPings) {
			break
		}
	}
	return pings, log.Err()
}

// isFor allows for a ping from before its repository had a remote.
func isFor(project Project, ping mailbox.PingRecord) bool {
	origin := ping.Origin()
	origin.Folder = origin.Name
	return project.Matches(origin) || project.Matches(ident.AsItIsNow(origin))
}

// bounds returns the part of the log between Since and Before.
func (query PingQuery) bounds(log *mailbox.Log) (from, to int64, err error) {
	to = log.Size()
	if query.Since != "" {
		line, err := findPing(log, query.Since)
		if err != nil {
			return 0, 0, err
		}
		from = line.End
	}
	if query.Before != "" {
		line, err := findPing(log, query.Before)
		if err != nil {
			return 0, 0, err
		}
		to = line.Start
	}
	return from, to, nil
}

func findPing(log *mailbox.Log, written string) (logs.Line, error) {
	id, err := ident.ParseID(written)
	if err != nil {
		return logs.Line{}, err
	}
	for line := range log.Backward(0, log.Size(), logs.Containing(id)) {
		if r, ok := mailbox.ParsePing(line); ok && r.ID == id {
			return line, nil
		}
	}
	return logs.Line{}, fault.Refuse("there is no ping %s: use the id of one that was listed, or leave it out", id)
}

// projectSieve passes over other projects' pings without parsing them.
func projectSieve(project Project) logs.Sieve {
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
