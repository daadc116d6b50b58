package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"earshot/cmd/internal/host"
	"earshot/cmd/internal/testenv"
	"earshot/mesh"
)

// hook calls the unlisted tool as a CLI would, and returns the hook's output.
func hook(t *testing.T, client *testenv.Client, event host.Event) string {
	t.Helper()
	var result struct{ Content []struct{ Text string } }
	response := client.Request("tools/call", testenv.Args{"name": "hook", "arguments": event}).Await()
	testenv.Must(t, json.Unmarshal(response.Result, &result))
	return result.Content[0].Text
}

func autoNaming(t *testing.T) *testenv.Env { return testenv.New(t).With("EARSHOT_AUTO_NAME=1") }

func TestAnInteractiveSessionIsNamedAndToldSo(t *testing.T) {
	t.Parallel()
	e, _ := claudeInbox(t, autoNaming(t).WithTmux())
	claude := e.Start(testenv.Peer{Name: "claude-code"}, e.Command("mcp"))
	hello := claude.Request("initialize", testenv.Args{"protocolVersion": testenv.Initialize, "clientInfo": testenv.Args{"name": claude.Name}}).Await()
	claude.Notify("notifications/initialized", nil)
	expectTexts(t, string(hello.Result), "Your earshot name is claude: you need not join", "expect_reply")
	wantEqual(t, "being online", e.JSON("agents").Agent("claude").Online, true)

	prompt := host.Event{Name: "UserPromptSubmit", Session: "one", Text: "my own words"}
	expectTexts(t, hook(t, claude, prompt), `"hookEventName":"UserPromptSubmit"`, "name is claude")
	wantEqual(t, "the second prompt's output", hook(t, claude, prompt), "")
	if e.Tmux("list-sessions").Code == 0 {
		t.Error("an agent that was only named started a tmux server")
	}

	wantEqual(t, "you after a rename", claude.Call("join", testenv.Args{"name": "auth"}).You, "auth")
	wantEqual(t, "you on the next result", claude.Call("messages", nil).You, "")
	expectTexts(t, hook(t, claude, prompt), "name is auth")
	wantEqual(t, "the size of the roster", len(e.JSON("agents").Agents), 1)
	claude.Close()

	e.Run("send", "auth", "overnight")
	next := e.Connect(claudePeer, e.With("CLAUDE_CODE_SESSION_ID=two").Command("mcp")).Call("messages", nil)
	wantEqual(t, "the next session's name", next.You, "auth")
	wantEqual(t, "its mail", next.Texts(), []string{"overnight"})
}

func TestOtherSessionsTakeNoNameAndNoMail(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		peer testenv.Peer
		vars []string
	}{
		"a one-shot Claude":          {peer: claudePeer, vars: []string{"CLAUDE_CODE_ENTRYPOINT=sdk-cli"}},
		"a listing inside a session": {peer: claudePeer, vars: []string{"CLAUDE_CODE_MESSAGING_SOCKET=none/1.sock"}},
		"a Codex subagent":           {peer: codexPeer("child", "root", "subagent", "user")},
		"a one-shot Codex":           {peer: codexPeer("root", "root", "user", "exec")},
		"a headless Gemini":          {peer: testenv.Peer{Name: "gemini-cli-mcp-client"}, vars: []string{"CI=true"}},
		"an OpenCode run":            {peer: testenv.Peer{Name: "opencode"}},
		"an unknown client":          {peer: testenv.Peer{Name: "other"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e, _ := claudeInbox(t, autoNaming(t))
			e.Run("send", "--create", "claude,codex,gemini,opencode", "a job")
			client := e.Connect(c.peer, e.With(c.vars...).Command("mcp"))
			wantEqual(t, "its name", client.Call("agents", nil).You, "")
			wantEqual(t, "its mail", len(client.Call("messages", nil).Messages), 0)
		})
	}
}

func TestALiteralNameIsRememberedForItsCLI(t *testing.T) {
	t.Parallel()
	e, _ := claudeInbox(t, autoNaming(t))
	first := e.Connect(claudePeer, e.Command("mcp", "--name", "bob"))
	first.Call("agents", nil)
	first.Close()
	expectTexts(t, contentOf(e.Log("_names")), `"name":"bob"`, `"cli":"claude"`)
}

