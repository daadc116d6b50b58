package tools

import (
	"cmp"
	"strings"

	"earshot/cmd/internal/report"
	"earshot/mesh"
	"earshot/mesh/view"
)

// maxPings is more than any result has room for.
const maxPings = 200

var emitPingTool = tool{
	name:        "emit_change_ping",
	description: "Tell this repository's agents in 1-3 sentences that you changed a shared contract (API, schema, config). Not for progress. Wakes nobody.",
	handler:     handle(emitPing),
}

type pingInput struct {
	Summary string `json:"summary"`
	Tag     string `json:"tag,omitempty" help:"Such as API_UPDATED"`
	// Sender and Type are change-ping-mcp's names for a ping's from and tag.
	Sender string `json:"sender,omitempty" help:"-"`
	Type   string `json:"type,omitempty" help:"-"`
}

func emitPing(c *call, in pingInput) (report.Pinged, error) {
	from := cmp.Or(c.session.Name(), senderName(in.Sender), c.client.nameOrDefault())
	tag := cmp.Or(strings.TrimSpace(in.Tag), in.Type)
	ping, err := c.Mesh.Ping(from, c.project, tag, in.Summary)
	if err != nil {
		return report.Pinged{}, err
	}
	c.Panes.Show(mesh.Changes)
	return report.Pinged{ID: ping.ID}, nil
}

// senderName makes a name of a ping's sender, which can be free text such as "Backend (Cursor)".
func senderName(sender string) string {
	name, err := mesh.ParseName(sender)
	if err != nil || strings.Contains(name, "@") {
		return mesh.NameLike(sender)
	}
	return name
}

var latestPingsTool = tool{
	name:        "get_latest_pings",
	description: "Recent changes to shared contracts, newest first. Look when a result has new_pings, or before you touch one, unless you have a name and a fresh result lacks it.",
	traits:      readOnly,
	handler:     handle(latestPings),
}

type pingsInput struct {
	Limit       int    `json:"limit,omitempty"`
	Since       string `json:"since,omitempty" help:"A ping id"`
	AllProjects bool   `json:"all_projects,omitempty"`
}

func latestPings(c *call, in pingsInput) (report.Pings, error) {
	query := view.PingQuery{Limit: min(in.Limit, maxPings), Since: strings.TrimSpace(in.Since)}
	if !in.AllProjects {
		query.Project = c.project
	}
	c.session.NewPings() // counted before the read, so that one arriving after it stays new
	pings, err := c.Mesh.View().Pings(query)
	if err != nil {
		return report.Pings{}, err
	}
	c.session.SawPings()
	kept, omitted := fitting(pings, listRoom)
	return report.Pings{Pings: kept, Omitted: omitted}, nil
}
