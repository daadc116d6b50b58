//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"earshot/cmd/internal/state"
	"earshot/cmd/internal/testenv"
	"earshot/mesh"
	"earshot/mesh/view"
)

const settingsFile = ".config/earshot/config.toml"

func putSettings(t *testing.T, e *testenv.Env, content string) (path string) {
	path = filepath.Join(e.Home, settingsFile)
	putFile(t, path+".new", content)
	testenv.Must(t, os.Rename(path+".new", path))
	return path
}

// withoutSettings returns a world that has no variable for any key.
func withoutSettings(e *testenv.Env) *testenv.Env {
	return e.With("EARSHOT_TMUX", "EARSHOT_TMUX_SOCKET")
}

// settingsInFile returns the values that check says come from the file.
func settingsInFile(e *testenv.Env) map[string]string {
	var result struct {
		Settings struct{ Values []state.Setting }
	}
	testenv.Must(e.T, json.Unmarshal([]byte(withoutSettings(e).Run("check", "--json")), &result))
	values := map[string]string{}
	for _, setting := range result.Settings.Values {
		if setting.Source == state.FromFile {
			values[setting.Key] = setting.Value
		}
	}
	return values
}

func TestSettingsAlertFromAShellWithNoVariables(t *testing.T) {
	e := notifying(t, recordAlerts)
	e.StandIn("cursor-agent", "")
	e.With("EARSHOT_NOTIFY=../bin/notify").Run("setup")
	bare := withoutSettings(e).With("EARSHOT_NOTIFY", "XDG_CONFIG_HOME=/elsewhere")
	id := bare.JSON("send", "human", "hello").ID
	wantEqual(t, "the alerts", alertsSoFar(e), []mesh.Alert{{Kind: "message", From: "script", Text: "hello", ID: id}})

	bare.With("EARSHOT_NOTIFY=off").Run("send", "human", "hush")
	wantEqual(t, "the number of alerts, with a variable that turns them off", len(alertsSoFar(e)), 1)

	// A program that writes to the person must not call itself.
	e.StandIn("notify", "earshot send human again")
	bare.Run("send", "human", "once")
	alertsSoFar(e)
	wantEqual(t, "the person's mail", e.JSON("agents").Agent("human").Unread, 4)
}

func TestSettingsNotifyChangesWithNoRestart(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	ann := e.Agent("ann")
	ann.Send("human", "before any")
	for _, name := range []string{"first", "second"} {
		putSettings(t, e, fmt.Sprintf("notify = %q", e.StandIn(name, "cat >>"+name)))
		ann.Send("human", "for the "+name)
		testenv.Eventually(t, name+" is called", func() bool { return contentOf(filepath.Join(e.Home, name)) != "" })
		alertsSoFar(e)
	}
	for _, name := range []string{"first", "second"} {
		got := contentOf(filepath.Join(e.Home, name))
		expectTexts(t, got, "for the "+name)
		wantEqual(t, "the number of alerts of "+name, strings.Count(got, "\n"), 1)
	}
}

func TestSettingsWakesPerHourChangesWithNoRestart(t *testing.T) {
	t.Parallel()
	e, heard := claudeInbox(t, testenv.New(t))
	bob := e.Connect(claudePeer, e.Command("mcp"))
	bob.Call("join", testenv.Args{"name": "bob"})
	putSettings(t, e, "wakes_per_hour = 1")
	e.Run("send", "--as", "ann", "bob", "secret")
	nextHeard(t, heard)
	bob.Call("messages", nil)
	untilAgent(e, "bob", "over his budget", func(a view.Agent) bool { return a.Held != "" })
	wantEqual(t, "the status", e.JSON("send", "--as", "ann", "bob", "secret, again").Recipients[0].Status, mesh.Held)

	putSettings(t, e, "wakes_per_hour = 100")
	expectBell(t, nextHeard(t, heard))
}

func TestSettingsShowInCheckWithTheirSource(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	path := putSettings(t, e, "# mine\nwakes_per_hour = 5\npoll = '20ms'\npane_linger = '10m'\ncodex_cmd = '~/codex'\n")
	out := e.With("EARSHOT_WAKES_PER_HOUR=60", "EARSHOT_POLL=").Run("check")
	expectTexts(t, out,
		"wakes_per_hour is 60, from EARSHOT_WAKES_PER_HOUR, which hides 5 on line 2 of "+path,
		"poll is 20ms, from line 3 of "+path,
		"codex_cmd is "+e.Home+"/codex, from line 5",
		"tmux is off, from EARSHOT_TMUX\n")
	if strings.Contains(out, "pane_linger") {
		t.Errorf("a default is shown:\n%s", out)
	}
}

func TestSettingsWithAMistakeStopNoMail(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	path := putSettings(t, e, fmt.Sprintf("poll = 50ms\nwakes_per_huor = 5\nnotify = %q\n", e.StandIn("notify", recordAlerts)))
	named := []string{"line 1 of " + path, "line 2 of " + path, "write wakes_per_hour"}
	out := e.Try("send", "human", "hello")
	wantEqual(t, "the exit code", out.Code, 0)
	expectTexts(t, out.Stderr, named...)
	expectTexts(t, e.Run("check"), named...)
	e.Agent("ann").Send("human", "and from a server")
	testenv.Eventually(t, "both have alerted", func() bool { return len(alertsSoFar(e)) == 2 })
}

func TestSettingsInEarshotsFolderAreLeftOut(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	putSettings(t, e, fmt.Sprintf("notify = %q\n", e.StandIn("notify", recordAlerts)))
	out := e.With("EARSHOT_DIR=~/.config").Try("send", "human", "hello")
	expectTexts(t, out.Stderr, "is left out", "a folder of its own")
	wantEqual(t, "the exit code", out.Code, 0)
	wantEqual(t, "the alerts", alertsSoFar(e), nil)
}

func TestPanesAndRunDoNotFreezeTheSettingsFile(t *testing.T) {
	w := newPaneWorld(t)
	putSettings(t, w.Env, "pane_linger = '1h'\npoll = '20ms'\nwakes_per_hour = 7\nnotify = 'nowhere'\nwatch_script = '"+
		w.StandIn("view", `earshot check >"$HOME/pane.new"; mv "$HOME/pane.new" "$HOME/pane"; sleep 600`)+"'\n")
	// What the user's own server has from an old shell must not hide the file either.
	w.With("EARSHOT_PANE_LINGER=5s").Tmux("new-session", "-d", "-s", "work", "sleep", "600")
	w.With("EARSHOT_POLL=30ms").Run("run", "bob", "--", "sh", "-c", "earshot check >window.new; mv window.new window; sleep 600")
	for _, place := range []string{"pane", "window"} {
		got := testenv.EventuallyValue(t, "check has run in the "+place,
			func() string { return contentOf(filepath.Join(w.Home, place)) }, func(got string) bool { return got != "" })
		expectTexts(t, got, "pane_linger is 1h, from line 1", "poll is 30ms, from EARSHOT_POLL", "wakes_per_hour is 7, from line 3",
			"notify is nowhere, from line 4", "view, from line 5")
	}
}