func TestClaudesHooksGiveItsActivityAndWaitBehindNoCall(t *testing.T) {
	t.Parallel()
	e, _ := claudeInbox(t, autoNaming(t))
	claude := e.Connect(claudePeer, e.Command("mcp"))
	expectTexts(t, claude.Call("health", nil).Text, "hooks are not installed")
	if listed := claude.Request("tools/list", nil).Await(); strings.Contains(string(listed.Result), `"hook"`) {
		t.Error("the model is offered the hook tool")
	}
	claude.Begin("messages", testenv.Args{"wait": 100})
	for _, step := range []struct {
		event host.Event
		want  mesh.Activity
	}{
		{event: host.Event{Name: "SomethingNew"}, want: ""},
		{event: host.Event{Name: "UserPromptSubmit", Text: "private words"}, want: mesh.Working},
		{event: host.Event{Name: "PermissionRequest"}, want: mesh.Blocked},
		{event: host.Event{Name: "Stop", Text: "private answer"}, want: mesh.Idle},
		{event: host.Event{Name: "UserPromptSubmit", Subagent: "a1"}, want: mesh.Idle},
		{event: host.Event{Name: "PermissionRequest", Subagent: "a1"}, want: mesh.Blocked},
	} {
		hook(t, claude, step.event)
		wantEqual(t, "the activity after "+step.event.Name, e.JSON("agents").Agent("claude").Activity, step.want)
	}
	if found := e.Finish(e.Program("/bin/sh", "-c", `grep -r private "$EARSHOT_DIR"`)); found.Code != 1 {
		t.Errorf("looking for the prompt in the folder gave %+v", found)
	}
}

// connectCodex stands for a thread whose hooks alone have spoken.
func connectCodex(e *testenv.Env, thread string) *testenv.Client {
	return e.Connect(testenv.Peer{Name: "codex-mcp-client", Meta: testenv.Args{"threadId": thread}}, e.Command("mcp"))
}

func TestCodexIsGreetedHintedAndSparedAStaleBell(t *testing.T) {
	t.Parallel()
	e := autoNaming(t)
	e.StandIn("codex", `printf '%s\n' "${4#--message=}" >>queued`)
	hook(t, connectCodex(e, "child"), host.Event{Name: "UserPromptSubmit", Session: "root", Text: "look around"})
	bob := connectCodex(e, "root")
	prompt := func(text string) string {
		return hook(t, bob, host.Event{Name: "UserPromptSubmit", Session: "root", Text: text})
	}
	expectTexts(t, prompt("[earshot] Join earshot as bob, then end your turn."), `"decision":"block"`)
	if roster := e.JSON("agents").Agents; len(roster) != 1 || roster[0].Name != "bob" || roster[0].Wake != "codex-queue" {
		t.Fatalf("the roster is %+v", roster)
	}

	expectTexts(t, prompt("get to work"), "name is bob")
	e.Run("send", "--as", "ann", "bob", "secret")
	queued := filepath.Join(e.Home, "queued")
	testenv.Eventually(t, "a bell is queued", func() bool { return strings.HasSuffix(contentOf(queued), "\n") })
	toolRan := host.Event{Name: "PostToolUse", Session: "root"}
	expectBell(t, hook(t, bob, toolRan))
	wantEqual(t, "the second hint", hook(t, bob, toolRan), "")
	wantEqual(t, "the mail", bob.Call("messages", nil).Texts(), []string{"secret"})

	bell := strings.TrimSpace(contentOf(queued))
	expectTexts(t, prompt(bell), `"decision":"block"`)
	wantEqual(t, "the output for a prompt that quotes a bell", prompt(bell+" What is this?"), "")
}

