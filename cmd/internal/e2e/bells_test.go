package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"earshot/cmd/internal/testenv"
	"earshot/mesh"
	"earshot/mesh/view"
)

// listenForBells accepts connections, and passes on the given number of lines from each.
func listenForBells(t *testing.T, network, address string, lines int, reply string) (net.Listener, <-chan string) {
	listener, err := net.Listen(network, address)
	testenv.Must(t, err)
	t.Cleanup(func() { listener.Close() })
	heard := make(chan string, 100)
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			var text string
			in := bufio.NewReader(conn)
			for range lines {
				line, _ := in.ReadString('\n')
				text += line
			}
			_, _ = io.WriteString(conn, reply)
			conn.Close()
			heard <- text
		}
	}()
	return listener, heard
}

func nextHeard[T any](t *testing.T, heard <-chan T) T {
	t.Helper()
	testenv.Eventually(t, "a bell rings", func() bool { return len(heard) > 0 })
	return <-heard
}

// expectBell checks a bell for mail from ann whose text begins with "secret".
func expectBell(t *testing.T, bell string) {
	t.Helper()
	expectTexts(t, bell, "from ann", "messages tool")
	if strings.Contains(bell, "secret") {
		t.Errorf("the bell holds message text: %s", bell)
	}
}

// expectNextCall sends to bob, and checks that the sender is told why he will not wake.
func expectNextCall(t *testing.T, e *testenv.Env, why string) {
	t.Helper()
	recipient := e.JSON("send", "--as", "ann", "bob", "secret, again").Recipients[0]
	if recipient.Status != mesh.NextCall || !strings.Contains(recipient.Why, why) {
		t.Errorf("the sender was told %+v, want next_call and %q", recipient, why)
	}
}

// claudeInbox makes this test process, which is a server's parent, look like a Claude Code session.
func claudeInbox(t *testing.T, e *testenv.Env) (*testenv.Env, <-chan string) {
	socket := filepath.Join(e.Root, fmt.Sprint(os.Getpid(), ".sock"))
	_, heard := listenForBells(t, "unix", socket, 2, "")
	return e.With("CLAUDE_CODE_MESSAGING_SOCKET="+socket, "CLAUDE_CODE_MESSAGING_TOKEN=inbox-token", "CLAUDE_CODE_SESSION_ID=one"), heard
}

var claudePeer = testenv.Peer{Name: "claude-code", Protocol: testenv.Stateless}

func TestClaudeIsRungThroughItsInboxAndGetsItsNameBack(t *testing.T) {
	t.Parallel()
	e, heard := claudeInbox(t, testenv.New(t))
	bob := e.Connect(claudePeer, e.Command("mcp"))
	if me := bob.Call("join", testenv.Args{"name": "bob"}).Agent("bob"); me.Wake != "claude-inbox" || me.CLI != "claude" {
		t.Errorf("the roster shows %+v", me)
	}
	if status := e.JSON("send", "--as", "ann", "bob", "secret").Recipients[0].Status; status != mesh.WillWake {
		t.Errorf("the sender was told %s", status)
	}
	bell := nextHeard(t, heard)
	expectBell(t, bell)
	expectTexts(t, bell, `{"type":"auth","token":"inbox-token"}`+"\n"+`{"type":"user","message":{"role":"user","content":"`)
	if other := bob.Call("agents", nil); len(other.Messages) != 0 || other.Remaining != 1 {
		t.Errorf("a call that could be a subagent's returned %s", other.Text)
	}
	if found := e.Finish(e.Program("/bin/sh", "-c", `grep -r inbox-token "$EARSHOT_DIR"`)); found.Code != 1 {
		t.Errorf("looking for the token in the folder gave %+v", found)
	}

	bob.Close()
	if you := e.Connect(claudePeer, e.With("CLAUDE_CODE_SESSION_ID=two").Command("mcp")).Call("agents", nil).You; you != "" {
		t.Errorf("another session became %q", you)
	}
	resumed := e.Connect(claudePeer, e.Command("mcp"))
	expectBell(t, nextHeard(t, heard))
	if mail := resumed.Call("messages", nil).Texts(); !slices.Equal(mail, []string{"secret"}) {
		t.Errorf("the resumed session got %q", mail)
	}
}

func codexPeer(thread, session, source, trigger string) testenv.Peer {
	return testenv.Peer{Name: "codex-mcp-client", Meta: testenv.Args{"threadId": thread, "sessionId": session,
		"x-codex-turn-metadata": testenv.Args{"thread_source": source, "turn_trigger": trigger}}}
}

