//go:build full

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"earshot/cmd/internal/host"
	"earshot/cmd/internal/testenv"
)

// processorTime adds up how long a process's threads have run.
func processorTime(b *testing.B, pid int) (total time.Duration) {
	threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	if err != nil || len(threads) == 0 {
		b.Fatal("this system has no schedstat")
	}
	for _, thread := range threads {
		var ran time.Duration
		content, _ := os.ReadFile(thread)
		_, _ = fmt.Sscan(string(content), &ran)
		total += ran
	}
	return total
}

func BenchmarkIdle(b *testing.B) {
	const span = 30 * time.Second
	e := world(b).With("EARSHOT_AUTO_NAME=1")
	bob := e.Connect(testenv.Peer{Name: "claude-code"}, e.Command("mcp", "--channel", "--name", "bob"))
	bob.Request("tools/list", nil).Await()
	e.Run("send", "bob", text)
	if bell := <-bob.Others; len(bob.Call("messages", nil).Messages) != 1 {
		b.Fatalf("no mail came after %+v", bell)
	}
	for range 500 { // a server that has worked is the one that idles
		bob.Send("ann", text)
		bob.Begin(host.HookTool, testenv.Args{"event": "Stop"}).Await()
	}
	settled(e, 2)
	time.Sleep(12 * time.Second)

	pid := bob.Cmd.Process.Pid
	before := processorTime(b, pid)
	time.Sleep(span)
	share := 100 * float64(processorTime(b, pid)-before) / float64(span)
	private, resident := megabytes(b, pid, "RssAnon"), megabytes(b, pid, "VmRSS")
	fmt.Printf("%-44s %.1f MB private, goal 5: %s   %.1f MB resident   %.3f%% of a core, goal 0.1: %s\n",
		"an idle server with a bell and hooks, 30 s", private, verdict(private <= 5), resident, share, verdict(share <= 0.1))
}
