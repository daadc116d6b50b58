package mesh

// WhyNotWakeable says why mail would not start a turn of the named agent now, or is "" if it would.
// The name must come from [ParseName].
func (m *Mesh) WhyNotWakeable(name string) string {
	p := m.profiles.Profile(name)
	now := m.now()
	activity := p.CurrentActivity(now)
	muted := p.WhyMuted(name, m.profiles.Pauses(), now)
	switch {
	case p.Waiting(now):
		return ""
	case !p.Online(now):
		return "it has not joined: its CLI may be asking something, or lack `earshot setup`"
	case muted != "":
		return "it is " + muted
	case p.Owner.Wake == "" && p.Owner.WakeNote != "":
		return "it has no bell: " + p.Owner.WakeNote
	case p.Owner.Wake == "":
		return "it has no bell"
	case p.Owner.Stalled != "":
		return "its bell cannot ring: " + p.Owner.Stalled
	case Activity(activity.State) == Blocked:
		return "it " + describeBlocked(activity.Unsure)
	}
	return ""
}
