package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"earshot/cmd/internal/testenv"
)

// recordingClaude answers with its arguments, its folder and its prompt. A fork gets a session of its own.
func recordingClaude(e *testenv.Env) {
	e.StandIn("claude", `case "$*" in *--fork-session*) id=forked;; *) id=fresh;; esac
printf '{"session_id":"%s","result":"%s in %s: %s"}' $id "$*" "$PWD" "$(tail -n 1)"`)
}

// bobOnClaude starts an agent whose session is "one", in a folder of its own.
func bobOnClaude(t *testing.T, e *testenv.Env) (bob *testenv.Client, bells <-chan string) {
	inClaude, bells := claudeInbox(t, e)
	server := inClaude.Command("mcp", "--name", "bob")
	server.Dir = filepath.Join(e.Root, "bobs")
	testenv.Must(t, os.Mkdir(server.Dir, 0o700))
	return e.Connect(claudePeer, server), bells
}

const claudeReadOnly = "--safe-mode --tools Read,Grep,Glob --permission-mode dontAsk"

func TestAFollowUpKeepsTheSessionFolderModelAndGuards(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	recordingClaude(e)
	if once := e.JSON("ask", "claude", "hi"); once.Conversation != "" || !strings.Contains(once.Answer, "--no-session-persistence") {
		t.Errorf("without keep: %s", once.Text)
	}
	first := e.JSON("ask", "claude", "hi", "--keep", "--cwd", "../bin", "--model", "big")
	id := first.Conversation
	wanted := claudeReadOnly + " --output-format json --resume fresh --model big in " + e.Bin + ": and then?"

	ann := e.Agent("ann")
	for _, next := range []testenv.Result{
		e.JSON("ask", "Claude", "--conversation", id, "and then?"),
		e.JSON("ask", "--conversation", strings.ToLower(id), "and then?"),
		ann.Call("ask", testenv.Args{"conversation": id, "prompt": "and then?"}),
		ann.Call("ask", testenv.Args{"cli": "claude", "agent": "", "conversation": id, "keep": "true", "prompt": "and then?"}),
	} {
		expectTexts(t, next.Answer, wanted)
		wantEqual(t, "the conversation", next.Conversation, id)
	}
	expectTexts(t, e.Try("ask", "--conversation", id, "more").Stderr, "earshot ask claude --conversation "+id)
}

func TestAForkStartsFromTheAgentsSessionAndLeavesItAlone(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	recordingClaude(e)
	bob, bells := bobOnClaude(t, e)
	ann := e.Agent("ann")
	bobsLog := contentOf(e.Log("bob"))

	forked := ann.Call("ask", testenv.Args{"agent": "Bob", "prompt": "why?"})
	expectTexts(t, forked.Answer, claudeReadOnly, "--no-session-persistence --resume one --fork-session in "+bob.Cmd.Dir+": why?")
	if len(bells) > 0 || contentOf(e.Log("bob")) != bobsLog || len(forked.Messages)+len(ann.Call("messages", nil).Messages) > 0 {
		t.Errorf("the ask became mail: %s\n%s", forked.Text, contentOf(e.Log("bob")))
	}
	expectTexts(t, e.Run("history", "ann", "--asks"), "ann → bob", "bob → ann", "ask (fork)", "why?")
	wantEqual(t, "the length of the plain history", len(ann.Call("history", nil).History), 0)

	bob.Close()
	kept := e.JSON("ask", "--agent", "bob", "--keep", "why?")
	next := e.JSON("ask", "--agent", "bob", "--conversation", kept.Conversation, "sure?")
	expectTexts(t, next.Answer, "--output-format json --resume forked in "+bob.Cmd.Dir+": sure?")
}

func TestAskWithContextSaysWhyItCannot(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	recordingClaude(e)
	e.StandIn("hermes", "touch started")
	kept := e.JSON("ask", "claude", "hi", "--keep").Conversation
	bob, _ := bobOnClaude(t, e)
	e.Connect(testenv.Peer{Name: "mcp"}, e.Command("mcp", "--name", "herb"))
	e.Connect(testenv.Peer{Name: "codex-mcp-client"}, e.Command("mcp", "--name", "cody"))
	e.Run("register", "newcomer")
	testenv.Must(t, os.Remove(bob.Cmd.Dir))
	before := contentOf(e.Log("script"))
	for args, mention := range map[string]string{
		"--agent herb hi":                        "earshot can fork only sessions of claude, codex",
		"--agent cody hi":                        "does not know the session of cody",
		"--agent newcomer hi":                    "has had no session",
		"--agent nobody hi":                      "nobody is called",
		"--agent bob hi":                         "is gone",
		"--agent bob claude hi":                  "both a CLI and an agent",
		"hermes --may-write --keep hi":           "cannot continue a run of Hermes",
		"claude --conversation one hi":           "there is no conversation", // a live session's own id
		"codex --conversation " + kept + " hi":   "is with claude",
		"--agent bob --conversation " + kept:     "not with a fork",
		"claude --conversation " + kept + " -- ": "empty",
	} {
		if got := e.Try(strings.Fields("ask " + args)...); got.Code != 2 || !strings.Contains(got.Stderr, mention) {
			t.Errorf("ask %s gave %+v, want exit 2 and %q", args, got, mention)
		}
	}
	e.Agent("ann").Refused("ask", testenv.Args{"prompt": "hi"}, "give a cli")
	wantEqual(t, "the asker's log", contentOf(e.Log("script")), before)

	// Were this kept, a follow-up would write into bob's own session.
	e.StandIn("claude", `echo '{"session_id":"one","result":"42"}'`)
	if got := e.Try("ask", "--agent", "bob", "--cwd", ".", "--keep", "hi"); got.Code != 1 || !strings.Contains(got.Stderr, "It answered: 42") {
		t.Errorf("a fork that has the agent's id gave %+v", got)
	}
}

func TestAskAnswersWhereItsLogCannotBeWritten(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	recordingClaude(e)
	testenv.Must(t, os.MkdirAll(e.Log("script"), 0o700))
	if got := e.Try("ask", "claude", "hi"); got.Code != 0 || !strings.HasSuffix(got.Stdout, ": hi\n") || !strings.Contains(got.Stderr, "not stored") {
		t.Errorf("ask gave %+v", got)
	}
	if got := e.Try("ask", "claude", "hi", "--keep"); got.Code != 1 || !strings.Contains(got.Stderr, "cannot be kept") {
		t.Errorf("ask --keep gave %+v", got)
	}
}
