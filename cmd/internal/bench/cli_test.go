//go:build full

package bench

import (
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"earshot/cmd/internal/host"
	"earshot/cmd/internal/testenv"
	"earshot/logs"
	"earshot/mesh"
)

// claudeSession starts a server as Claude Code does after `earshot setup`: with
// its hooks in the settings, a record of the session, an inbox, and a turn under way.
func claudeSession(b *testing.B, e *testenv.Env, name string) *testenv.Client {
	config := filepath.Join(e.Root, name)
	socket := filepath.Join(config, "inbox.sock")
	e = e.With("CLAUDE_CONFIG_DIR="+config, "CLAUDE_CODE_MESSAGING_SOCKET="+socket, "CLAUDE_CODE_MESSAGING_TOKEN=token", "EARSHOT_AUTO_NAME=1")
	testenv.Must(b, os.MkdirAll(filepath.Join(config, "sessions"), 0o700))
	e.StandIn("claude", "")
	e.Run("setup", "claude")
	record := logs.Encode(testenv.Args{"sessionId": name, "messagingSocketPath": socket, "status": "busy"})
	testenv.Must(b, os.WriteFile(filepath.Join(config, "sessions", fmt.Sprint(os.Getpid(), ".json")), record, 0o600))
	takeBells(b, socket)

	peer := testenv.Peer{Name: "claude-code", Protocol: testenv.Stateless, Meta: testenv.Args{"claudecode/toolUseId": "toolu_1"}}
	client := e.Connect(peer, e.Command("mcp", "--name", name))
	client.Request("tools/list", nil).Await()
	client.Begin(host.HookTool, testenv.Args{"event": "UserPromptSubmit", "session": name, "text": text}).Await()
	health := client.Call("health", nil).Text
	me := client.Call("agents", nil).Agent(name)
	if me.Wake != "claude-inbox" || me.Activity != mesh.Working || strings.Contains(health, "hooks are not installed") {
		b.Fatalf("%s is not taken for a session with a bell and hooks: %+v\n%s", name, me, health)
	}
	return client
}

func takeBells(b *testing.B, socket string) {
	inbox, err := net.Listen("unix", socket)
	testenv.Must(b, err)
	b.Cleanup(func() { inbox.Close() })
	go func() {
		for {
			bell, err := inbox.Accept()
			if err != nil {
				return
			}
			_, _ = io.Copy(io.Discard, bell)
			bell.Close()
		}
	}()
}

// BenchmarkCLI has the figures of the plain client again, for two sessions whose servers also follow a CLI and ring it.
func BenchmarkCLI(b *testing.B) {
	const floorName = "floor: a ping and a synced append"
	e := world(b)
	plain := e.Agent("plain")
	ann, bob := claudeSession(b, e, "ann"), claudeSession(b, e, "bob")
	settled(e, 3)

	sent := 0
	measured, base := inTurns(1000, func() time.Duration {
		sent++ // the same words again would ring no bell
		took, _ := roundTrip(b, ann, "send", testenv.Args{"to": "bob", "text": fmt.Sprint(text, sent)})
		if len(bob.Call("messages", nil).Messages) != 1 {
			b.Fatal("the message did not arrive")
		}
		return took
	}, floor(e, plain))
	compare("send, as Claude Code with hooks", measured, floorName, base, 1.6)

	measured, base = waits(b, ann, bob, "bob", floor(e, plain))
	compare("the same, until a waiting messages returns", measured, floorName, base, 1.3)

	measured, base = inTurns(1000, func() time.Duration {
		return timed(func() {
			ann.Begin(host.HookTool, testenv.Args{"event": "Stop", "session": "ann", "text": text}).Await()
			ann.Begin(host.HookTool, testenv.Args{"event": "UserPromptSubmit", "session": "ann", "text": text}).Await()
		})
	}, floor(e, plain))
	fmt.Printf("%-44s %v   %.2fx\n  %-42s %v\n", "the two hooks of a turn", measured, measured.over(base), floorName, base)
}
