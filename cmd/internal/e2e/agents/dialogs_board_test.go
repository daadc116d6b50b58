//go:build full && linux

package agents

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

// openBoard runs the board in a terminal of its own, and chooses bob's row.
func (a asker) openBoard() *terminal {
	a.T.Helper()
	command := slices.Concat([]string{"new-session", "-d", "-P", "-F", "#{pane_id}", "-x", "80", "-y", "24", "env"}, a.With("EARSHOT_LOG").Environ(), []string{"earshot", "board"})
	board := &terminal{world: a.world, label: "the board", pane: strings.TrimSpace(a.Tmux(command...).Stdout)}
	board.awaitScreen(`bob.*idle`)
	board.press("Up")
	return board
}

// allowOnce presses the key once the board has shown the dialog for long enough.
func (t *terminal) allowOnce() {
	t.T.Helper()
	t.awaitScreen("y allow once")
	time.Sleep(2 * time.Second)
	t.press("y")
	t.awaitScreen(`Allowed bob's \w+ once`)
}

func TestOneKeyOnTheBoardRunsTheCommand(t *testing.T) {
	eachAsker(t, func(bob asker) {
		board := bob.openBoard()
		bob.enter(cue(bob.shell("touch by-one-key")))
		board.awaitScreen("touch by-one-key")
		bob.awaitScreen(programs[bob.cli].dialog)
		if bob.has("by-one-key") {
			bob.T.Fatal("the command ran unasked")
		}
		board.allowOnce()
		bob.awaitIdle()
		if !bob.has("by-one-key") {
			bob.T.Errorf("the command did not run:\n%s", bob.screen())
		}
	})
}

// BenchmarkDialog times from the CLI's own dialog until the board shows the command. The board can be first.
func BenchmarkDialog(b *testing.B) {
	for _, cli := range answerable {
		b.Run(cli, func(b *testing.B) {
			bob := newAsker(b, cli)
			board := bob.openBoard()
			var delays []time.Duration
			for b.Loop() {
				command := fmt.Sprintf("touch file-%d-", len(delays))
				call := bob.shell(command)
				call.held = true
				bob.enter(cue(call))
				time.Sleep(time.Second) // Codex shows no dialog just after a key
				inTerminal, onBoard := bob.whenShown(programs[cli].dialog), board.whenShown(command)
				bob.model.release <- struct{}{}
				delays = append(delays, (<-onBoard).Sub(<-inTerminal))
				bob.answer(bob.awaitDialogs(1)[0], allow)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(medianMilliseconds(delays), "median-ms")
			b.ReportMetric(float64(slices.Max(delays).Milliseconds()), "max-ms")
		})
	}
}

// whenShown gives the time at which the screen first has a text. It gives up after a minute.
func (t *terminal) whenShown(text string) <-chan time.Time {
	shown := make(chan time.Time, 1)
	go func() {
		for began := time.Now(); !strings.Contains(t.screen(), text); time.Sleep(20 * time.Millisecond) {
			if time.Since(began) > time.Minute {
				t.T.Errorf("%s never showed %q", t.label, text)
				break
			}
		}
		shown <- time.Now()
	}()
	return shown
}
