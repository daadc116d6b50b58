//go:build full && linux

package agents

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"earshot/mesh"
	"earshot/mesh/view"
)

// interrupt presses Esc until the CLI has given up its turn.
func (t *terminal) interrupt() {
	t.T.Helper()
	if programs[t.cli].interrupted == "" {
		t.press(cmp.Or(programs[t.cli].stop, "Escape"))
		t.await("the turn is interrupted", func() bool {
			return slices.ContainsFunc(t.JSON("agents").Agents, func(a view.Agent) bool { return a.CLI == t.cli && a.Activity == mesh.Idle })
		})
		return
	}
	notice := regexp.MustCompile(programs[t.cli].interrupted)
	t.press("Escape")
	if t.cli == "opencode" || t.cli == "kilo" {
		t.awaitScreen("again to interrupt")
		t.press("Escape")
	}
	t.await("the turn is interrupted", func() bool {
		screen := t.screen()
		lastAnswer := max(0, strings.LastIndex(screen, "finished-")) // an earlier notice is above it
		return notice.MatchString(screen[lastAnswer:])
	})
}

func TestEscDuringAWaitLosesNoMail(t *testing.T) {
	t.Parallel()
	for _, cli := range picked() {
		t.Run(cli, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, cli)
			w.setup()
			w.Agent("ann") // send waits only for someone who is online
			bob := w.open("bob", cli).join()
			abandonsAWait(bob, `please call messages {"wait":100}`, "note:first")
			abandonsAWait(bob, `please call send {"to":"ann","text":"hello","wait":100}`, "note:second")
			w.expectNoLeak()
		})
	}
}

func abandonsAWait(bob *terminal, call, mail string) {
	bob.enter(call)
	bob.await("bob waits", func() bool { return bob.agent("bob").Waiting })
	bob.interrupt()

	bob.Run("send", "--as", "ann", "bob", mail)
	if bob.cli == "codex" { // after Esc, its queue waits for a typed prompt
		time.Sleep(settle)
		bob.enter("go on")
	}
	bob.awaitMail(mail)
}

// A client that never cancels is not handed mail by a wait that has blocked. It must still get it.
func TestGeminiGetsMailThatComesDuringAWait(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "gemini")
	w.setup()
	bob := w.open("bob", "gemini").join()
	bob.enter(`please call messages {"wait":100}`)
	bob.await("bob waits", func() bool { return w.agent("bob").Waiting })
	w.Run("send", "bob", "note:during")
	bob.awaitMail("note:during")
	bob.await("the mail is marked as read", func() bool { return w.agent("bob").Unread == 0 })
}

func TestAWaitEndsBeforeClaudeMovesItToTheBackground(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "claude")
	w.setup()
	w.Vars["CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS"] = "15000"
	bob := w.open("bob", "claude").join()
	if result := bob.prompt(`please call messages {"wait":100}`); !strings.Contains(result, `"messages":[]`) {
		t.Fatalf("the wait ended with %s", result)
	}
	w.Run("send", "bob", "note:late <b> & c")
	bob.awaitMail("note:late <b> & c")
	w.expectNoLeak()
}