func TestASessionThatCannotBeRungSaysWhy(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		peer     testenv.Peer
		vars     []string
		settings string
		why      string
	}{
		"another client under Claude": {peer: testenv.Peer{Name: "other"}},
		"an outer Claude's inbox":     {peer: claudePeer, vars: []string{"CLAUDE_CODE_MESSAGING_SOCKET=none/1.sock"}, why: "not that of the process"},
		"a bare Claude":               {peer: claudePeer, vars: []string{"CLAUDE_CODE_MESSAGING_SOCKET"}, why: "--bare"},
		"a one-shot Claude":           {peer: claudePeer, vars: []string{"CLAUDE_CODE_ENTRYPOINT=sdk-cli"}, why: "one-shot"},
		"a Claude that refuses":       {peer: claudePeer, settings: `{"crossSessionInbound": "refuse"}`, why: "crossSessionInbound"},
		"a Claude that holds":         {peer: claudePeer, settings: `{"crossSessionInbound": "hold"}`, why: "crossSessionInbound"},
		"a Codex subagent":            {peer: codexPeer("child", "root", "subagent", "user"), why: "subagent"},
		"a one-shot Codex":            {peer: codexPeer("root", "root", "user", "exec"), why: "one-shot"},
		"a Codex off the PATH":        {peer: codexPeer("root", "root", "user", "user"), why: "EARSHOT_CODEX_CMD"},
		"a Gemini outside tmux":       {peer: testenv.Peer{Name: "gemini-cli-mcp-client"}, why: "earshot run"},
		"an OpenCode without plugin":  {peer: testenv.Peer{Name: "opencode"}, why: "earshot setup opencode"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e, heard := claudeInbox(t, testenv.New(t))
			putFile(t, filepath.Join(e.Home, ".claude/settings.json"), c.settings)
			bob := e.Connect(c.peer, e.With(c.vars...).Command("mcp", "--name", "bob"))
			expectTexts(t, bob.Call("health", nil).Delivery, c.why)
			expectTexts(t, e.Run("agents"), c.why)
			recipient := e.JSON("send", "bob", "hello").Recipients[0]
			expectTexts(t, recipient.Why, c.why)
			status := recipient.Status
			if health := bob.Call("health", nil); status != mesh.NextCall || health.Wake != "none" || len(health.Messages) != 1 || len(heard) > 0 {
				t.Errorf("status %s, %d bells, and health is %s", status, len(heard), health.Text)
			}
		})
	}
}

func TestClaudesInboxIsNotRungOnceItHolds(t *testing.T) {
	t.Parallel()
	e, heard := claudeInbox(t, testenv.New(t))
	e.Connect(claudePeer, e.Command("mcp", "--name", "bob"))
	settings := filepath.Join(e.Home, ".claude/settings.local.json")
	putFile(t, settings, `{"crossSessionInbound": "hold"}`)
	e.Run("send", "--as", "ann", "bob", "secret")
	untilAgent(e, "bob", "known not to wake", func(a view.Agent) bool { return a.WakeNote != "" || len(heard) > 0 })
	expectNextCall(t, e, "crossSessionInbound")
	wantEqual(t, "the bells", len(heard), 0)

	testenv.Must(t, os.Remove(settings))
	expectBell(t, nextHeard(t, heard))
}

func TestAnIgnoredChannelBellLosesNoMail(t *testing.T) {
	t.Parallel()
	e, inbox := claudeInbox(t, testenv.New(t))
	bob := e.Start(testenv.Peer{Name: "claude-code"}, e.Command("mcp", "--channel", "--name", "bob"))
	hello := bob.Request("initialize", testenv.Args{"protocolVersion": testenv.Initialize, "clientInfo": testenv.Args{"name": bob.Name}}).Await()
	expectTexts(t, string(hello.Result), `"experimental":{"claude/channel":{}}`)
	bob.Notify("notifications/initialized", nil)
	e.Run("send", "--as", "ann", "bob", "secret")
	bell := nextHeard(t, bob.Others)
	expectBell(t, string(bell.Params))
	if mail := bob.Call("messages", nil).Texts(); bell.Method != "notifications/claude/channel" || len(mail) != 1 || len(inbox) > 0 {
		t.Errorf("after %s and %d inbox bells, the mail is %q", bell.Method, len(inbox), mail)
	}
}

