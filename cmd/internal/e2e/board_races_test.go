//go:build unix && full

package e2e

import (
	"strings"
	"testing"
	"time"
)

// Package board tests these on virtual time. Here a real tmux passes the keys on.
func TestPanesBoardAnswersNoDialogThatWasNotSeen(t *testing.T) {
	w := newPaneWorld(t)
	w.Agent("lead")
	w.pane("lead")
	bob := w.scripted("bob")
	one, _ := bob.Ask(bash("one"))
	two, closeTwo := bob.Ask(bash("two"))
	view, other := w.attach(), w.terminal("earshot board", w.settings()...)
	view.shows("write to lead")
	view.press("Tab")
	letGo := func() { time.Sleep(1200 * time.Millisecond) }
	unanswered := func(after string, answers int) {
		t.Helper()
		letGo()
		wantEqual(t, "the answers after "+after, answers+len(two), 0)
	}

	view.read("┃ one")
	view.press("y")
	view.shows("choose its row first")
	view.press("Enter")
	other.shows("┃ one")
	other.press("Enter")
	view.read("y allow once")
	for _, flags := range []string{"-p", "-d"} { // marked as a paste, and not
		view.Tmux("set-buffer", "yyy", ";", "paste-buffer", flags, "-t", view.id)
		letGo()
	}
	unanswered("a paste", len(one))

	// Another row comes first, and both boards hold the key while the next dialog opens under it.
	ann := w.scripted("ann")
	anns, _ := ann.Ask(bash("ann's"))
	view.shows("ann ")
	view.press("y")
	other.press("y")
	time.Sleep(400 * time.Millisecond)
	for range 40 {
		view.press("y")
		other.press("y")
		time.Sleep(30 * time.Millisecond)
	}
	view.shows("┃ two")
	wantEqual(t, "the answers to the dialog that was read", len(one), 1)
	unanswered("a held key", len(anns))

	view.press("n")
	view.shows("refuse bob ›")
	closeTwo()
	long, _ := bob.Ask(bash(strings.Repeat("true\n", 60) + "the end"))
	view.shows("will not be sent")
	view.press("Enter")
	view.shows("nothing was answered")
	view.read("more rows: PgDn")
	view.press("y")
	view.shows("to its end first")
	unanswered("a change", len(long))

	view.resize("120", "100")
	view.shows("the end")
	view.press("y")
	view.shows("only just been shown")
	unanswered("a resize", len(long))

	view.press("C-b", "n")
	view.shows("write to lead")
	letGo()
	view.press("C-b", "p", "y")
	unanswered("a return to the board", len(long)+len(anns))

	// A board that the person started in a window of their own.
	w.Tmux(append(append([]string{"new-window", "-t", "=earshot:", "-n", "mine", "env"}, w.settings()...), "earshot", "board")...)
	view.shows("q quit", "┃ ann's")
	view.press("Enter")
	view.read("y allow once")
	view.press("C-b", "l")
	tmuxView{Env: w.Env, id: "=earshot:mine"}.lacks("┃ ann's")
	view.press("C-b", "l", "y")
	unanswered("a return to that window", len(anns))
}
