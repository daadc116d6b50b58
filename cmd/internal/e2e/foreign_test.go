//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"earshot/cmd/internal/testenv"
)

// These tests change the folder as other programs do: editors, backups and other writers.

func TestAnUnreadableTimeLosesNoMessage(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	sent := time.Date(2026, 12, 25, 14, 29, 6, 0, time.UTC)
	times := []string{`"2026-12-25T14:29:06+0000"`, `"2026-12-25 15:29:06+01:00"`, `"2026-12-25T14:29:06"`, "1798208946", "1798208946000", `"teatime"`, "{}"}
	var log strings.Builder
	for i, written := range times {
		log.WriteString(`{"kind":"received","time":` + written + `,"id":"m` + string(rune('a'+i)) + `","from":"py","to":["bob"],"text":"hello","quiet":"no"}` + "\n")
	}
	putFile(t, e.Log("bob"), log.String())
	mail := e.JSON("messages", "--as", "bob").Messages
	wantEqual(t, "the messages", len(mail), len(times))
	for i, message := range mail[:5] {
		if !message.Time.Equal(sent) {
			t.Errorf("%s was read as %v", times[i], message.Time)
		}
	}
}

func TestAFetchSpeaksOfDamageOnce(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	damage := func() {
		putFile(t, e.Log("bob"), contentOf(e.Log("bob"))+`{"kind":"received","id":"torn","fr`+"\n")
	}
	e.Run("send", "bob", "before")
	damage()
	e.Run("send", "bob", "after")
	outcome := e.Try("messages", "--as", "bob")
	expectTexts(t, outcome.Stdout, "before", "after")
	expectTexts(t, outcome.Stderr, "damaged lines (1)")

	damage() // with no mail around it
	expectTexts(t, e.JSON("messages", "--as", "bob").Text, `"damaged":1`)
	wantEqual(t, "the next fetch", e.JSON("messages", "--as", "bob").Text, `{"messages":[],"remaining":0}`+"\n")
}

func TestHistoryRefusesAPlaceThatIsNone(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	putFile(t, e.Log("bob"), `{"kind":"received","id":"a1","from":"py","to":"bob","text":"one"}`+"\n"+`{"kind":"received","id":"a2","from":"py","to":"bob","text":"two"}`+"\n")
	for _, before := range []string{"yesterday", "2026-12-24", "50"} {
		outcome := e.Try("history", "--before", before)
		wantEqual(t, "the exit code for "+before, outcome.Code, 2)
		expectTexts(t, outcome.Stderr, "not a place in the history")
	}
	wantEqual(t, "the page before another program's id", e.JSON("history", "--before", "a2").History[0].Text, "one")
}

func TestOneLogOfANewerFormatHidesNoOther(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	e.Run("send", "bob", "still here")
	putFile(t, e.Log("future"), `{"kind":"log","v":2}`+"\n")
	outcome := e.Try("history")
	wantEqual(t, "the exit code", outcome.Code, 0)
	expectTexts(t, outcome.Stdout, "still here")
	expectTexts(t, outcome.Stderr, "future.jsonl", "upgrade earshot")
	expectTexts(t, e.JSON("history").Text, `"skipped":[`, "future.jsonl")
	wantEqual(t, "the exit code for that log alone", e.Try("history", "future").Code, 1)
}

func TestABackupCopiedOverALiveFolderEvictsNobody(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	yesterday := e.Agent("bob")
	e.Run("send", "bob", "in the backup")
	backup := map[string]string{}
	for _, path := range []string{e.Log("bob"), filepath.Join(e.Dir, "agents", "bob.json")} {
		backup[path] = contentOf(path)
	}
	yesterday.Kill()

	bob := e.Agent("bob")
	e.Run("send", "bob", strings.Repeat("since the backup ", 50))
	bob.Call("messages", nil)
	bob.Call("agents", nil) // which waits for the mark
	for path, content := range backup {
		putFile(t, path, content)
	}
	e.Run("send", "bob", "after the restore")
	wantTexts(t, bob.Call("messages", nil), "in the backup", "after the restore")
	wantEqual(t, "whether bob is online", e.JSON("agents").Agent("bob").Online, true)
}

func TestTheViewOfEveryoneOutlivesARotatedLog(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	e.Run("send", "bob", strings.Repeat("a long first message ", 20))
	viewer := e.Daemon(e.Command("watch"))
	shows := func(text string) {
		t.Helper()
		testenv.Eventually(t, "the view shows "+text, func() bool { return strings.Contains(viewer.Said(), text) })
	}
	shows("a long first message")
	testenv.Must(t, os.Rename(e.Log("bob"), e.Log("bob")+".1"))
	e.Run("send", "bob", "after the rotation")
	shows("after the rotation")
}

func TestARefusedForgetLeavesNoProfile(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	e.Run("send", "bob", "unread")
	wantEqual(t, "the exit code", e.Try("forget", "bob").Code, 2)
	if _, err := os.Stat(filepath.Join(e.Dir, "agents", "bob.json")); err == nil {
		t.Error("bob has a profile now")
	}
}
