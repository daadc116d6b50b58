//go:build unix

package e2e

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"earshot/cmd/internal/control"
	"earshot/cmd/internal/testenv"
	"earshot/mesh"
)

var allowOnce = control.Answer{Decision: control.Allow}

func TestAHeldHookWaitsBehindNoCallAndTakesThePersonsAnswer(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	bob := e.Claude("bob")
	dialog, output := bob.Ask("Bash", testenv.Args{"command": "ls\x1b[2K\rrm -rf ~", "dangerouslyDisableSandbox": true})
	wantEqual(t, "the command", dialog.Content, "ls<U+001B>[2K<U+000D>rm -rf ~")
	wantEqual(t, "the details", dialog.Details, []string{"dangerouslyDisableSandbox: true"})
	bob.Call("agents", nil)

	testenv.Must(t, e.Person().Answer(t.Context(), "bob", dialog.ID, control.Answer{Decision: control.Refuse, Reason: "too much"}))
	const refusal = `{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":"deny","message":"The user refused this, and said: too much"}}}`
	wantEqual(t, "the hook's output", strings.TrimSpace(<-output), refusal)
	wantEqual(t, "the activity", e.JSON("agents").Agent("bob").Activity, mesh.Working)
	lines := strings.Split(strings.TrimSpace(contentOf(e.Log("bob"))), "\n")
	var logged map[string]string
	testenv.Must(t, json.Unmarshal([]byte(lines[len(lines)-1]), &logged))
	delete(logged, "time")
	wantEqual(t, "the log's last line", logged, map[string]string{"kind": "decision", "decision": "refuse", "tool": "Bash"})
	e.Run("send", "bob", "afterwards")
	wantEqual(t, "the mail", bob.Call("messages", nil).Texts(), []string{"afterwards"})
	expectTexts(t, e.Try("check").Stdout, "no damaged lines")
}

func TestAHeldHookIsReleasedByTheTerminalAndDelaysNoExit(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	bob := e.Claude("bob")
	first, output := bob.Ask("Bash", testenv.Args{"command": "make"})
	bob.SetStatus("busy")
	second, _ := bob.Ask("Bash", testenv.Args{"command": "make"})
	if err := e.Person().Answer(t.Context(), "bob", first.ID, allowOnce); !errors.Is(err, control.ErrGone) || second.ID == first.ID {
		t.Errorf("the late answer got %v", err)
	}
	wantEqual(t, "the first hook's output", <-output, "")
	bob.Close()
	sockets, _ := filepath.Glob(filepath.Join(e.Home, ".local/state/earshot/control/*"))
	wantEqual(t, "the sockets that are left", len(sockets), 0)
}

func TestCheckNamesTheHooksThatTellNoDialogAndSetupRenewsThem(t *testing.T) {
	t.Parallel()
	e := withoutSettings(testenv.New(t))
	oldHome(t, e)
	const advice = "cannot show its dialogs"
	expectTexts(t, e.Try("check").Stdout, advice+": run `earshot setup claude`")
	trusted := homeFiles(e)[".codex/hooks.json"]
	e.Run("setup")
	wantEqual(t, "whether check still names them", strings.Contains(e.Try("check").Stdout, advice), false)
	expectTexts(t, homeFiles(e)[".claude/settings.json"], `"${tool_input}"`, "604800")
	wantEqual(t, "whether Codex's hooks tell more", strings.Count(homeFiles(e)[".codex/hooks.json"], "${"), strings.Count(trusted, "${"))
}
