//go:build full && linux

package leaving

import (
	"testing"

	"earshot/cmd/internal/testenv"
	"earshot/mesh"
	"earshot/mesh/mail"
)

// linkedTeam returns a lead on the laptop that awaits a worker on the other machine, which is in its turn.
func linkedTeam(t *testing.T) (laptop, gpu *testenv.Env, lead, worker agent) {
	laptop = newWorld(t)
	gpu = testenv.New(t).RecordAlerts()
	server := laptop.NATS("")
	laptop.Link(server.URL(), "--machine", "laptop")
	gpu.Link(server.URL(), "--machine", "gpu")
	lead = startAgent(laptop, "lead")
	worker = startAgent(gpu, "worker")
	testenv.Eventually(t, "the worker is on the roster", func() bool { return laptop.JSON("agents").Agent("worker@gpu").Online })
	lead.ask("worker@gpu")
	worker.wake()
	return laptop, gpu, lead, worker
}

func TestOnlyTheAskersMachineRaisesAStall(t *testing.T) {
	laptop, gpu, lead, worker := linkedTeam(t)
	worker.Kill()
	lead.ignore(mail.NoticeLeft)
	laptop.ExpectOneAlert(mesh.AlertStalled, "lead waits for worker@gpu. worker@gpu has quit or died.")
	if alerts := gpu.Alerts(); len(alerts) > 0 || len(gpu.Keepers()) > 0 {
		t.Errorf("the other machine has the keepers %v and the alerts %+v", gpu.Keepers(), alerts)
	}
}

func TestAWorkerThatAwaitsHelpOnItsOwnMachineCallsNobody(t *testing.T) {
	laptop, gpu, lead, worker := linkedTeam(t)
	worker.endTurn()
	worker.wake() // its reminder
	worker.endTurn()
	lead.ignore(mail.NoticeIdle)
	lead.Send("worker@gpu", "go on")
	worker.wake()
	helper := startAgent(gpu, "helper")
	worker.ask("helper")
	worker.endTurn()
	helper.wake()
	laptop.ExpectNoAlert()
}

func TestAPauseOnTheOtherMachineCallsNobody(t *testing.T) {
	laptop, gpu, lead, worker := linkedTeam(t)
	gpu.Run("pause")
	worker.endTurn()
	lead.ignore(mail.NoticeUnreached)
	laptop.ExpectNoAlert()
}
