//go:build full && linux

package agents

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

// openBoard runs the board in a terminal of its own, and chooses bob's row. It must not know its pane, which nobody sees.
func (a asker) openBoard() *terminal {
	a.T.Helper()
	command := slices.Concat([]string{"new-session", "-d", "-P", "-F", "#{pane_id}", "-x", "80", "-y", "24", "env"}, a.With("EARSHOT_LOG").Environ(), []string{"TMUX_PANE=", "earshot", "board"})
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

// pressAfterReading waits until the board shows a dialog, and then for as long as no key counts for it.
func (t *terminal) pressAfterReading(pattern string, keys ...string) {
	t.T.Helper()
	t.awaitScreen(pattern)
	time.Sleep(time.Second)
	t.press(keys...)
}

func TestTheBoardShowsAndAnswersADiffQuestionsAndAPlan(t *testing.T) {
	eachAsker(t, func(bob asker) {
		board := bob.openBoard()
		bob.enter(cue(editOfNotes(bob)))
		board.awaitScreen(`(?s)wants to make a change.*┃ File: \S+/project/notes.md\n.*┃ -Notes.\n  ┃ \+hush.\n`)
		board.allowOnce()
		bob.awaitIdle()
		if got := bob.read("project/notes.md"); got != "hush.\n" {
			bob.T.Errorf("the file holds %q", got)
		}

		bob.enter(cue(twoQuestions(bob)))
		board.pressAfterReading(`(?s)question 1 of 2.*┃ Which hush wall\?.*2 Blue: cold`, "2", "Enter")
		board.pressAfterReading(`(?s)question 2 of 2.*┃ Which hush door\?`, "Enter", "a soft green", "Enter")
		board.awaitScreen("Answered bob")
		bob.awaitIdle()
		bob.expectTold("Blue")
		bob.expectTold("a soft green")

		if bob.cli == "claude" {
			bob.enter(cue(writePlan(bob)))
			board.pressAfterReading(`(?s)has a plan.*┃ 1. Paint.*It ends plan mode.*y approve`, "y")
			board.awaitScreen("Approved bob's plan")
			bob.awaitScreen("manual mode on")
		}
	})
}

func TestTheBoardShowsGeminisDialogsAndAnswersNone(t *testing.T) {
	t.Parallel()
	bob := newAsker(t, "gemini")
	board := bob.openBoard()
	bob.write("project/sub/file", "")
	bob.enter(cue(reply{tool: "run_shell_command", args: object{"command": "touch elsewhere", "dir_path": "sub"}}))
	board.pressAfterReading(`  exec\n  ┃ touch elsewhere`, "y") // in no folder, since the hook tells only the project's
	board.awaitScreen("t goes to its terminal")
	if bob.has("sub/elsewhere") {
		t.Error("the command ran")
	}
	bob.approveWhenShown()
	bob.awaitIdle()
	if !bob.has("sub/elsewhere") {
		t.Errorf("the command did not run in its folder:\n%s", bob.screen())
	}

	bob.enter(cue(editOfNotes(bob)))
	board.awaitScreen(`┃ File: \S+/project/notes.md\n  ┃ @@.*\n  ┃ -Notes.\n  ┃ \+hush.\n`)
}

func TestTheBoardShowsALimitAndCallsOffWhatWasToFollowIt(t *testing.T) {
	eachAsker(t, func(bob asker) {
		board := bob.openBoard()
		reset := time.Now().Add(time.Hour).Truncate(time.Minute)
		bob.Run("send", "--as", "ann", "--expect-reply", "bob", fmt.Sprint("task:limit:", reset.Unix()))
		board.pressAfterReading(`(?s)needs you: bob \(limited\).*❯ bob +◆ limited until \d\d:\d\d`, "i")
		board.awaitScreen("Interrupted bob")
		bob.await("the asker is told the same", func() bool { return strings.Contains(bob.Run("history"), "interrupted by the person") })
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
