package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"earshot/cmd/internal/report"
	"earshot/cmd/internal/testenv"
)

func TestAToolSaysOnceThatItPassedOverDamage(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	bob := e.Agent("bob")
	e.Run("send", "bob", "before")
	log, err := os.OpenFile(e.Log("bob"), os.O_WRONLY|os.O_APPEND, 0)
	testenv.Must(t, err)
	_, err = log.WriteString(`{"kind":"received","id":"torn` + "\n")
	testenv.Must(t, err)
	testenv.Must(t, log.Close())
	e.Run("send", "bob", "after")

	first := callInto[report.Mail](t, bob, "messages", nil)
	second := callInto[report.Mail](t, bob, "messages", nil)
	wantEqual(t, "the mail and the damage", []int{len(first.Messages), first.Damaged, second.Damaged}, []int{2, 1, 0})
}

func TestTheHistoryToolNamesTheLogsThatItSkipped(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	ann := e.Agent("ann")
	for range 5 {
		ann.Send("bob", strings.Repeat("x", 2500))
	}
	const newerLogs = 100
	for i := range newerLogs {
		putFile(t, e.Log(fmt.Sprint("future", i)), `{"kind":"log","v":99,"log_id":"x"}`+"\n")
	}
	page := callInto[report.History](t, ann, "history", nil)
	if len(page.History) == 0 || page.NextBefore == "" || len(page.Skipped)+page.SkippedOmitted != newerLogs {
		t.Fatalf("got %d messages, and %d + %d skipped logs", len(page.History), len(page.Skipped), page.SkippedOmitted)
	}
	expectTexts(t, page.Skipped[0], "future")
	hardline := callInto[report.SkippedLogs](t, startSet(e, "hardline"), "history", nil)
	wantEqual(t, "what hardline's history skipped", hardline, page.SkippedLogs)
}
