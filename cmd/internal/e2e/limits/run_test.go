//go:build linux && full

package limits

import (
	"strings"
	"testing"

	"earshot/cmd/internal/testenv"
)

func TestRunGivesUpWaitingAfterAMinuteAndLeavesTheCommandRunning(t *testing.T) {
	t.Parallel()
	e := testenv.New(t).WithTmux()
	out := e.Try("run", "--wait", "bob", "--", "earshot", "mcp")
	if out.Code != 3 || !strings.Contains(out.Stderr, "after 60 s") {
		t.Errorf("%+v", out)
	}
	if stopped := e.Run("stop", "bob"); stopped != "stopped bob\n" {
		t.Error(stopped)
	}
}
