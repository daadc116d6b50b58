package process

import (
	"testing"

	"golang.org/x/sys/unix"
)

func TestAGroupHasEndedBeforeItIsReaped(t *testing.T) {
	cmd := Command(t.Context(), "sleep", "600")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = cmd.Wait() }()
	leader := cmd.Process.Pid
	if !GroupRuns(leader) {
		t.Error("a live group does not run")
	}
	_ = cmd.Process.Kill()
	for unix.Waitid(unix.P_PID, leader, new(unix.Siginfo), unix.WEXITED|unix.WNOWAIT, nil) == unix.EINTR {
	}
	if unix.Kill(-leader, 0) != nil || GroupRuns(leader) {
		t.Error("the group is reaped, or still runs")
	}
}