func TestEachCodexThreadIsRungAloneAndAFailingQueueLosesNothing(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	e.StandIn("codex", `[ -e mended ] || { echo "no such thread" >&2; exit 1; }; echo "$*" >>queued`)
	bob := e.Connect(codexPeer("t-bob", "t-bob", "user", "user"), e.Command("mcp"))
	bob.Call("join", testenv.Args{"name": "bob"})
	e.Connect(codexPeer("t-cat", "t-cat", "user", "user"), e.Command("mcp")).Call("join", testenv.Args{"name": "cat"})
	e.Run("send", "--as", "ann", "bob", "secret")
	testenv.Eventually(t, "the roster shows the failure", func() bool { return strings.Contains(e.Run("agents"), "no such thread") })
	expectTexts(t, bob.Call("health", nil).Delivery, "no such thread")
	expectNextCall(t, e, "no such thread")

	putFile(t, filepath.Join(e.Home, "mended"), "")
	testenv.Eventually(t, "the failure is over", func() bool { return e.JSON("agents").Agent("bob").WakeNote == "" })
	queued := contentOf(filepath.Join(e.Home, "queued"))
	expectBell(t, queued)
	if !strings.HasPrefix(queued, "queue --thread t-bob --message=") || strings.Count(queued, "\n") != 1 {
		t.Errorf("codex was called with %q", queued)
	}
	// The stand-in exited 0 and started no turn.
	if unreadBy := e.JSON("history").History[0].UnreadBy; !slices.Equal(unreadBy, []string{"bob"}) {
		t.Errorf("the message is unread by %q", unreadBy)
	}
}

func TestOpenCodeIsRungThroughItsPlugin(t *testing.T) {
	t.Parallel()
	plugin, heard := listenForBells(t, "tcp", "127.0.0.1:0", 1, "ok\n")
	e := testenv.New(t).With(fmt.Sprint("EARSHOT_OPENCODE_BELL=", plugin.Addr().(*net.TCPAddr).Port, " plugin-token"))
	e.Connect(testenv.Peer{Name: "opencode"}, e.Command("mcp", "--name", "bob"))
	e.Run("send", "--as", "ann", "bob", "secret")
	line := nextHeard(t, heard)
	expectTexts(t, line, `"call":"hidden"`) // before any bell
	for strings.Contains(line, `"call":"hidden"`) {
		line = nextHeard(t, heard)
	}
	var request [2]string
	testenv.Must(t, json.Unmarshal([]byte(line), &request))
	expectTexts(t, request[0], "plugin-token")
	expectBell(t, request[1])
}

func TestTheFirstSenderIsToldThatAPluginSeesNoScreen(t *testing.T) {
	t.Parallel()
	plugin, _ := listenForBells(t, "tcp", "127.0.0.1:0", 1, "unseen\n")
	e := testenv.New(t).With(fmt.Sprint("EARSHOT_OPENCODE_BELL=", plugin.Addr().(*net.TCPAddr).Port, " plugin-token"))
	e.Connect(testenv.Peer{Name: "opencode"}, e.Command("mcp", "--name", "bob"))
	testenv.Eventually(t, "the roster says why", func() bool { return strings.Contains(e.Run("agents"), "no terminal") })
	expectNextCall(t, e, "earshot setup opencode")
}

// fakeGemini starts a server as its child, and gives it the file "call". It shows the file
// "screen" whenever that changes, and records each key. The terminal itself echoes them at the cursor.
const fakeGemini = `stty -icanon
{ echo '{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"clientInfo":{"name":"gemini-cli-mcp-client"}}}'
	until [ -e call ]; do sleep 0.05; done; cat call; sleep 300; } |
	earshot mcp --name bob >/dev/null &
while sleep 0.05; do [ -e screen ] && mv screen shown && cat shown; done &
while key=$(dd bs=4096 count=1 2>/dev/null; echo .) && [ "$key" != . ]; do printf %s "${key%.}" >>keys; done`

const (
	geminiReady = "\x1b]2;◇  Ready\a\x1b[2J\x1b[H"
	geminiEmpty = " >   Type your message\r\x1b[3C"
)

func showInGemini(e *testenv.Env, screen string) {
	testenv.Must(e.T, os.WriteFile(filepath.Join(e.Home, "next"), []byte(screen), 0o600))
	testenv.Must(e.T, os.Rename(filepath.Join(e.Home, "next"), filepath.Join(e.Home, "screen")))
}

func TestABellThatComesBackIntoGeminisPromptIsSubmitted(t *testing.T) {
	t.Parallel()
	e := testenv.New(t).WithTmux().With("EARSHOT_TMUX=off")
	showInGemini(e, geminiReady+geminiEmpty)
	e.Run("send", "--as", "ann", "bob", "secret")
	e.Tmux("new-session", "-d", "-x", "300", e.StandIn("gemini", fakeGemini))
	keys := func() string { return contentOf(filepath.Join(e.Home, "keys")) }
	testenv.Eventually(t, "Enter is pressed", func() bool { return strings.HasSuffix(keys(), "\n") })

	showInGemini(e, geminiReady+"Resuming session...")
	testenv.Eventually(t, "the prompt is missed", func() bool { return strings.Contains(e.Run("agents"), "plain prompt") })
	// Only now does a hook say which session this is.
	putFile(t, filepath.Join(e.Home, "next"), `{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"hook","arguments":{"event":"SessionStart","session":"s"}}}`+"\n")
	testenv.Must(t, os.Rename(filepath.Join(e.Home, "next"), filepath.Join(e.Home, "call")))
	testenv.Eventually(t, "the hook has come", func() bool { return e.JSON("agents").Agent("bob").Activity == mesh.Idle })
	before := keys()
	showInGemini(e, geminiReady+" > "+strings.TrimSpace(before))
	testenv.Eventually(t, "Enter is pressed again", func() bool { return strings.HasPrefix(keys(), before+"\n") })
}

