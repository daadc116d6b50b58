//go:build full

package bench

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"earshot/cmd/internal/testenv"
	"earshot/mesh"
)

// settled lets tmux open the panes, which is not part of any figure.
func settled(e *testenv.Env, panes int) {
	testenv.Eventually(e.T, "the panes are open", func() bool {
		return strings.Count(e.Tmux("list-panes", "-a").Stdout, "\n") >= panes
	})
	time.Sleep(time.Second)
}

func BenchmarkSend(b *testing.B) {
	e := world(b)
	ann := e.Agent("ann")
	e.Agent("bob")
	settled(e, 2)
	measured, base := inTurns(3000, sending(b, ann, "bob"), floor(e, ann))
	compare("send", measured, "floor: a ping and a synced append", base, 1.6)
}

func BenchmarkWait(b *testing.B) {
	e := world(b)
	ann, bob := e.Agent("ann"), e.Agent("bob")
	settled(e, 2)
	measured, base := waits(b, ann, bob, "bob", floor(e, ann))
	compare("send, until a waiting messages returns", measured, "floor: a ping and a synced append", base, 1.3)
}

// waits times from ann's send until bob's wait returns it.
func waits(b *testing.B, ann, bob *testenv.Client, to string, baseline func() time.Duration) (measured, base samples) {
	// Both start from a machine at rest, as they do when an agent has been waiting.
	const rest = 3 * time.Millisecond
	return inTurns(1000, func() time.Duration {
		waiting := bob.Begin("messages", testenv.Args{"wait": 100})
		time.Sleep(rest)
		var send testenv.Pending
		var response testenv.Response
		took := timed(func() {
			send = ann.Begin("send", testenv.Args{"to": to, "text": text})
			response = waiting.Await()
		})
		checked(b, send.Await())
		if len(checked(b, response).Messages) != 1 {
			b.Fatal("the wait did not get the message")
		}
		return took
	}, func() time.Duration {
		time.Sleep(rest)
		return baseline()
	})
}

func BenchmarkFourSenders(b *testing.B) {
	fourSenders(b, world(b), 5, "400 sends by four senders to one agent")
	fourSenders(b, testenv.New(b), 0, "the same with panes off")
}

func fourSenders(b *testing.B, e *testenv.Env, panes int, figure string) {
	const messages = 400
	e.Agent("bob")
	var senders []*testenv.Client
	for i := range 4 {
		senders = append(senders, e.Agent(fmt.Sprint("sender-", i)))
	}
	if panes > 0 {
		settled(e, panes)
	}
	sharedBy := func(senders []*testenv.Client) func() time.Duration {
		return func() time.Duration {
			responses := make([]testenv.Response, messages)
			took := timed(func() {
				var all sync.WaitGroup
				for first, sender := range senders {
					all.Go(func() {
						for n := first; n < messages; n += len(senders) {
							responses[n], _ = sender.Begin("send", testenv.Args{"to": "bob", "text": text}).Answer()
						}
					})
				}
				all.Wait()
			})
			for _, response := range responses {
				checked(b, response)
			}
			return took
		}
	}
	four, one := inTurns(10, sharedBy(senders), sharedBy(senders[:1]))
	rate := func(s samples) float64 { return messages / s.percentile(50).Seconds() }
	fmt.Printf("%-44s %v   %.0f a second, %.2fx, goal at least 1.5x: %s\n  %-42s %v   %.0f a second\n",
		figure, four, rate(four), rate(four)/rate(one), verdict(rate(four) >= 1.5*rate(one)), "by one sender", one, rate(one))
}

func BenchmarkBroadcast(b *testing.B) {
	const crowd = 100
	e := world(b)
	m, err := mesh.Open(e.Dir, mesh.Options{})
	testenv.Must(b, err)
	defer m.Close()
	for i := range crowd {
		_, err := m.Register(mesh.Project{}, mesh.Request{Name: fmt.Sprint("agent-", i)})
		testenv.Must(b, err)
	}
	ann := e.Agent("ann")
	ann.Send("*", "hello")
	settled(e, crowd+1)
	measured, base := inTurns(20, sending(b, ann, "*"), func() (total time.Duration) {
		for i := range crowd {
			total += sending(b, ann, fmt.Sprint("agent-", i))()
		}
		return total
	})
	compare("a broadcast to 100 agents", measured, "100 single sends", base, 0.5)
}

// A screen is everything that a pane's program writes.
type screen struct {
	b    *testing.B
	pipe *os.File
}

// newScreen returns the screen and the arguments of the tmux command that feeds it.
func newScreen(b *testing.B, e *testenv.Env) (screen, []string) {
	path := e.Root + "/screen"
	_ = os.Remove(path)
	testenv.Must(b, e.Program("mkfifo", path).Run())
	pipe, err := os.OpenFile(path, os.O_RDWR, 0)
	testenv.Must(b, err)
	return screen{b, pipe}, []string{"pipe-pane", "cat >" + path}
}

func (s screen) await(marker string) {
	testenv.Must(s.b, s.pipe.SetReadDeadline(time.Now().Add(time.Minute)))
	chunk := make([]byte, 64<<10)
	for seen := ""; !strings.Contains(seen, marker); {
		n, err := s.pipe.Read(chunk)
		testenv.Must(s.b, err)
		seen = seen[max(0, len(seen)-len(marker)):] + string(chunk[:n])
	}
}

func BenchmarkPane(b *testing.B) {
	const (
		poll = 50 * time.Millisecond
		goal = 100 * time.Millisecond
	)
	e := world(b)
	e.Run("register", "bob")
	settled(e, 1)
	screen, feed := newScreen(b, e)
	defer screen.pipe.Close()
	e.Tmux(feed...)
	ann := e.Agent("ann")
	settled(e, 2)
	var measured samples
	for n := range 200 {
		time.Sleep(poll * time.Duration(n) / 200) // to meet the poll at every point of its cycle
		marker := fmt.Sprintf("marker%dend", n)
		measured = append(measured, timed(func() {
			ann.Send("bob", marker)
			screen.await(marker)
		}))
	}
	fmt.Printf("%-44s %v   goal %v at p99: %s\n", "send, until the pane shows it", measured, goal, verdict(measured.percentile(99) <= goal))

	var afterRest samples
	for n := range 10 {
		time.Sleep(2500 * time.Millisecond) // a pane that is still for so long waits for a file event
		marker := fmt.Sprintf("rested%dend", n)
		afterRest = append(afterRest, timed(func() {
			ann.Send("bob", marker)
			screen.await(marker)
		}))
	}
	slowest := afterRest.percentile(100)
	fmt.Printf("%-44s p50 %v, slowest of 10 %v: %s\n", "the same after a pause", afterRest.percentile(50), slowest, verdict(slowest <= goal))
}
