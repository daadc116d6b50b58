//go:build full && linux

package agents

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"earshot/cmd/internal/testenv"
	"earshot/mesh"
)

func (t *terminal) expectStatus(text string, status mesh.Status, why string) {
	t.T.Helper()
	recipient := t.JSON("send", t.label, text).Recipients[0]
	if recipient.Status != status || !strings.Contains(recipient.Why, why) {
		t.T.Fatalf("the sender was told %+v, want %s and %q", recipient, status, why)
	}
}

func TestACodexWhoseQueueFailsIsNotSaidToWake(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "codex")
	w.Vars["CODEX_HOME"] = filepath.Join(w.Home, "elsewhere")
	testenv.Must(t, os.Rename(filepath.Join(w.Home, ".codex"), w.Vars["CODEX_HOME"]))
	w.Run("setup")
	// Without this variable, `codex queue` does not find the thread.
	w.replace("elsewhere/config.toml", "CODEX_HOME", "UNUSED")
	bob := w.open("bob", "codex").join()
	w.Run("send", "bob", "note:first")
	bob.await("the bell has failed", func() bool { return w.agent("bob").WakeNote != "" })
	bob.expectStatus("note:second", mesh.NextCall, "`codex queue` failed")
	if result := bob.prompt("please call messages"); !strings.Contains(result, "note:first") || !strings.Contains(result, "note:second") {
		t.Errorf("bob got %s", result)
	}
}

func TestAClaudeThatHoldsMessagesIsNotSaidToWake(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "claude")
	const hold = `"crossSessionInbound": "hold", `
	w.replace(".claude/settings.json", `"permissions"`, hold+`"permissions"`)
	w.Run("setup")
	bob := w.open("bob", "claude").join()
	bob.expectStatus("note:held", mesh.NextCall, "crossSessionInbound")
	if result := bob.prompt("please call messages"); !strings.Contains(result, "note:held") {
		t.Errorf("bob got %s", result)
	}

	// Both programs notice that the setting is gone: Claude Code by itself, and earshot at its next call.
	w.replace(".claude/settings.json", hold, "")
	time.Sleep(settle)
	bob.prompt("please call agents")
	bob.expectStatus("note:free", mesh.WillWake, "")
	bob.awaitMail("note:free")
}

func TestGeminiWakesInScreenReaderMode(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "gemini")
	w.replace(".gemini/settings.json", `"privacy"`, `"ui": {"accessibility": {"screenReader": true}}, "privacy"`)
	w.Run("setup")
	bob := w.open("bob", "gemini").join()
	wakesAndAnswers(bob)
	sparesADraft(bob)
	sparesADialog(bob)
	waitsOutShellMode(bob)
	for _, mode := range []struct{ key, marker string }{{key: "BTab", marker: "Accepting edits"}, {key: "C-y", marker: "YOLO mode"}} {
		bob.press(mode.key)
		bob.awaitScreen("(?m)^" + mode.marker + " +Type your")
		text := "note:" + mode.marker
		w.Run("send", "bob", text)
		bob.awaitMail(text)
	}
}
