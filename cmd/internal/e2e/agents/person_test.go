//go:build full && linux

package agents

import (
	"strings"
	"testing"
	"time"
)

// attach runs `earshot attach` in a terminal of 80 by 24, played by a second tmux server.
func (w *world) attach() *terminal {
	w.T.Helper()
	outer := *w
	outer.Env = w.With("EARSHOT_TMUX_SOCKET=" + w.Root + "/outer.sock")
	w.T.Cleanup(func() { outer.Tmux("kill-server") })
	started := outer.Tmux("new-session", "-d", "-P", "-F", "#{pane_id}", "-x", "80", "-y", "24",
		"env", "TMUX=", "EARSHOT_TMUX_SOCKET="+w.Vars["EARSHOT_TMUX_SOCKET"], "earshot", "attach")
	return &terminal{world: &outer, label: "the person", pane: strings.TrimSpace(started.Stdout)}
}

func TestThePersonIsCalledAndAnswersFromTheBoard(t *testing.T) {
	t.Parallel()
	for _, cli := range four {
		t.Run(cli, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, cli)
			w.Env = w.With("EARSHOT_NOTIFY=" + w.StandIn("notify", `cat >>"`+w.Home+`/alerts"`))
			w.Run("setup")
			bob := w.open("bob", cli).join()
			person := w.attach()
			person.awaitScreen(`bob ● idle`)

			bob.prompt(`please call send {"to":"human","text":"ship-it","expect_reply":true}`)
			person.awaitScreen(`▲ 1 needs you: bob`)
			person.await("the program has run", func() bool { return strings.Contains(w.read("alerts"), "ship-it") })

			person.press("Tab")
			person.awaitScreen(`┃ ship-it(.|\n)*Enter answer`)
			person.press("Enter", "note:yes", "Enter")
			bob.awaitMail("note:yes")
			person.awaitScreen(`Nobody needs you`)
			if open := w.openRequests(); bob.bells() != 1 || len(open) > 0 {
				t.Errorf("bob heard %d bells, and the open requests are %q", bob.bells(), open)
			}

			person.press("t")
			person.await("bob's own terminal is shown", func() bool {
				return strings.TrimSpace(w.Tmux("list-clients", "-F", "#{pane_id}").Stdout) == bob.pane
			})
			time.Sleep(settle)
			if alerts := w.read("alerts"); strings.Count(alerts, `"kind"`) != 1 {
				t.Errorf("the program was given:\n%s", alerts)
			}
		})
	}
}

func TestThePersonAnswersDialogsAndInterruptsOnTheBoard(t *testing.T) {
	eachAsker(t, func(bob asker) {
		person := bob.attach()
		person.awaitScreen(`bob ● idle`)
		person.press("Tab")
		person.awaitScreen(`── bob · .*\n  │ `) // its screen
		person.press("Up")
		read := func(command string) {
			bob.enter(cue(bob.shell(command)))
			bob.awaitScreen(programs[bob.cli].dialog)
			began := time.Now()
			person.awaitScreen(`┃ .*` + command + `(.|\n)*y allow once`)
			bob.T.Logf("the board showed it %v after the CLI", time.Since(began).Round(time.Millisecond))
			time.Sleep(time.Second)
		}

		read("touch allowed")
		person.press("y")
		person.awaitScreen(`Allowed bob's`)
		bob.awaitIdle()
		read("touch refused")
		person.press("n", "use make", "Enter")
		person.awaitScreen(`Refused bob's`)
		bob.awaitIdle()
		bob.expectTold("use make")
		if !bob.has("allowed") || bob.has("refused") {
			bob.T.Errorf("the wrong commands ran:\n%s", bob.screen())
		}

		running := bob.askForChore("chore")
		person.awaitScreen(`working(.|\n)*task:chore`)
		person.press("i")
		person.awaitScreen(`Interrupted bob`)
		if running.isRunning() {
			bob.T.Errorf("the command goes on:\n%s", bob.screen())
		}
	})
}
