//go:build full

package bench

import (
	"testing"
	"time"

	"earshot/cmd/internal/testenv"
)

// BenchmarkDeparted compares 2,000 agents that have left with 60, which are enough to fill every result.
func BenchmarkDeparted(b *testing.B) {
	type team struct{ ann, bob *testenv.Client }
	gather := func(departed int) team {
		e := world(b).With("EARSHOT_AUTO_NAME=1")
		populate(e, departed, 0)
		t := team{ann: e.Agent("ann"), bob: e.Agent("bob")}
		settled(e, 2)
		return t
	}
	many, few := gather(2000), gather(60)

	compareCall := func(figure, tool string, args testenv.Args) {
		calling := func(t team) func() time.Duration {
			return func() time.Duration {
				if tool == "messages" {
					t.bob.Send("ann", text)
				}
				took, _ := roundTrip(b, t.ann, tool, args)
				return took
			}
		}
		measured, base := inTurns(200, calling(many), calling(few))
		compare(figure+", with 2,000 departed agents", measured, "with 60", base, 1.2)
	}
	compareCall("messages", "messages", nil)
	compareCall("send", "send", testenv.Args{"to": "bob", "text": text})
	compareCall("history of one agent", "history", testenv.Args{"agent": "bob"})
	compareCall("get_latest_pings", "get_latest_pings", nil)
	compareCall("history of all", "history", nil)
	compareCall("agents", "agents", nil)
	compareCall("health", "health", nil)
	compareCall("join", "join", testenv.Args{"name": "ann"})
}
