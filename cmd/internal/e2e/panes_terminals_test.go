//go:build unix

package e2e

import (
	"testing"

	"earshot/cmd/internal/testenv"
)

func TestPanesTurnOnlyTheTerminalInWhichTheKeyWasPressed(t *testing.T) {
	w := newPaneWorld(t)
	w.Agent("ann")
	w.pane("ann")
	w.Run("run", "ann-cli", "--", "sh", "-c", "echo terminal of the CLI; sleep 600")
	w.Run("send", "--as", "ann-cli", "human", "may I?")
	first := w.attach()
	first.shows("write to ann") // tmux lists its clients in the order in which they came
	second := w.attach()
	second.shows("write to ann")
	windows := func() string { return w.Tmux("list-clients", "-F", "#{=2:window_name}").Stdout }

	first.press("Tab")
	first.shows("Mail to you")
	first.statusLine("1 needs you")
	wantEqual(t, "the terminals' windows", windows(), "bo\n✉ \n")
	first.press("Tab")
	first.shows("write to ann")
	first.press("Tab")
	first.shows("Mail to you")
	second.press("Tab")
	second.shows("Mail to you")
	second.press("t")
	second.lacks("Mail to you")
	wantEqual(t, "the terminals' windows", windows(), "bo\nan\n")

	third := w.attach()
	third.shows("write to ann")
	wantEqual(t, "the terminals' windows", windows(), "bo\nan\n✉ \n")
	for _, terminal := range []tmuxView{first, second, third} {
		terminal.press("C-b", "d")
		terminal.shows("ended 0")
	}
	testenv.Eventually(t, "the views have ended", func() bool { return w.Tmux("list-sessions", "-F", "#S").Stdout == "earshot\n" })
	w.attach().shows("write to ann")
}

func TestPanesMakeARequestAndSayWhatALineAnswers(t *testing.T) {
	w := newPaneWorld(t)
	ann := w.Agent("ann")
	ann.Send("script", "for no pane")
	asked := ann.Call("send", question("force-push main?"))
	w.Run("ack", "--as", "human", asked.ID)
	pane := w.pane("ann")
	pane.shows("answer: force-push main?")
	hears := func(request bool) {
		t.Helper()
		got := ann.Call("messages", testenv.Args{"wait": 60}).Messages[0]
		if got.ReplyTo != "" || got.ExpectReply != request {
			t.Errorf("got %+v", got)
		}
	}

	pane.press("nice logo")
	pane.shows("answers: force-push main? · Esc: no")
	pane.press("Escape")
	pane.lacks("answers:")
	pane.press("Enter")
	hears(false)
	pane.press("C-r", "fix the build")
	pane.shows("◆ request › fix the build")
	pane.press("Enter")
	hears(true)
	pane.lacks("◆ request")
	w.pane("human")
	wantEqual(t, "the number of panes", len(w.panes("x")), 2)
}
