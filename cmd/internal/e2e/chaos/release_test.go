//go:build full

package chaos

import (
	"slices"
	"strings"
	"testing"

	"earshot/cmd/internal/testenv"
)

func TestTheLastReleaseSharesAMesh(t *testing.T) {
	for _, released := range []string{"sender", "receiver"} {
		t.Run(released, func(t *testing.T) {
			t.Parallel()
			laptop, gpu := testenv.New(t), testenv.New(t)
			server := laptop.NATS("")
			if released == "sender" {
				laptop = laptop.Released()
			} else {
				gpu = gpu.Released()
			}
			p := linkPair(laptop, gpu, server.URL(), server.URL())
			p.deliver("short", strings.Repeat("\x01", 1<<20), "after")
			testenv.Eventually(t, "the read ticks cross", func() bool { return laptop.JSON("agents").Agent("bob@gpu").Unread == 0 })
			laptop.Run("ping", "moved")
			testenv.Eventually(t, "a ping crosses", func() bool { return len(gpu.JSON("pings", "--all-projects").Pings) == 1 })

			if released == "receiver" {
				job := laptop.JSON("send", "bob", "a job", "--expect-reply", "--as", "lead").ID
				gpu.Run("messages", "--as", "bob", "--wait", "60")
				gpu.Run("send", "lead@laptop", "done", "--reply-to", job, "--as", "bob")
				testenv.Eventually(t, "the reply closes the request", func() bool { return !strings.Contains(laptop.Run("requests"), job) })
			}

			p.links[1].Interrupt()
			laptop.Run("send", "bob", "while away")
			gpu.Link(server.URL())
			if got := gpu.JSON("messages", "--as", "bob", "--wait", "60").Texts(); !slices.Equal(got, []string{"while away"}) {
				t.Errorf("bob got %.20q", got)
			}
			p.deliver("and on")
			if said := laptop.Run("check") + gpu.Run("check"); strings.Contains(said, "aside") {
				t.Errorf("one did not understand the other:\n%s", said)
			}
		})
	}
}
