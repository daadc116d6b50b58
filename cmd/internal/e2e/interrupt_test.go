package e2e

import (
	"strings"
	"testing"

	"earshot/cmd/internal/testenv"
	"earshot/mesh/mail"
)

func TestInterruptSucceedsOnlyWhereNoTurnIsKnownToRun(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	wantEqual(t, "with nobody", e.Run("interrupt", "--all"), "nobody is online\n")
	e.Claude("busy").Call("agents", nil)
	asking, resting := e.Claude("asking"), e.Claude("resting")
	asking.Ask("Bash", testenv.Args{"command": "make"})
	resting.Call("agents", nil)
	resting.SetStatus("idle")
	e.Agent("plain")
	e.Run("register", "gone")
	e.Run("send", "--as", "ann", "--expect-reply", "busy,resting", "the job")

	all := e.Try("interrupt", "--all")
	wantEqual(t, "the exit code", all.Code, 1)
	wantEqual(t, "the output", all.Stdout, "resting was not working, and only new mail wakes it now\n")
	expectTexts(t, all.Stderr,
		"asking was not interrupted: it is on a dialog",
		"busy was not interrupted: earshot can type only inside tmux",
		"plain was not interrupted: its own server cannot be reached")
	testenv.Eventually(t, "the asker is told", func() bool { return strings.Contains(contentOf(e.Log("ann")), "interrupted by the person") })
	told := e.JSON("messages", "--as", "ann").Messages
	if len(told) != 1 || told[0].From != "resting" || told[0].Notice != mail.NoticeIdle || !told[0].Quiet {
		t.Errorf("the asker was told %+v", told)
	}

	named := e.Try("interrupt", "--json", "Resting,", "gone")
	wantEqual(t, "the exit code", named.Code, 1)
	wantEqual(t, "the result", named.Stdout, `{"agents":[{"name":"resting","interrupted":false},{"name":"gone","interrupted":false,"error":"it is offline"}]}`+"\n")
	wantEqual(t, "the exit code for a slip", e.Try("interrupt", "restin").Code, 2)
	wantEqual(t, "the exit code without names", e.Try("interrupt").Code, 2)
	expectTexts(t, e.Run("__complete", "interrupt", "busy", "re"), "resting")
}
