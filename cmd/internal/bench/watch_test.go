//go:build full

package bench

import (
	"fmt"
	"testing"
	"time"

	"earshot/cmd/internal/testenv"
)

// BenchmarkWatch has a lead await ten answers from each of twenty workers, which have read their requests.
func BenchmarkWatch(b *testing.B) {
	const (
		workers = 20
		each    = 10
		span    = time.Minute
	)
	e := testenv.New(b)
	lead := e.Agent("lead")
	bell := e.StandIn("bell", "cat >/dev/null")
	var ids []string
	for i := range workers {
		name := fmt.Sprint("worker", i)
		worker := e.Connect(testenv.Peer{}, e.Command("mcp", "--bell", bell))
		worker.Call("join", testenv.Args{"name": name})
		for range each {
			ids = append(ids, lead.Call("send", testenv.Args{"to": name, "text": text, "expect_reply": true}).ID)
		}
		worker.Call("messages", testenv.Args{"limit": each})
	}
	time.Sleep(span) // in which its heap reaches its size

	keepers := e.Keepers()
	if open := e.JSON("requests").Requests; len(keepers) != 1 || len(open) != workers*each {
		b.Fatalf("%d processes watch %d requests", len(keepers), len(open))
	}
	before := processorTime(b, keepers[0])
	time.Sleep(span)
	share := 100 * float64(processorTime(b, keepers[0])-before) / float64(span)
	private := megabytes(b, keepers[0], "RssAnon")
	fmt.Printf("%-44s %.1f MB private, goal 5: %s   %.3f%% of a core, goal 0.1: %s\n",
		"the watch of 200 open requests, 60 s", private, verdict(private <= 5), share, verdict(share <= 0.1))

	lead.Call("ack", testenv.Args{"ids": ids})
	took := timed(func() { testenv.Eventually(b, "no keeper is left", func() bool { return len(e.Keepers()) == 0 }) })
	fmt.Printf("%-44s no process after %.0f s\n", "the watch, once none is open", took.Seconds())
}
