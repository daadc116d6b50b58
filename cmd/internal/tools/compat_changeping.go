package tools

// ChangePing returns the tools of change-ping-mcp.
func ChangePing() Set {
	emit := emitPingTool
	emit.help = map[string]string{"tag": "The same as type", "sender": "Your name", "type": "Such as API_UPDATED"}
	latest := latestPingsTool // whose callers have no names, and so get no new_pings
	latest.description = "Recent changes to shared contracts, newest first. Look before you touch one."
	return Set{forGuests: true, tools: []tool{emit, latest}}
}
