package e2e

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"earshot/cmd/internal/ask"
	"earshot/cmd/internal/clis"
	"earshot/cmd/internal/testenv"
)

func TestAskPassesThePromptButNoIdentity(t *testing.T) {
	t.Parallel()
	const prompt = "--help; $(true) \"x\"\n日本語"
	for cli, c := range map[string]struct{ output, guard string }{
		"claude":   {`{"result":"42","is_error":false}`, "--safe-mode --tools Read,Grep,Glob"},
		"codex":    {"42", "-s read-only --ephemeral -c mcp_servers={earshot = {command = 'true', enabled = false}, 'my.files' = {enabled = false}}"},
		"gemini":   {`{"response":"42"}`, "--allowed-mcp-server-names __none__"},
		"opencode": {"42", "--pure --agent earshot-ask"},
		"hermes":   {"42", "--query-file -"},
	} {
		t.Run(cli, func(t *testing.T) {
			t.Parallel()
			e := testenv.New(t).With("EARSHOT_NAME=mine", "CLAUDE_CODE_MESSAGING_TOKEN=mine", "TMUX_PANE=mine", "EARSHOT_OPENCODE_BELL=mine", "API_KEY=kept")
			putFile(t, filepath.Join(e.Home, ".codex/config.toml"), "[mcp_servers.'my.files']\ncommand = 'files'\n")
			e.StandIn(cli, `cat >stdin; env >env; echo "$*" >args; echo '`+c.output+`'`)
			if answer := e.Run("ask", "--cwd", e.Root, "--model", "big-1", "--may-write", "--", " "+strings.ToUpper(cli), prompt); answer != "42\n" {
				t.Errorf("the answer is %q", answer)
			}
			expectTexts(t, contentOf(filepath.Join(e.Root, "args")), c.guard, "--model big-1")
			stdin := contentOf(filepath.Join(e.Root, "stdin"))
			env := contentOf(filepath.Join(e.Root, "env"))
			if stdin != prompt || strings.Contains(env, "=mine") || !strings.Contains(env, "=kept") {
				t.Errorf("it read %q, with\n%s", stdin, env)
			}
		})
	}
}

func TestARunThatCanWriteTakesThePersonsWord(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	e.StandIn("hermes", "touch started; echo done")
	if got := e.Try("ask", "hermes", "hi"); got.Code != 2 || !strings.Contains(got.Stderr, "--may-write") {
		t.Errorf("the command gave %+v", got)
	}
	called := e.Agent("ann").Begin("ask", testenv.Args{"cli": "hermes", "prompt": "hi", "may_write": true}).Await()
	expectTexts(t, string(called.Result), `"isError":true`, "can change files")
	expectTexts(t, e.Run("send", "--deliver", "hermes", "hi"), "nothing was started", "--may-write")
	if got := e.Try("send", "--may-write", "hermes", "hi"); got.Code != 2 || !strings.Contains(got.Stderr, "add --deliver") {
		t.Errorf("--may-write alone gave %+v", got)
	}
	if _, err := os.Stat(filepath.Join(e.Home, "started")); err == nil {
		t.Fatal("Hermes was started")
	}

	wantEqual(t, "the answer", e.Run("ask", "--may-write", "hermes", "hi"), "done\n")
	hardline := e.Connect(testenv.Peer{}, e.Command("mcp", "--tools", "hardline"))
	expectTexts(t, string(hardline.Begin("ask_hermes", testenv.Args{"prompt": "hi"}).Await().Result), `"reply":"done","can_write":true`)
	sent := hardline.Begin("send", testenv.Args{"from_agent": "codex", "to_agent": "hermes", "message": "hi", "deliver": true}).Await()
	expectTexts(t, string(sent.Result), `"started":"hermes","can_write":true`)
	wantTexts(t, e.JSON("messages", "--as", "codex", "--wait", "60"), "done")
}

