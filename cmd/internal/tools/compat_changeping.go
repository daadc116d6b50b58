package tools

import "earshot/cmd/internal/report"

// ChangePing returns the tools of change-ping-mcp.
func ChangePing() Set {
	emit := emitPingTool
	emit.handler = handle(emitChangePing)
	latest := latestPingsTool // whose callers have no names, and so get no new_pings
	latest.description = "Recent changes to shared contracts, newest first. Look before you touch one."
	return Set{callers: guests, tools: []tool{emit, latest}}
}

// changePingInput is pingInput with every argument listed.
type changePingInput struct {
	Summary string `json:"summary"`
	Tag     string `json:"tag,omitempty" help:"The same as type"`
	Sender  string `json:"sender,omitempty" help:"Your name"`
	Type    string `json:"type,omitempty" help:"Such as API_UPDATED"`
}

func emitChangePing(c *call, in changePingInput) (report.Pinged, error) {
	return emitPing(c, pingInput(in))
}
