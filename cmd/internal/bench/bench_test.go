//go:build full

// Package bench measures the real binary over real stdio, with panes and syncing
// on. Each figure stands beside a baseline from the same run. Run `make bench`.
package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"earshot/cmd/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// text is a message of the usual size.
var text = strings.Repeat("please review the change to the parser ", 5)

type samples []time.Duration

func (s samples) percentile(p int) time.Duration {
	return slices.Sorted(slices.Values(s))[(len(s)-1)*p/100]
}

// over is the ratio of the medians.
func (s samples) over(base samples) float64 {
	return float64(s.percentile(50)) / float64(base.percentile(50))
}

func (s samples) String() string {
	milliseconds := func(p int) float64 { return s.percentile(p).Seconds() * 1000 }
	return fmt.Sprintf("p50 %8.3f ms  p99 %8.3f ms", milliseconds(50), milliseconds(99))
}

func timed(work func()) time.Duration {
	began := time.Now()
	work()
	return time.Since(began)
}

// inTurns samples a figure and its baseline alternately, so that both meet the same machine.
func inTurns(rounds int, figure, baseline func() time.Duration) (measured, base samples) {
	for round := range rounds + rounds/10 {
		if a, b := figure(), baseline(); round >= rounds/10 { // the first rounds warm up
			measured, base = append(measured, a), append(base, b)
		}
	}
	return measured, base
}

func verdict(met bool) string {
	if met {
		return "met"
	}
	return "MISSED"
}

// compare prints a figure whose median may be at most goal times its baseline's.
func compare(figure string, measured samples, baseline string, base samples, goal float64) {
	ratio := measured.over(base)
	fmt.Printf("%-44s %v   %.2fx, goal at most %gx: %s\n  %-42s %v\n", figure, measured, ratio, goal, verdict(ratio <= goal), baseline, base)
}

// world has panes on.
func world(b *testing.B) *testenv.Env { return testenv.New(b).WithTmux() }

// roundTrip times a call until its response is in, and checks the response afterwards.
func roundTrip(b *testing.B, c *testenv.Client, tool string, args testenv.Args) (time.Duration, testenv.Result) {
	var response testenv.Response
	took := timed(func() { response = c.Begin(tool, args).Await() })
	return took, checked(b, response)
}

func checked(b *testing.B, response testenv.Response) testenv.Result {
	result, err := response.ToolResult()
	if err != nil || result.IsError {
		b.Fatalf("a call failed: %v %s", err, result.Text)
	}
	return result
}

func sending(b *testing.B, c *testenv.Client, to string) func() time.Duration {
	return func() time.Duration {
		took, _ := roundTrip(b, c, "send", testenv.Args{"to": to, "text": text})
		return took
	}
}

// syncedAppend returns a function that appends a line of a record's size, and syncs it.
func syncedAppend(e *testenv.Env) func() {
	file, err := os.OpenFile(filepath.Join(e.Root, "floor"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	testenv.Must(e.T, err)
	e.T.Cleanup(func() { file.Close() })
	line := []byte(received(0, "ann", "bob"))
	return func() {
		_, err := file.Write(line)
		testenv.Must(e.T, err)
		testenv.Must(e.T, file.Sync())
	}
}

// floor is the least that a send could cost: an MCP ping and one synced append.
func floor(e *testenv.Env, c *testenv.Client) func() time.Duration {
	store := syncedAppend(e)
	return func() time.Duration {
		return timed(func() { c.Request("ping", nil).Await(); store() })
	}
}

// megabytes reads a field such as VmRSS from a process's status.
func megabytes(b *testing.B, pid int, field string) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	testenv.Must(b, err)
	_, rest, _ := strings.Cut(string(status), field+":")
	kilobytes, err := strconv.ParseFloat(strings.Fields(rest)[0], 64)
	testenv.Must(b, err)
	return kilobytes * 1024 / 1e6
}