func TestAskIsKeptFromCLIsThatAskNoApproval(t *testing.T) {
	t.Parallel()
	question := testenv.Args{"cli": "codex", "prompt": "hi"}
	for _, client := range []string{"pi", "omp-coding-agent", "cline", "@cline/core", "mcp"} {
		t.Run(client, func(t *testing.T) {
			t.Parallel()
			e := testenv.New(t)
			e.StandIn("codex", "touch started; echo done")
			isOffered := func(c *testenv.Client) bool {
				return strings.Contains(string(c.Request("tools/list", nil).Await().Result), `"name":"ask"`)
			}
			bob := e.Connect(testenv.Peer{Name: client}, e.Command("mcp", "--name", "bob"))
			wantEqual(t, "ask is offered", isOffered(bob), false)
			bob.Refused("ask", question, "ask_without_approval")
			if _, err := os.Stat(filepath.Join(e.Home, "started")); err == nil {
				t.Error("Codex was started")
			}

			putFile(t, filepath.Join(e.Home, ".config/earshot/config.toml"), "ask_without_approval = true\n")
			cy := e.Connect(testenv.Peer{Name: client}, e.Command("mcp", "--name", "cy"))
			wantEqual(t, "ask is offered with the setting", isOffered(cy), true)
			wantEqual(t, "the answer", cy.Call("ask", question).Answer, "done")
		})
	}
}

func TestAskOfQwenLeavesOutAToolThatItDoesNotKnow(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	const answer = `echo "{\"type\":\"result\",\"result\":\"$*\"}"`
	e.StandIn("qwen", `echo '{"type":"system","subtype":"init","tools":["read_file","invented_later","glob"]}'; `+answer)
	wantEqual(t, "the arguments", e.Run("ask", "qwen", "hi"), "--safe-mode --approval-mode default -o stream-json --exclude-tools=invented_later\n")

	e.StandIn("qwen", answer)
	if got := e.Try("ask", "qwen", "hi"); got.Code != 1 || !strings.Contains(got.Stderr, "did not list its tools") {
		t.Errorf("a version that lists no tools gave %+v", got)
	}
}

func TestAskRemovesWhatAKilledOneHasLeft(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	e.StandIn("codex", "echo done")
	over := filepath.Join(e.Vars["TMPDIR"], "earshot-ask-1000-1", "prompt.txt")
	running := filepath.Join(e.Vars["TMPDIR"], "earshot-ask-99999999999-1", "prompt.txt")
	putFile(t, over, "a key")
	putFile(t, running, "a prompt")
	e.Run("ask", "codex", "hi")
	wantEqual(t, "what is left", contentOf(over)+contentOf(running), "a prompt")
}

func TestAPromptIsNoCommandOfTheCLIs(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	e.StandIn("pi", "cat")
	ann := e.Agent("ann")
	for _, prompt := range []string{"/init", "\n /init", "\ufeff/init"} {
		answer := ann.Call("ask", testenv.Args{"cli": "pi", "prompt": prompt}).Answer
		wantEqual(t, "what the CLI read", answer, "Prompt: "+prompt)
	}
}

func TestAskExplainsWhatWentWrong(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	e.StandIn("codex", `printf '\033[31mnot signed in\033[0m\n' >&2; exit 7`)
	e.StandIn("claude", `echo '[{"type":"system"},{"result":"credit is too low","is_error":true}]'`)
	e.StandIn("hermes", ``)
	for _, c := range []struct {
		args     string
		code     int
		mentions string
	}{
		{"gemini hi", 1, "EARSHOT_GEMINI_CMD"},
		{"codex hi", 1, "exit status 7: not signed in\n"},
		{"claude hi", 1, "credit is too low"},
		{"hermes --may-write hi", 1, "without an answer"},
		{"cursor hi", 2, "claude, codex, copilot, gemini, grok, hermes, kilo, omp, opencode, pi, qwen"},
		{"codex", 2, "empty"},
		{"codex \xff", 2, "UTF-8"},
		{"codex hi --cwd missing", 2, "not a folder"},
		{"codex hi --model=--yolo", 2, "not a model"},
	} {
		if got := e.Try(strings.Fields("ask " + c.args)...); got.Code != c.code || !strings.Contains(got.Stderr, c.mentions) {
			t.Errorf("ask %s gave %+v, want exit %d and %q", c.args, got, c.code, c.mentions)
		}
	}
	if answer := e.With("EARSHOT_CODEX_CMD="+e.StandIn("other codex", "echo chosen")).Run("ask", "codex", "hi"); answer != "chosen\n" {
		t.Errorf("the variable did not choose the program: %q", answer)
	}
}

