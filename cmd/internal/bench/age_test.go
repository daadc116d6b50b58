//go:build full

package bench

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"earshot/cmd/internal/testenv"
)

const (
	million = 1_000_000
	// aFew messages stand for a new folder: enough to fill a page of history, and a pane.
	aFew = 400
)

// A probe times one thing in a folder, and gives the peak memory of the process that did it.
type probe func(e *testenv.Env, messages int) (step func() time.Duration, finish func() (megabytes float64))

func BenchmarkAge(b *testing.B) {
	old, young := converse(world(b), million), converse(world(b), aFew)
	for _, e := range []*testenv.Env{old, young} {
		e.Run("register", "ann")
		e.Run("register", "bob")
		settled(e, 2)
	}
	both := func(figure string, rounds int, p probe) {
		oldStep, oldFinish := p(old, million)
		youngStep, youngFinish := p(young, aFew)
		measured, base := inTurns(rounds, oldStep, youngStep)
		compare(figure+", after 1,000,000 messages", measured, "in a new folder", base, 1.2)
		oldPeak, youngPeak := oldFinish(), youngFinish()
		fmt.Printf("  %-42s %.1f MB against %.1f MB   %.2fx: %s\n", "peak memory", oldPeak, youngPeak, oldPeak/youngPeak, verdict(oldPeak <= 1.2*youngPeak))
	}
	served := func(step func(ann, bob *testenv.Client) time.Duration) probe {
		return func(e *testenv.Env, _ int) (func() time.Duration, func() float64) {
			ann, bob := e.Agent("ann"), e.Agent("bob")
			return func() time.Duration { return step(ann, bob) }, func() float64 {
				defer ann.Close()
				defer bob.Close()
				return megabytes(b, ann.Cmd.Process.Pid, "VmHWM")
			}
		}
	}

	both("start-up", 100, startUp(b))
	both("a new pane", 40, newPane(b))
	for _, tool := range []string{"history", "agents", "health"} {
		both(tool, 300, served(func(ann, _ *testenv.Client) time.Duration {
			took, _ := roundTrip(b, ann, tool, nil)
			return took
		}))
	}
	both("messages", 1000, served(func(ann, bob *testenv.Client) time.Duration {
		bob.Send("ann", text)
		took, _ := roundTrip(b, ann, "messages", nil)
		return took
	}))
	both("send", 1000, served(func(ann, _ *testenv.Client) time.Duration { return sending(b, ann, "bob")() }))

	searching, grepping := inTurns(10, func() time.Duration {
		return timed(func() {
			if found := old.JSON("history", "--search", "parser #12345."); len(found.History) != 1 {
				b.Fatalf("the search found %s", found.Text)
			}
		})
	}, func() time.Duration {
		return timed(func() {
			if found := old.Finish(old.Program("grep", "-F", "parser #12345.", old.Log("ann"), old.Log("bob"))); found.Code != 0 {
				b.Fatalf("grep found %+v", found)
			}
		})
	})
	compare("history --search through 1,000,000 messages", searching, "grep -F on the same files", grepping, 3)
}

// startUp runs from starting a server until its first fetch returns.
func startUp(b *testing.B) probe {
	return func(e *testenv.Env, _ int) (func() time.Duration, func() float64) {
		peak := 0.0
		return func() time.Duration {
			var ann *testenv.Client
			took := timed(func() {
				ann = e.Agent("ann")
				ann.Call("messages", nil)
			})
			peak = max(peak, megabytes(b, ann.Cmd.Process.Pid, "VmHWM"))
			ann.Close()
			return took
		}, func() float64 { return peak }
	}
}

// newPane runs from asking tmux for a pane until it shows the last message.
func newPane(b *testing.B) probe {
	return func(e *testenv.Env, messages int) (func() time.Duration, func() float64) {
		peak := 0.0
		return func() time.Duration {
			screen, feed := newScreen(b, e)
			defer screen.pipe.Close()
			var opened []string
			took := timed(func() {
				opened = strings.Fields(e.Tmux(append([]string{"new-window", "-P", "-F", "#{pane_id} #{pane_pid}", "-e", "EARSHOT_DIR=" + e.Dir,
					testenv.Binary, "watch", "ann", ";"}, feed...)...).Stdout)
				screen.await(fmt.Sprintf("#%d.", messages-1))
			})
			pid, _ := strconv.Atoi(opened[1])
			peak = max(peak, megabytes(b, pid, "VmHWM"))
			e.Tmux("kill-pane", "-t", opened[0])
			return took
		}, func() float64 { return peak }
	}
}

func BenchmarkLongQueue(b *testing.B) {
	const batch = 20
	fetching := func(e *testenv.Env) func() time.Duration {
		ann, bob := e.Agent("ann"), e.Agent("bob")
		settled(e, 2)
		return func() time.Duration {
			for range batch { // so that the queue keeps its length
				ann.Send("bob", text)
			}
			took, mail := roundTrip(b, bob, "messages", testenv.Args{"limit": batch})
			if len(mail.Messages) != batch {
				b.Fatalf("the fetch got %d messages", len(mail.Messages))
			}
			return took
		}
	}
	measured, base := inTurns(200, fetching(queue(world(b), 100_000)), fetching(world(b)))
	compare("messages, 20 of 100,000 unread", measured, "20 of 20", base, 2)
}