func TestGeminisHookCommandReachesItsOwnServerOrDoesNothing(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	e.StandIn("gemini", "")
	e.Run("setup")
	var settings struct {
		Hooks map[string][]struct{ Hooks []struct{ Command string } }
	}
	testenv.Must(t, json.Unmarshal([]byte(contentOf(filepath.Join(e.Home, ".gemini/settings.json"))), &settings))
	command := settings.Hooks["AfterTool"][0].Hooks[0].Command
	run := func(command, input string) string {
		shell := e.Program("/bin/sh", "-c", command)
		shell.Stdin = strings.NewReader(input)
		outcome := e.Finish(shell)
		if outcome.Code != 0 || outcome.Stderr != "" {
			t.Errorf("%s gave %+v", command, outcome)
		}
		return strings.TrimSpace(outcome.Stdout)
	}
	const toolRan = `{"hook_event_name": "AfterTool", "session_id": "one", "tool_response": {"llmContent": "output"}}`
	wantEqual(t, "the output without a server", run(command, toolRan), "{}")
	wantEqual(t, "the output for bad input", run(command, "not JSON"), "{}")
	wantEqual(t, "the output without a binary", run(strings.Replace(command, testenv.Binary, "/gone", 1), toolRan), "")

	bob := e.Connect(testenv.Peer{Name: "gemini-cli-mcp-client"}, e.Command("mcp", "--name", "bob"))
	testenv.Eventually(t, "the server listens", func() bool {
		run(command, toolRan)
		return e.JSON("agents").Agent("bob").Activity == mesh.Working
	})
	e.Run("send", "--as", "ann", "bob", "secret")
	wantEqual(t, "the output for a Gemini that runs inside that one", run(fmt.Sprintf("/bin/sh -c %q; true", command), toolRan), "{}")
	expectBell(t, run(command, toolRan))

	bob.Close()
	sockets, _ := filepath.Glob(filepath.Join(e.Home, ".cache/earshot/*"))
	wantEqual(t, "the sockets left", len(sockets), 0)
}

func TestSetupFollowsItsFlagsAndKeepsTheUsersHooks(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	for _, cli := range []string{"claude", "codex", "gemini", "opencode"} {
		e.StandIn(cli, "")
	}
	const theirs = `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}}`
	putFile(t, filepath.Join(e.Home, ".claude/settings.json"), theirs)
	putFile(t, filepath.Join(e.Home, ".codex/hooks.json"), theirs)
	putFile(t, filepath.Join(e.Home, ".codex/config.toml"), "model = 'm'\r\n\r\n[tui]\r\na = 1")
	before := homeFiles(e)
	missing := func(what string) int { return strings.Count(e.Run("check"), what) }

	e.Run("setup", "--hooks=false", "--auto-name=false")
	wantEqual(t, "the CLIs without hooks", missing("hooks are not installed"), 4)
	wantEqual(t, "the CLIs without names", missing("get no name"), 4)

	expectTexts(t, e.Run("setup"), "the hooks stay off", "automatic names stay off")
	expectTexts(t, e.Run("setup", "--hooks", "--auto-name"), "Hooks need review")
	wantEqual(t, "what is missing", missing("hooks are not installed")+missing("get no name"), 0)
	expectTexts(t, e.Run("check"), "Hooks need review")
	expectTexts(t, homeFiles(e)[".codex/hooks.json"], "say done")

	expectTexts(t, e.Run("setup", "--hooks=false", "--auto-name=false"), "removed the hooks from")
	wantEqual(t, "what is missing again", missing("hooks are not installed")+missing("get no name"), 8)

	e.Run("setup", "--codex-unload")
	expectTexts(t, homeFiles(e)[".codex/config.toml"], "\nthread_unload_delay_secs = 0 #")
	e.Run("setup", "--remove")
	wantEqual(t, "the files after removal", homeFiles(e), before)
}

func TestRunGivesAProjectItsOwnName(t *testing.T) {
	t.Parallel()
	e := autoNaming(t).WithTmux()
	e.StandIn("agent", "exec cat")
	for _, project := range []string{"shop", "blog"} {
		putFile(t, filepath.Join(e.Home, project, ".git/HEAD"), "ref: refs/heads/main\n")
	}
	server := e.Command("mcp", "--name", "reviewer")
	server.Dir = filepath.Join(e.Home, "shop")
	e.Connect(testenv.Peer{}, server)
	run := e.Command("run", "reviewer", "--", "agent")
	run.Dir = filepath.Join(e.Home, "blog")
	expectTexts(t, e.Finish(run).Stdout, "started reviewer.blog")
}