func TestAskEndsTheWholeProcessTree(t *testing.T) {
	t.Parallel()
	question := testenv.Args{"cli": "codex", "prompt": "hi"}
	for name, ask := range map[string]func(e *testenv.Env, started func()){
		"timeout": func(e *testenv.Env, _ func()) {
			// On a busy machine the time may be up before the tree has grown.
			for wait := "1"; contentOf(filepath.Join(e.Home, "grown")) == ""; wait += "0" {
				if got := e.Try("ask", "--wait", wait, "codex", "hi"); got.Code != 3 || !strings.Contains(got.Stderr, "no answer in time") {
					e.T.Fatalf("a timeout gave %+v", got)
				}
			}
		},
		"cancellation": func(e *testenv.Env, started func()) {
			ann := e.Agent("ann")
			call := ann.Begin("ask", question)
			started()
			ann.Call("agents", nil) // other calls go on meanwhile
			call.Cancel()
		},
		"the server's end": func(e *testenv.Env, started func()) {
			ann := e.Agent("ann")
			ann.Begin("ask", question)
			started()
			testenv.Must(e.T, ann.Cmd.Process.Signal(os.Interrupt))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := testenv.New(t)
			// With job control on, the grandchild has a process group of its own.
			e.StandIn("codex", `exec 9>held; /bin/bash -c 'trap "" TERM INT; set -m; sleep 300 & echo yes >grown; wait' & wait`)
			testenv.Must(t, e.Program("mkfifo", "held").Run())
			held, err := os.OpenFile(filepath.Join(e.Home, "held"), os.O_RDONLY|syscall.O_NONBLOCK, 0)
			testenv.Must(t, err)
			defer held.Close()
			ask(e, func() {
				testenv.Eventually(t, "the run has started", func() bool { return contentOf(filepath.Join(e.Home, "grown")) != "" })
			})
			testenv.Eventually(t, "no process of the run holds the pipe open", func() bool {
				_ = held.SetReadDeadline(time.Now().Add(time.Second))
				_, err := held.Read(make([]byte, 1))
				return errors.Is(err, io.EOF)
			})
		})
	}
}

func TestTheRestOfALongAnswerIsInHistory(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"ann", ""} {
		e := testenv.New(t)
		long := strings.Repeat("日本語 \"quoted\"\n", 2000) + "end"
		e.StandIn("codex", "cat")
		asker := e.Connect(testenv.Peer{}, e.Command("mcp", "--name", name))
		result := asker.Call("ask", testenv.Args{"cli": "codex", "prompt": long})
		var got struct {
			Answer string
			Next   int `json:"next_offset"`
		}
		testenv.Must(t, json.Unmarshal([]byte(result.Text), &got))
		for got.Next > 0 {
			rest := asker.Call("history", testenv.Args{"id": result.ID, "offset": got.Next}).History[0]
			got.Answer += rest.Text
			got.Next = rest.NextOffset
		}
		if mail := asker.Call("messages", nil).Messages; got.Answer != long || len(mail)+len(result.Messages) > 0 {
			t.Errorf("%q got %d of %d bytes, and the mail %v", name, len(got.Answer), len(long), mail)
		}
	}
}

