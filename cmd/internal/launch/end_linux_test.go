package launch

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"testing"
	"time"

	"earshot/cmd/internal/process"
)

const endFirstThread = "EARSHOT_TEST_END_FIRST_THREAD"

// Only an init is sure to run on the first thread.
func init() {
	if os.Getenv(endFirstThread) != "" {
		signal.Ignore(syscall.SIGTERM)
		_, _, _ = syscall.RawSyscall(syscall.SYS_EXIT, 0, 0, 0)
	}
}

func TestAProcessThatLivesOnWithoutItsFirstThreadIsKilled(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	cmd := process.Command(ctx, os.Args[0])
	cmd.Env = []string{endFirstThread + "=1"}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	for process.GroupRuns(cmd.Process.Pid) {
		time.Sleep(time.Millisecond)
	}
	endGroup(cmd.Process.Pid)
	if err := cmd.Wait(); err == nil || ctx.Err() != nil {
		t.Errorf("it ended with %v, and its time with %v", err, ctx.Err())
	}
}
