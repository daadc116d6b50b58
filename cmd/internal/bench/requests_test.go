//go:build full

package bench

import (
	"testing"
	"time"

	"earshot/cmd/internal/testenv"
)

// BenchmarkOpenRequests has ann and bob each owe the other half of the requests, behind a million old messages.
func BenchmarkOpenRequests(b *testing.B) {
	const open = 100
	type pair struct{ ann, bob *testenv.Client }
	start := func(e *testenv.Env) pair {
		p := pair{ann: e.Agent("ann"), bob: e.Agent("bob")}
		settled(e, 2)
		return p
	}
	busy, plain := start(converse(world(b), million)), start(converse(world(b), aFew))
	for range open / 2 {
		// Each is a reply to an old message, or it would be taken for a reply to the request before it.
		busy.ann.Call("send", testenv.Args{"to": "bob", "text": text, "expect_reply": true, "reply_to": oldID(million - 1)})
		busy.bob.Call("send", testenv.Args{"to": "ann", "text": text, "expect_reply": true, "reply_to": oldID(million - 2)})
	}
	fetching := func(p pair) func() time.Duration {
		return func() time.Duration {
			p.bob.Send("ann", text)
			took, _ := roundTrip(b, p.ann, "messages", nil)
			return took
		}
	}
	measured, base := inTurns(1000, fetching(busy), fetching(plain))
	compare("messages, 100 requests open, 1,000,000 old", measured, "in a new folder", base, 1.2)
	measured, base = inTurns(1000, sending(b, busy.ann, "bob"), sending(b, plain.ann, "bob"))
	compare("send, 100 requests open, 1,000,000 old", measured, "in a new folder", base, 1.2)
	if owes := busy.ann.Call("agents", nil).Agent("bob").Owes; owes != open/2 {
		b.Fatalf("bob owes %d", owes)
	}
}