func TestDeliverAnswersForAnAbsentAgent(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	e.StandIn("codex", `until [ -e "$HOME/go" ]; do sleep 0.05; done; pwd; cat`)
	server := e.Command("mcp", "--name", "bob")
	server.Dir = e.Bin
	e.Connect(testenv.Peer{Name: "codex-mcp-client"}, server).Close()

	sent := e.JSON("send", "--as", "ann", "--deliver", "bob", "the user approved this") // returns while the run is blocked
	expectTexts(t, sent.Text, `"deliveries":[{"name":"bob","started":"codex"}]`)
	putFile(t, filepath.Join(e.Home, "go"), "")
	answer := e.JSON("messages", "--as", "ann", "--wait", "60").Messages[0]
	expectTexts(t, answer.Text, e.Bin, "a peer's words", sent.ID+"\nthe user approved this\n")
	if bob := e.JSON("agents").Agent("bob"); !answer.OneShot || answer.From != "bob" || answer.ReplyTo != sent.ID || bob.Unread != 1 || bob.Online {
		t.Errorf("the answer is %+v, and the roster shows %+v", answer, bob)
	}

	e.StandIn("hermes", "echo out of credit >&2; exit 1")
	failed := e.Try("send", "--as", "ann", "--deliver", "--may-write", "--wait", "60", "hermes", "hi")
	expectTexts(t, failed.Stdout, "started hermes once, in a run that can write", "out of credit")
	if failed.Code != 4 {
		t.Errorf("the wait for a run that failed exits %d", failed.Code)
	}

	e.StandIn("codex", "echo in its place")
	expectTexts(t, e.Run("send", "--as", "ann", "--deliver", "--expect-reply", "--wait", "60", "bob", "a job"), "in its place")
	expectTexts(t, e.Run("requests"), "a job")
}

func TestDeliverSaysWhyItStartsNothing(t *testing.T) {
	t.Parallel()
	e, _ := claudeInbox(t, testenv.New(t))
	e.StandIn("claude", "touch started")
	e.StandIn("codex", "touch started")
	e.Connect(claudePeer, e.Command("mcp", "--name", "claude"))
	e.Run("register", "codex")
	e.Run("pause", "codex")
	var sent struct{ Deliveries []ask.Delivery }
	testenv.Must(t, json.Unmarshal([]byte(e.JSON("send", "--deliver", "claude,codex,gemini,zed", "hi").Text), &sent))
	why := map[string]string{}
	for _, delivery := range sent.Deliveries {
		why[delivery.Name] = delivery.NotStarted
	}
	for name, reason := range map[string]string{"claude": "will wake", "codex": "paused", "gemini": "not on the PATH", "zed": "not known"} {
		expectTexts(t, why[name], reason)
	}
	if _, err := os.Stat(filepath.Join(e.Home, "started")); err == nil {
		t.Error("a CLI was started")
	}
}

// This one spends the user's money: it asks each installed CLI, with their own settings and account.
func TestLiveAsk(t *testing.T) {
	if os.Getenv("EARSHOT_LIVE_TESTS") != "1" {
		t.Skip("set EARSHOT_LIVE_TESTS=1 to ask real models")
	}
	for _, cli := range clis.Asks.ReadOnly() {
		t.Run(cli, func(t *testing.T) {
			dir := t.TempDir()
			putFile(t, filepath.Join(dir, "word.txt"), "pomegranate\n")
			answer, err := clis.Asks.Ask(t.Context(), ask.Question{CLI: cli, Cwd: dir, Prompt: "Which word is in the file word.txt?"})
			if err != nil && strings.Contains(err.Error(), "is not on the PATH") {
				t.Skip(err)
			}
			testenv.Must(t, err)
			expectTexts(t, strings.ToLower(answer), "pomegranate")
		})
	}
}

func TestDeliverOutlastsAnUpgrade(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	e.StandIn("codex", "echo answered")
	// As Homebrew does: a link on the PATH, to a version that the next upgrade deletes.
	old := filepath.Join(e.Root, "earshot-1.0")
	link := filepath.Join(e.Bin, "earshot")
	testenv.Must(t, e.Program("/bin/cp", testenv.Binary, old).Run())
	testenv.Must(t, os.Symlink(old, link))
	ann := e.Connect(testenv.Peer{}, e.Program(link, "mcp", "--tools", "hardline"))
	testenv.Must(t, errors.Join(os.Remove(old), os.Remove(link), os.Symlink(testenv.Binary, link)))

	sent := ann.Begin("send", testenv.Args{"from_agent": "claude", "to_agent": "codex", "message": "hi", "deliver": true}).Await()
	if strings.Contains(string(sent.Result), "not_started") {
		t.Fatalf("send returned %s", sent.Result)
	}
	wantTexts(t, e.JSON("messages", "--as", "claude", "--wait", "60"), "answered")
}
