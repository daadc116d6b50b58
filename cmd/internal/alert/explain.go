package alert

import (
	"slices"
	"strings"

	"earshot/mesh"
)

// Explain tells the sender of a draft, in the Why of each person among its recipients, whether that person is alerted.
func Explain(m *mesh.Mesh, draft mesh.Draft, receipt mesh.Receipt) {
	for i, to := range receipt.Recipients {
		local, machine, _ := strings.Cut(to.Name, "@")
		if local == mesh.Human && to.Status == mesh.NextCall {
			receipt.Recipients[i].Why = outlook(m, draft, receipt.ID, machine)
		}
	}
}

func outlook(m *mesh.Mesh, draft mesh.Draft, id, machine string) string {
	const otherwise = " They see this when they next look at earshot."
	target, status := Current(), m.AlertStatus()
	switch {
	case draft.Quiet:
		return "The person is not alerted to quiet mail." + otherwise
	case machine != "":
		return "The person is alerted only if alerts are set up on " + machine + "."
	case IsLeftToHost():
		return "The person is alerted only if alerts are set up on this container's host."
	case target == Off:
		return "The person is not alerted, since alerts are off." + otherwise
	case target.Check() != nil:
		return "The person is not alerted, since their setting notify does not work." + otherwise
	case status.Failure != "":
		return "The person may be alerted late or not at all, since the last alert failed." + otherwise
	case !slices.Contains(status.Held, id):
		return "The person is being alerted."
	case !draft.ExpectReply && target.pace().PlainEvery > 0:
		return "The person is alerted within 15 minutes. Only a request calls them at once."
	}
	return "The person is alerted in about a minute, since the last minute has had all its alerts."
}
