//go:build full && linux

package agents

import (
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// Without a name in its URL Claude Code gets a session and joins. With one it stays stateless.
func TestClaudeGivenOnlyTheURL(t *testing.T) {
	t.Parallel()
	for kind, name := range map[string]string{"session": "", "stateless": "bob"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, "claude")
			server := w.Serve()
			ann := w.Agent("ann")
			add := w.Program(filepath.Join(w.Bin, "claude"), "mcp", "add", "--scope", "user", "--transport", "http", "earshot", server.URL("/mcp", "name="+name))
			if added := w.Finish(add); added.Code != 0 {
				t.Fatal(added.Stdout, added.Stderr)
			}
			bob := w.open("bob", "claude", "--allowedTools", "mcp__earshot").join()
			if agent := w.agent("bob"); agent.CLI != "claude" || agent.Wake != "none" {
				t.Fatalf("the roster shows %+v", agent)
			}

			bob.enter(`please call messages {"wait":100}`)
			bob.await("bob waits", func() bool { return w.agent("bob").Waiting })
			ann.Send("bob", "job:ann:first")
			bob.awaitMail("job:ann:first")
			if mail := ann.Call("messages", nil); len(mail.Messages) != 1 || mail.Messages[0].From != "bob" || mail.Messages[0].Text != "result:first" {
				t.Fatalf("ann got %s", mail.Text)
			}

			server.Stop(syscall.SIGTERM)
			w.Serve("--addr", server.Addr)
			ann.Send("bob", "note:restarted")
			if name == "" {
				bob.join()
			} else {
				bob.prompt("please call messages")
			}
			if results := bob.last().all(fromTool); !strings.Contains(results, "note:restarted") {
				t.Fatalf("after a restart bob got %s", results)
			}
		})
	}
}
