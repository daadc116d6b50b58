//go:build full && linux

package agents

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"earshot/mesh"
)

func (t *terminal) awaitActivity(wanted mesh.Activity) {
	t.T.Helper()
	began := time.Now()
	t.await("it is "+string(wanted), func() bool { return t.agent(t.cli).Activity == wanted })
	t.T.Logf("%s after %v", wanted, time.Since(began).Round(100*time.Millisecond))
}

func TestActivityAndTheHint(t *testing.T) {
	t.Parallel()
	for _, cli := range picked() {
		t.Run(cli, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, cli)
			w.setup()
			bob := w.open("bob", cli)
			bob.prompt("hello")
			bob.awaitActivity(mesh.Idle)
			fetchesInTheMiddleOfATurn(bob)
			showsADialog(bob)
			endsWithoutASign(bob)
			if stored := w.Finish(w.Program("/bin/sh", "-c", `grep -rE "please|step-|touched" "$EARSHOT_DIR"`)); stored.Code != 1 {
				t.Errorf("a prompt or a tool's input was stored: %+v", stored)
			}
			w.expectNoLeak()
		})
	}
}

func fetchesInTheMiddleOfATurn(bob *terminal) {
	bob.enter("please take six steps")
	bob.await("the second step is under way", func() bool { return bob.last().replied.held })
	bob.awaitActivity(mesh.Working)
	if recipient := bob.JSON("send", bob.cli, "note:stop").Recipients[0]; recipient.Status != mesh.WillWake || recipient.Activity != mesh.Working {
		bob.T.Errorf("the sender was told %+v", recipient)
	}
	time.Sleep(time.Second) // as a real step would take
	bob.model.release <- struct{}{}
	bob.awaitMail("note:stop")
	requests := bob.requests()
	fetched := slices.IndexFunc(requests, func(r request) bool { return strings.Contains(r.all(fromTool), "note:stop") })
	if steps := stepsIn(requests[fetched]); steps > 3 {
		bob.T.Errorf("the mail was fetched after step %d", steps)
	}
	bob.awaitActivity(mesh.Idle)
	asked := len(bob.requests())
	time.Sleep(settle)
	if len(bob.requests()) > asked || stepsIn(bob.last()) != 6 {
		bob.T.Errorf("a stale bell started a turn, or the steps were cut short:\n%s", bob.screen())
	}
	bob.Run("send", bob.cli, "note:later")
	bob.awaitMail("note:later")
}

func showsADialog(bob *terminal) {
	bob.enter("please touch " + filepath.Join(bob.project, "touched"))
	bob.awaitScreen(programs[bob.cli].dialog)
	bob.awaitActivity(mesh.Blocked)
	time.Sleep(settle) // for a second source to disagree
	if activity := bob.agent(bob.cli).Activity; activity != mesh.Blocked {
		bob.T.Errorf("on a dialog, it is %q", activity)
	}
	bob.approve()
	bob.awaitIdle()
	bob.awaitActivity(mesh.Idle)
}

func endsWithoutASign(bob *terminal) {
	bob.enter("please fail")
	bob.awaitScreen("scripted failure")
	bob.awaitActivity(mesh.Idle)

	bob.enter("please work")
	bob.awaitActivity(mesh.Working)
	if slices.Contains([]string{"claude", "qwen", "grok"}, bob.cli) { // which say nothing, and take the prompt back
		bob.press(cmp.Or(programs[bob.cli].stop, "Escape"))
		bob.awaitScreen(`[❯>].please work.*\n *[─╰]`)
		bob.press("C-u")
	} else {
		bob.interrupt()
	}
	bob.awaitActivity(mesh.Idle)
	if bob.cli == "codex" {
		if recipient := bob.JSON("send", bob.cli, "note:stalled").Recipients[0]; recipient.Status != mesh.NextCall {
			bob.T.Errorf("after Esc, the sender was told %+v", recipient)
		}
	}

	bob.enter("please touch " + filepath.Join(bob.project, "touched2"))
	bob.awaitActivity(mesh.Blocked)
	bob.awaitScreen(programs[bob.cli].dialog)
	bob.press(cmp.Or(programs[bob.cli].stop, "Escape"))
	if bob.cli == "kilo" {
		bob.awaitScreen("Reject permission")
		bob.press("Enter")
	}
	bob.awaitActivity(mesh.Idle)
}
