package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"earshot/cmd/internal/host"
	"earshot/cmd/internal/testenv"
	"earshot/mesh"
	"earshot/mesh/view"
)

// awaitBells waits until a bell program has written so many lines to the file "rung", and returns them.
func awaitBells(e *testenv.Env, count int) []string {
	e.T.Helper()
	var rung string
	testenv.Eventually(e.T, "the program has rung", func() bool {
		rung = contentOf(filepath.Join(e.Home, "rung"))
		return strings.Count(rung, "\n") >= count
	})
	return strings.Split(strings.TrimSuffix(rung, "\n"), "\n")
}

func TestABellProgramRingsUnderTheUsualRules(t *testing.T) {
	t.Parallel()
	e := testenv.New(t).With("TMUX_PANE=%7")
	program := e.StandIn("my bell", `read -r bell; echo "$# $EARSHOT_NAME $TMUX_PANE $bell" >>rung; echo "no part of the protocol"`)
	testenv.Must(t, os.Rename(program, filepath.Join(e.Home, "my bell")))
	bob := e.Connect(testenv.Peer{}, e.Command("mcp", "--bell", "~/my bell"))
	wantEqual(t, "bob's route", bob.Call("join", testenv.Args{"name": "bob"}).Agent("bob").Wake, "command")

	e.Run("send", "--as", "ann", "--quiet", "bob", "secret, quiet")
	wantEqual(t, "the status", e.JSON("send", "--as", "ann", "bob", "secret").Recipients[0].Status, mesh.WillWake)
	bell := awaitBells(e, 1)[0]
	expectBell(t, bell)
	expectTexts(t, bell, "0 bob %7 [earshot]", "1 unread message")

	e.Run("send", "--as", "ann", "bob", "secret, before the fetch")
	wantTexts(t, bob.Call("messages", nil), "secret, quiet", "secret", "secret, before the fetch")
	e.Run("pause", "bob")
	held := e.JSON("send", "--as", "ann", "--expect-reply", "bob", "secret, paused")
	wantEqual(t, "the status in a pause", held.Recipients[0].Status, mesh.Held)
	expectTexts(t, e.Run("requests"), "! bob is paused")
	e.Run("resume", "bob")
	expectTexts(t, awaitBells(e, 2)[1], held.ID)
	wantEqual(t, "the stray lines from the server", len(bob.Others), 0)
}

func TestABellProgramThatFailsIsTriedAgain(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	e.StandIn("ring", `[ -e mended ] || { echo "no such window" >&2; exit 4; }; cat >>rung`)
	inClaude, inbox := claudeInbox(t, e)
	bob := e.Connect(claudePeer, inClaude.Command("mcp", "--name", "bob", "--bell", "ring"))
	e.Run("send", "--as", "ann", "bob", "secret")
	untilAgent(e, "bob", "has a failing bell", func(bob view.Agent) bool { return bob.WakeNote != "" })
	expectNextCall(t, e, "exit status 4: no such window")

	putFile(t, filepath.Join(e.Home, "mended"), "")
	expectBell(t, awaitBells(e, 1)[0])
	wantTexts(t, bob.Call("messages", nil), "secret", "secret, again")
	wantEqual(t, "the bells by the CLI's own route", len(inbox), 0)
}

func TestABellProgramWaitsForADialogAndTheDebugLogSaysSo(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	e.StandIn("ring", `cat >>rung`)
	bob := e.Connect(claudePeer, e.With("EARSHOT_LOG=debug").Command("mcp", "--name", "bob", "--bell", "ring"))
	hook(t, bob, host.Event{Name: "PermissionRequest"})
	id := e.JSON("send", "--as", "ann", "bob", "secret").ID
	testenv.Eventually(t, "the debug log has the reason", func() bool {
		files, _ := filepath.Glob(filepath.Join(e.Home, ".local/state/earshot/folders/*/debug.log"))
		return len(files) == 1 && strings.Contains(contentOf(files[0]), "no bell for "+id+": The CLI is on a dialog.")
	})
	wantEqual(t, "the bells during the dialog", contentOf(filepath.Join(e.Home, "rung")), "")

	hook(t, bob, host.Event{Name: "Stop"})
	expectTexts(t, awaitBells(e, 1)[0], id)
}

func TestABellProgramEndsWithItsServer(t *testing.T) {
	t.Parallel()
	e := testenv.New(t) // which fails the test if a process is left
	e.StandIn("ring", `cat >>rung; sleep 300 & wait`)
	bob := e.Connect(testenv.Peer{}, e.Command("mcp", "--name", "bob", "--bell", "ring"))
	e.Run("send", "--as", "ann", "bob", "secret")
	awaitBells(e, 1)
	wantTexts(t, bob.Call("messages", nil), "secret")
	bob.Close()
}

func TestABellProgramThatCannotRunIsReported(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	e.StandIn("ring", "")
	bob := e.Connect(testenv.Peer{}, e.Command("mcp", "--name", "bob", "--bell", "ring --now"))
	health := bob.Call("health", nil)
	wantEqual(t, "bob's route", health.Wake, "none")
	expectTexts(t, health.Delivery, "ring --now", "without arguments")
	wantEqual(t, "the status", e.JSON("send", "--as", "ann", "bob", "hi").Recipients[0].Status, mesh.NextCall)
	wantTexts(t, bob.Call("agents", nil), "hi")
	expectTexts(t, e.Try("mcp", "--bell", "missing").Stderr, "--bell cannot be run")

	for _, flag := range []string{"--channel", "--tools=hardline"} {
		if got := e.Try("mcp", "--bell", "ring", flag); got.Code != 2 || !strings.Contains(got.Stderr, "--bell") {
			t.Errorf("--bell with %s gave %+v", flag, got)
		}
	}
}
