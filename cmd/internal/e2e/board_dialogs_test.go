//go:build unix

package e2e

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"earshot/cmd/internal/control"
	"earshot/cmd/internal/control/controltest"
	"earshot/cmd/internal/state"
	"earshot/cmd/internal/testenv"
	"earshot/mesh"
)

// scripted starts an agent with scripted dialogs. The world must have had a session, which has made its private state.
func (w paneWorld) scripted(name string) *controltest.Agent {
	private := testenv.EventuallyValue(w.T, "there is private state",
		func() []string {
			found, _ := filepath.Glob(filepath.Join(w.Home, ".local/state/earshot/folders/*"))
			return found
		},
		func(found []string) bool { return len(found) == 1 })
	m, err := mesh.Open(w.Dir, mesh.Options{Private: state.At(private[0])})
	testenv.Must(w.T, err)
	agent, err := controltest.Join(m, filepath.Join(w.Root, "control"), name, mesh.Identity{Cwd: w.Root})
	testenv.Must(w.T, err)
	w.Cleanup(func() {
		agent.Close()
		m.Close()
	})
	return agent
}

func bash(command string) control.Dialog {
	return control.Dialog{Kind: control.KindCommand, Tool: "Bash", Folder: "/shop", Content: command}
}

// read waits until a dialog is shown, and then for as long as no key counts for it.
func (v tmuxView) read(texts ...string) {
	v.T.Helper()
	v.shows(texts...)
	time.Sleep(600 * time.Millisecond)
}

func TestPanesBoardAnswersADialogInterruptsAndWithdraws(t *testing.T) {
	w := newPaneWorld(t)
	lead := w.Agent("lead")
	ann := w.scripted("ann")
	lead.Call("send", testenv.Args{"to": "ann", "text": "page the orders", "expect_reply": true})
	w.pane("lead")
	first, _ := ann.Ask(bash("ls\x1b[2K\r\u202erm -rf ~"))
	second, _ := ann.Ask(bash("make test"))
	view := w.attach()
	view.shows("write to lead")
	view.press("Tab")
	view.shows("owes lead", "page the orders", "dialog 1 of 2", "Bash in /shop", "┃ ls<U+001B>[2K<U+000D><U+202E>rm -rf ~")
	view.press("Enter")
	view.read("y allow once")
	view.press("n")
	view.shows("refuse ann ›")
	view.press("not that", "Enter")
	view.read("Refused ann's Bash.", "┃ make test")
	wantEqual(t, "the first answer", <-first, control.Answer{Decision: control.Refuse, Reason: "not that"})
	view.press("y")
	view.read("Allowed ann's Bash once.")
	wantEqual(t, "the second answer", <-second, control.Answer{Decision: control.Allow})

	view.press("i")
	view.shows("Interrupted ann.")
	wantEqual(t, "the interrupts", ann.Interrupts(), 1)
	view.press("w")
	view.shows("Withdraw lead's request", "┃ page the orders")
	view.press("Enter")
	view.shows("Withdrawn from ann.")
	view.lacks("owes lead")
	wantEqual(t, "files with the dialog", len(filesThatHold(w.Env, "make test")), 0)
}

func TestPanesBoardShowsTheScreenOfAnAgentThatWasStarted(t *testing.T) {
	w := newPaneWorld(t)
	w.Run("run", "bob", "--", "sh", "-c", `printf 'Trust this %s?\n' folder; read answer; echo "you said $answer"; sleep 600`)
	board := w.terminal("earshot board", w.settings()...)
	board.shows("bob", "starting", "│ Trust this folder?")
	tmuxView{Env: w.Env, id: "=earshot:bob"}.press("maybe", "Enter")
	board.shows("│ you said maybe")
	wantEqual(t, "files with the screen", strings.Join(filesThatHold(w.Env, "said maybe"), ""), "")
}
