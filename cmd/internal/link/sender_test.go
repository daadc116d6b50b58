package link

import (
	"slices"
	"strings"
	"testing"
	"time"

	"earshot/mesh/replica"
)

func TestLostParcelsAreSentAgainEverMoreRarely(t *testing.T) {
	onStage(t, func(t *testing.T, laptop, gpu *machine) {
		linkBoth(laptop, gpu)
		laptop.line.setFaults(faults{losesParcels: true})
		laptop.send("hello")
		pass(150 * time.Second)
		if got := gaps(laptop.line.snapshot().parcelStarts); !slices.Equal(got, []int{5, 7, 11, 19, 35, 63}) {
			t.Errorf("the seconds between the attempts were %v", got)
		}
		laptop.line.setFaults(faults{})
		pass(maxPatience)
		if gpu.mailCount() != 1 {
			t.Errorf("%d messages arrived", gpu.mailCount())
		}
	})
}

func TestAGapRewindsWithoutWaiting(t *testing.T) {
	onStage(t, func(t *testing.T, laptop, gpu *machine) {
		linkBoth(laptop, gpu)
		laptop.line.setFaults(faults{losesParcels: true})
		laptop.send("lost")
		pass(time.Second)
		laptop.line.setFaults(faults{})
		laptop.send("turned away")
		pass(3 * time.Second)
		if gpu.mailCount() != 2 {
			t.Errorf("%d messages arrived", gpu.mailCount())
		}
	})
}

func TestNothingIsSentAgainThatMayStillArrive(t *testing.T) {
	for name, hold := range map[string]func(laptop, gpu *machine){
		"the machine is offline":         func(_, gpu *machine) { gpu.stop() },
		"the parcel waits on the server": func(_, gpu *machine) { gpu.line.setFaults(faults{notPulling: true}) },
		"the answer waits on the server": func(laptop, _ *machine) { laptop.line.setFaults(faults{notPulling: true}) },
	} {
		t.Run(name, func(t *testing.T) {
			onStage(t, func(t *testing.T, laptop, gpu *machine) {
				linkBoth(laptop, gpu)
				hold(laptop, gpu)
				laptop.send("hello")
				pass(30 * time.Second)
				if starts := laptop.line.snapshot().parcelStarts; len(starts) != 1 {
					t.Errorf("it was sent at %v", starts)
				}
			})
		})
	}
}

func TestASlowLineCarriesEachByteOnceThroughBreaks(t *testing.T) {
	const size, speed = 200_000, 8000
	for _, slowEnd := range []string{"laptop", "gpu"} {
		t.Run(slowEnd, func(t *testing.T) {
			onStage(t, func(t *testing.T, laptop, gpu *machine) {
				linkBoth(laptop, gpu)
				line := map[string]*fakeBroker{"laptop": laptop.line, "gpu": gpu.line}[slowEnd]
				line.setFaults(faults{bytesInSecond: speed})
				laptop.send(strings.Repeat("x", size))
				for range 2 {
					pass(10 * time.Second)
					line.setFaults(faults{down: true})
					pass(time.Second)
					line.setFaults(faults{bytesInSecond: speed})
				}
				pass(15 * time.Second)
				sent := laptop.line.snapshot().parcelBytes
				if gpu.mailCount() != 1 || sent > size+1000 {
					t.Errorf("%d messages arrived, and %d bytes were sent", gpu.mailCount(), sent)
				}
			})
		})
	}
}

func TestAReceiverWorksWhileItCannotWriteAndAnswersLater(t *testing.T) {
	onStage(t, func(t *testing.T, laptop, gpu *machine) {
		linkBoth(laptop, gpu)
		gpu.stop()
		laptop.send("hello")
		pass(2 * time.Second)
		gpu.line.setFaults(faults{full: true})
		gpu.start()
		pass(2 * silence)
		if connects := gpu.line.snapshot().connects; gpu.mailCount() != 1 || len(connects) != 2 {
			t.Errorf("%d messages arrived, and it connected at %v", gpu.mailCount(), connects)
		}
		gpu.line.setFaults(faults{})
		pass(2 * time.Second)
		machines := laptop.mesh.LinkStatus().Machines
		if !slices.Equal(machines, []replica.Machine{{Name: "gpu", Online: true}}) || len(laptop.line.snapshot().parcelStarts) != 1 {
			t.Errorf("the answer did not come by itself: %+v", machines)
		}
	})
}

func TestMailForAnAbsentMachineMakesWayInAFullStore(t *testing.T) {
	onStage(t, func(t *testing.T, laptop, gpu *machine) {
		linkBoth(laptop, gpu)
		gpu.stop()
		for _, letter := range "abcde" {
			laptop.send(strings.Repeat(string(letter), 150_000))
		}
		pass(2 * time.Second)
		laptop.line.setFaults(faults{full: true})
		pass(2 * heartbeat)
		laptop.stop()
		gpu.start()
		pass(time.Second)
		if gpu.mailCount() != 2 {
			t.Errorf("%d of 5 messages had stayed on the server", gpu.mailCount())
		}
		laptop.start()
		pass(heartbeat)
		if gpu.mailCount() != 5 {
			t.Errorf("%d messages arrived", gpu.mailCount())
		}
	})
}
