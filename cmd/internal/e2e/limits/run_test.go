//go:build linux && full

package limits

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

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

// withTeam returns a world whose home has a team's file, and a function that returns its alerts so far.
func withTeam(t *testing.T, file string) (e *testenv.Env, alerts func() string) {
	t.Parallel()
	e = testenv.New(t).WithTmux()
	e.Vars["EARSHOT_NOTIFY"] = e.StandIn("notify", `cat >>"$HOME/alerts"`)
	testenv.Must(t, os.WriteFile(filepath.Join(e.Home, "earshot.toml"), []byte(file), 0o600))
	return e, func() string {
		content, _ := os.ReadFile(filepath.Join(e.Home, "alerts"))
		return string(content)
	}
}

func TestNobodyIsCalledAboutATeamThatIsDown(t *testing.T) {
	e, alerts := withTeam(t, "[agents.ann]\ncommand = ['false']\n")
	if out := e.Try("up", "--yes"); out.Code != 1 {
		t.Errorf("%+v", out)
	}
	e.Run("run", "bob", "--", "cat")
	e.Run("send", "--as", "zoe", "ann", "a job", "--expect-reply")
	testenv.Must(t, os.Remove(filepath.Join(e.Home, "earshot.toml")))
	e.Run("down")
	time.Sleep(80 * time.Second) // longer than a start may take, and a stall
	if alerts() != "" {
		t.Error(alerts())
	}
}

func TestUpNamesWhoIsStuckAndOnWhat(t *testing.T) {
	e, alerts := withTeam(t, "[agents.ann]\ncommand = ['gemini']\n[agents.bob]\ncommand = ['cat']\n")
	e.StandIn("gemini", "echo 'Do you trust the files in this folder? s3cret'; cat")
	out := e.Try("up", "--yes")
	if strings.Count(alerts(), `"kind":"blocked"`) != 2 {
		t.Errorf("the alerts are %s", alerts())
	}
	for _, words := range []string{"ann runs, but after 60 s a message would not wake it. It asks whether to trust its folder", "bob runs, but"} {
		if out.Code != 3 || !strings.Contains(out.Stderr, words) || strings.Contains(out.Stderr, "s3cret") {
			t.Errorf("%+v", out)
		}
	}
	if stopped := e.Run("down"); stopped != "stopped ann\nstopped bob\n" {
		t.Error(stopped)
	}
}

func TestUpSaysWhatItIsWaitingFor(t *testing.T) {
	e, _ := withTeam(t, "[agents.ann]\ncommand = ['joins']\n[agents.bob]\ncommand = ['cat']\n")
	e.StandIn("joins", `{ echo '{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","clientInfo":{"name":"any"}}}'; cat; } | earshot mcp --bell true`)
	e.Run("pause")
	said := e.Finish(e.Program("/bin/sh", "-c", `cd; for n in 1 2; do earshot up --yes 2>>said & ups="$ups $!"; done
		until grep -q '^bob: It has not joined' said; do sleep 0.2; done; kill $ups; wait; cat said`)).Stdout
	for _, words := range []string{"ann: It is paused: `earshot resume` lifts it", "bob: waiting for another earshot", "bob: it goes on starting"} {
		if !strings.Contains(said, words) {
			t.Errorf("%q is missing from %s", words, said)
		}
	}
	e.Run("down")
}
