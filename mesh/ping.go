package mesh

import (
	"strings"

	"earshot/logs"
	"earshot/mesh/internal/fault"
	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/mailbox"
)

// Ping stores a change ping and returns once it is synced. The sender need not have joined.
func (m *Mesh) Ping(from string, project Project, tag, summary string) (Ping, error) {
	return m.PingOnce(Try{}, from, project, tag, summary)
}

// PingOnce is [Mesh.Ping] for a sender that may repeat it.
func (m *Mesh) PingOnce(try Try, from string, project Project, tag, summary string) (Ping, error) {
	if err := try.check(); err != nil {
		return Ping{}, err
	}
	if earlier, found, err := earlierCopy(m, Changes, try, mailbox.ParsePing); found || err != nil {
		return earlier.Ping, err
	}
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
	record := mailbox.PingRecord{Kind: mailbox.KindPing, Ping: ping, Repository: project.Key, Key: try.Key}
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
