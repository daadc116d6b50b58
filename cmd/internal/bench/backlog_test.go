//go:build full

package bench

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"earshot/cmd/internal/testenv"
)

const backlog = 100_000

// BenchmarkBacklog times `earshot messages` on a whole backlog, with no saved index.
func BenchmarkBacklog(b *testing.B) {
	for _, c := range []struct {
		ids   string
		order []int
	}{{"in order", inOrder(backlog)}, {"interleaved", interleaved(backlog)}} {
		e := testenv.New(b)
		reading := func(wantUnread int, flags ...string) func() time.Duration {
			return func() time.Duration {
				testenv.Must(b, os.RemoveAll(filepath.Join(e.Dir, "agents")))
				queueOf(e, c.order)
				command := e.Program("/bin/sh", append([]string{"-c", `exec "$0" messages --as bob --json "$@" >/dev/null`, testenv.Binary}, flags...)...)
				took := timed(func() { testenv.Must(b, command.Run()) })
				if unread := e.JSON("agents").Agent("bob").Unread; unread != wantUnread {
					b.Fatalf("%d are unread afterwards", unread)
				}
				return took
			}
		}
		fetching, peeking := inTurns(5, reading(0), reading(1000, "--peek"))
		compare("fetch and mark 100,000, ids "+c.ids, fetching, "peeking at them", peeking, 2)
	}
}

// BenchmarkReadState times an ack in a mailbox of which much was read out of order.
func BenchmarkReadState(b *testing.B) {
	const rounds = 100
	orders := []struct {
		name    string
		arrange func(all []int) []int
	}{
		{"every second", func(all []int) []int { return slices.DeleteFunc(all, func(n int) bool { return n%2 == 0 }) }},
		{"all but the first", func(all []int) []int { return all[1:] }},
		{"newest first", func(all []int) []int { slices.Reverse(all); return all[:len(all)/2] }},
		{"at random", func(all []int) []int {
			rand.New(rand.NewPCG(1, 0)).Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
			return all[:len(all)/2]
		}},
	}
	for _, order := range orders {
		// acking marks all but the last few in advance, and returns a step that marks one more.
		acking := func(e *testenv.Env, messages int) func() time.Duration {
			queue(e, messages)
			var ids []string
			for _, n := range order.arrange(inOrder(messages)) {
				ids = append(ids, oldID(n))
			}
			left := ids[len(ids)-2*rounds:]
			for part := range slices.Chunk(ids[:len(ids)-len(left)], 1000) {
				e.Run(append([]string{"ack", "--as", "bob"}, part...)...)
			}
			return func() time.Duration {
				id := left[0]
				left = left[1:]
				return timed(func() { e.Run("ack", "--as", "bob", id) })
			}
		}
		long, short := testenv.New(b), testenv.New(b)
		ackLong, ackShort := acking(long, backlog), acking(short, backlog/25)
		before := logSize(long)
		measured, base := inTurns(rounds, ackLong, ackShort)
		compare("ack, "+order.name+" of 100,000", measured, "of 4,000", base, 1.5)
		fmt.Printf("  %-42s %d bytes\n", "added to the log by each", (logSize(long)-before)/(rounds+rounds/10))
	}
}

func logSize(e *testenv.Env) int64 {
	info, err := os.Stat(e.Log("bob"))
	testenv.Must(e.T, err)
	return info.Size()
}
