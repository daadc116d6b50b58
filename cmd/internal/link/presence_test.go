package link

import (
	"errors"
	"slices"
	"testing"
	"time"

	"earshot/mesh"
	"earshot/mesh/replica"
)

func TestABeaconGoesOutEachHeartbeatAndOnAChange(t *testing.T) {
	onStage(t, func(t *testing.T, laptop, _ *machine) {
		laptop.start()
		pass(16 * time.Second)
		_, err := laptop.mesh.Register(mesh.Project{}, mesh.Request{Name: "ann"})
		must(t, err)
		pass(7 * time.Second)
		// The second beacon asks the other machines for theirs.
		writes := laptop.line.snapshot().beaconWrites
		if got := gaps(writes); !slices.Equal(got, []int{0, 5, 5, 5, 2, 5}) {
			t.Errorf("beacons went out at %v", writes)
		}
	})
}

func TestAMachineIsOnlineAtOnceAndOfflineAfterASilence(t *testing.T) {
	onStage(t, func(t *testing.T, laptop, gpu *machine) {
		laptop.start()
		pass(time.Second)
		gpu.start()
		if !laptop.sees(gpu) || !gpu.sees(laptop) {
			t.Fatal("the machines wait for a heartbeat to see each other")
		}
		gpu.line.setFaults(faults{down: true})
		pass(silence)
		if !laptop.sees(gpu) || gpu.sees(laptop) {
			t.Error("within the silence, only the machine that is cut off should know")
		}
		pass(scanInterval)
		if laptop.sees(gpu) {
			t.Error("a silent machine is still online")
		}
	})
}

func TestAMachineThatLeavesIsOfflineAtOnce(t *testing.T) {
	onStage(t, func(t *testing.T, laptop, gpu *machine) {
		linkBoth(laptop, gpu)
		gpu.stop()
		pass(0)
		if laptop.sees(gpu) {
			t.Error("it is still online")
		}
	})
}

func TestAStoredBeaconIsNoSignOfLife(t *testing.T) {
	onStage(t, func(t *testing.T, laptop, gpu *machine) {
		gpu.line.server.forge("gpu")
		laptop.start()
		if machines := laptop.mesh.LinkStatus().Machines; !slices.Equal(machines, []replica.Machine{{Name: "gpu"}}) {
			t.Errorf("the machines are %+v", machines)
		}
	})
}

func TestANameIsTakenOverOnlyAfterASilence(t *testing.T) {
	onStage(t, func(t *testing.T, laptop, gpu *machine) {
		server := laptop.line.server
		server.forge("laptop")
		server.forge("gpu")
		laptop.start()
		gpu.start()
		pass(heartbeat)
		server.forge("gpu")
		if err := <-gpu.ended; !errors.Is(err, mesh.ErrRefused) {
			t.Errorf("under a name whose holder beats, the link ended with %v", err)
		}
		pass(silence)
		if first := laptop.line.snapshot().beaconWrites[0]; first != silence {
			t.Errorf("the silent holder's name was taken after %v", first)
		}
	})
}

func TestALinkThatHearsNoEchoStartsAgain(t *testing.T) {
	onStage(t, func(t *testing.T, laptop, _ *machine) {
		laptop.start()
		pass(time.Minute + time.Second)
		laptop.line.setFaults(faults{deaf: true})
		pass(heartbeat + silence + time.Second)
		if connects := laptop.line.snapshot().connects; len(connects) != 2 || connects[1] < time.Minute+silence {
			t.Errorf("it connected at %v", connects)
		}
	})
}

func TestALinkRetriesAtAnEvenPaceAndSaysWhy(t *testing.T) {
	onStage(t, func(t *testing.T, laptop, _ *machine) {
		laptop.line.setFaults(faults{down: true})
		laptop.start()
		pass(10 * retryPause)
		if connects := laptop.line.snapshot().connects; len(connects) != 11 {
			t.Errorf("it tried at %v", connects)
		}
		if status := laptop.mesh.LinkStatus(); status.Problem != errUnreachable.Error() {
			t.Errorf("the status is %+v", status)
		}
		laptop.line.setFaults(faults{})
		pass(retryPause)
		if status := laptop.mesh.LinkStatus(); status.State != "connected" {
			t.Errorf("the status is %+v", status)
		}
	})
}