func TestGeminiIsTypedIntoOnlyAtItsEmptyPrompt(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		screen string
		hold   []string
		undo   []string
		why    string
		busy   bool
	}{
		"a draft":      {screen: geminiReady + " > half a thought", why: "draft"},
		"a dialog":     {screen: geminiReady + "│ ● 1. Allow once │", why: "plain prompt"},
		"shell mode":   {screen: geminiReady + " !   Type your shell command\r\x1b[3C", why: "shell mode"},
		"a busy turn":  {screen: "\x1b]2;✦  Working\a" + geminiEmpty, busy: true},
		"copy mode":    {screen: geminiReady + geminiEmpty, hold: []string{"copy-mode"}, undo: []string{"send-keys", "-X", "cancel"}, why: "copy mode"},
		"synchronized": {screen: geminiReady + geminiEmpty, hold: []string{"set", "-w", "synchronize-panes", "on"}, undo: []string{"set", "-w", "synchronize-panes", "off"}, why: "synchronized"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := testenv.New(t).WithTmux().With("EARSHOT_TMUX=off")
			showInGemini(e, c.screen)
			e.Tmux("new-session", "-d", "-x", "300", e.StandIn("gemini", fakeGemini))
			testenv.Eventually(t, "bob is up", func() bool {
				return e.JSON("agents").Agent("bob").Wake == "tmux-nudge" && strings.TrimSpace(e.Tmux("capture-pane", "-p").Stdout) != ""
			})
			if c.hold != nil {
				e.Tmux(c.hold...)
			}
			// That is known before any mail comes, so that even the first sender is told.
			testenv.Eventually(t, "the roster says whether the bell can ring", func() bool {
				roster := e.Run("agents")
				return strings.Contains(roster, c.why) && strings.Contains(roster, "cannot ring") != c.busy
			})
			if c.busy {
				wantEqual(t, "the status", e.JSON("send", "--as", "ann", "bob", "secret").Recipients[0].Status, mesh.WillWake)
			} else {
				expectNextCall(t, e, c.why)
			}
			keys := func() string { return contentOf(filepath.Join(e.Home, "keys")) }
			if keys() != "" {
				t.Fatalf("the pane got %q", keys())
			}
			if c.undo != nil {
				e.Tmux(c.undo...)
			} else {
				showInGemini(e, geminiReady+geminiEmpty)
			}
			testenv.Eventually(t, "a line is submitted", func() bool { return strings.HasSuffix(keys(), "\n") })
			if name == "a draft" { // the bell stays on show, as when Gemini takes Enter for a line break
				testenv.Eventually(t, "Enter is pressed again", func() bool { return strings.HasSuffix(keys(), "\n\n") })
			}
			expectBell(t, keys())
			if strings.Count(keys(), "from ann") != 1 {
				t.Errorf("the pane got %q", keys())
			}
		})
	}
}

func TestAStalePaneIdIsNeverTypedInto(t *testing.T) {
	t.Parallel()
	e := testenv.New(t).WithTmux().With("EARSHOT_TMUX=off")
	putFile(t, filepath.Join(e.Home, "screen"), geminiReady+geminiEmpty)
	e.Tmux("new-session", "-d", "stty -icanon; cat screen; cat >keys")
	testenv.Eventually(t, "the pane looks like an idle Gemini", func() bool { return strings.Contains(e.Tmux("capture-pane", "-p").Stdout, "Type") })
	elsewhere := e.With("TMUX="+e.Vars["EARSHOT_TMUX_SOCKET"]+",0,0", "TMUX_PANE=%0")
	bob := e.Connect(testenv.Peer{Name: "gemini-cli-mcp-client"}, elsewhere.Command("mcp", "--name", "bob"))
	e.Run("send", "bob", "hello")
	testenv.Eventually(t, "health says why", func() bool { return strings.Contains(bob.Call("health", nil).Delivery, "not in the foreground") })
	if keys := contentOf(filepath.Join(e.Home, "keys")); keys != "" {
		t.Errorf("the pane got %q", keys)
	}
}
