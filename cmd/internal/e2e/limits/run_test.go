//go:build linux && full

package limits

import (
	"os"
	"path/filepath"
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

func TestUpNamesWhoIsStuckAndOnWhat(t *testing.T) {
	t.Parallel()
	e := testenv.New(t).WithTmux()
	e.StandIn("gemini", "echo 'Do you trust the files in this folder? s3cret'; cat")
	file := "[agents.ann]\ncommand = ['gemini']\n[agents.bob]\ncommand = ['cat']\n"
	testenv.Must(t, os.WriteFile(filepath.Join(e.Home, "earshot.toml"), []byte(file), 0o600))
	out := e.Try("up", "--yes")
	for _, words := range []string{"ann runs, but after 60 s a message would not wake it. It asks whether to trust its folder", "bob runs, but"} {
		if out.Code != 3 || !strings.Contains(out.Stderr, words) || strings.Contains(out.Stderr, "s3cret") {
			t.Errorf("%+v", out)
		}
	}
	if stopped := e.Run("down"); stopped != "stopped ann\nstopped bob\n" {
		t.Error(stopped)
	}
}
