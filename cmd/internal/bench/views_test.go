//go:build full

package bench

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"earshot/cmd/internal/testenv"
	"earshot/mesh"
)

// shareOfCore returns how much of one core each process uses over a span, in percent.
func shareOfCore(b *testing.B, span time.Duration, pids ...int) []float64 {
	var before []time.Duration
	for _, pid := range pids {
		before = append(before, processorTime(b, pid))
	}
	time.Sleep(span)
	var shares []float64
	for i, pid := range pids {
		shares = append(shares, 100*float64(processorTime(b, pid)-before[i])/float64(span))
	}
	return shares
}

// populate joins agents that have had mail, and of which the first few stay.
func populate(e *testenv.Env, agents, live int) {
	m, err := mesh.Open(e.Dir, mesh.Options{})
	testenv.Must(e.T, err)
	e.Cleanup(m.Close)
	for i := range agents {
		name := fmt.Sprint("agent", i)
		log := newLog(e, name)
		log.add(received(i, "agent0", name))
		log.finish(e)
		session := m.NewSession(mesh.Identity{CLI: "claude"})
		testenv.Must(e.T, session.Join(mesh.Request{Name: name}))
		session.Observe(mesh.Sign{Kind: mesh.SessionStarted})
		if i < live {
			e.Cleanup(session.Close)
		} else {
			session.Close()
		}
	}
}

// panePIDs runs a tmux command that prints panes, and returns their programs.
func panePIDs(e *testenv.Env, command string, args ...string) (pids []int) {
	out := e.Tmux(append([]string{command, "-F", "#{pane_pid}"}, args...)...).Stdout
	for field := range strings.FieldsSeq(out) {
		pid, err := strconv.Atoi(field)
		testenv.Must(e.T, err)
		pids = append(pids, pid)
	}
	return pids
}

func BenchmarkIdleViews(b *testing.B) {
	e := world(b)
	populate(e, 2000, 10)
	views := []string{"board", "watch"}
	var pids []int
	for _, view := range views {
		pids = append(pids, panePIDs(e, "new-session", "-d", "-P", "-s", view, "-x", "200", "-y", "60", testenv.Binary, view)...)
		testenv.Eventually(b, view+" has started", func() bool {
			return strings.Contains(e.Tmux("capture-pane", "-p", "-t", "="+view+":").Stdout, "agent")
		})
	}
	time.Sleep(time.Minute) // until then the board counts seconds
	for i, share := range shareOfCore(b, 30*time.Second, pids...) {
		fmt.Printf("%-44s %.1f MB resident   %.2f%% of a core, goal 1: %s\n",
			"idle "+views[i]+", 2,000 logs, 10 live, 30 s", megabytes(b, pids[i], "VmRSS"), share, verdict(share < 1))
	}
}

func BenchmarkIdlePanes(b *testing.B) {
	const panes = 50
	e := world(b)
	populate(e, panes, panes)
	testenv.Eventually(b, "the panes are open", func() bool {
		e.Run("register", "agent0") // which gives tmux two seconds
		return len(panePIDs(e, "list-panes", "-a")) > panes
	})
	time.Sleep(10 * time.Second)
	pids := panePIDs(e, "list-panes", "-a", "-f", "#{@earshot-tiled}")
	var total, resident float64
	for i, share := range shareOfCore(b, 30*time.Second, pids...) {
		total += share
		resident += megabytes(b, pids[i], "VmRSS")
	}
	fmt.Printf("%-44s %.1f MB resident each   %.1f%% of a core in all, goal 5: %s\n",
		fmt.Sprint(len(pids), " idle panes, over 30 s"), resident/panes, total, verdict(total <= 5))
}
