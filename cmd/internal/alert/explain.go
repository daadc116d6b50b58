package alert

import (
	"strings"

	"earshot/mesh"
)

// Explain tells the sender of a draft, in the Why of each person among its recipients, whether that person is alerted.
func Explain(m *mesh.Mesh, draft mesh.Draft, recipients []mesh.Recipient) {
	for i, to := range recipients {
		local, machine, _ := strings.Cut(to.Name, "@")
		if local == mesh.Human && to.Status == mesh.NextCall {
			recipients[i].Why = outlook(m, draft, machine)
		}
	}
}

func outlook(m *mesh.Mesh, draft mesh.Draft, machine string) string {
	const otherwise = " They see this when they next look at earshot."
	program, status := Program(), m.AlertStatus()
	switch {
	case draft.Quiet:
		return "The person is not alerted to quiet mail." + otherwise
	case machine != "":
		return "The person is alerted only if alerts are set up on " + machine + "."
	case program == "":
		return "The person is not alerted, since alerts are off." + otherwise
	case Check(program) != nil:
		return "The person is not alerted, since their notify program cannot be run." + otherwise
	case status.Spent:
		return "The person may not be alerted, since the last minute has had all its alerts." + otherwise
	case status.Failure != "":
		return "The person may not be alerted, since the last alert failed." + otherwise
	}
	return "The person is being alerted."
}
