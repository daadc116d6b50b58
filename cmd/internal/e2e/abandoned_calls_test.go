package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"earshot/cmd/internal/testenv"
	"earshot/mesh"
)

// silentQuitter is a client that drops a call without cancelling it.
var silentQuitter = testenv.Peer{Name: "gemini-cli-mcp-client"}

// wantAnnouncement checks for a result that counts one message and says how to get it.
func wantAnnouncement(t *testing.T, result testenv.Result) {
	t.Helper()
	if len(result.Messages) > 0 || result.Remaining != 1 || !strings.Contains(result.Text, "call messages") {
		t.Fatalf("the call that blocked returned %s", result.Text)
	}
}

func TestABlockedWaitConsumesNothingForAClientThatNeverCancels(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	ann := e.Agent("ann")
	bob := e.Connect(silentQuitter, e.Command("mcp", "--name", "bob", "--channel"))

	listening := bob.Begin("messages", testenv.Args{"wait": 100})
	awaitWaiting(e, "bob")
	wantEqual(t, "the status", ann.Send("bob", "secret job").Recipients[0].Status, mesh.WillWake)
	wantAnnouncement(t, listening.Result())
	expectBell(t, string(nextHeard(t, bob.Others).Params))

	// Mail that is already unread comes at once, so a model that listens makes progress.
	wantTexts(t, bob.Call("messages", testenv.Args{"wait": 100}), "secret job")
	wantTexts(t, bob.Call("messages", testenv.Args{"wait": 0.01}))
}

func TestAWaitForAnswersConsumesNothingForAClientThatNeverCancels(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	ann := e.Agent("ann")
	bob := e.Connect(silentQuitter, e.Command("mcp", "--name", "bob"))

	asking := bob.Begin("send", testenv.Args{"to": "ann", "text": "well?", "wait": 100})
	awaitWaiting(e, "bob")
	answer := ann.Send("bob", "yes")
	result := asking.Result()
	// A machine that stalls can deliver the answer before the call has begun to block.
	if len(result.Messages) == 0 {
		wantAnnouncement(t, result)
		wantTexts(t, bob.Call("messages", nil), "yes")
	}
	wantEqual(t, "the replies", result.Replies, []string{answer.ID})

	ann.Send("bob", "meanwhile")
	wantTexts(t, bob.Call("send", testenv.Args{"to": "ann", "text": "and now?", "wait": 100}), "meanwhile")

	// Quiet mail does not end the wait, so it is there when the time runs out.
	e.Run("send", "bob", "for your information", "--quiet")
	wantAnnouncement(t, bob.Call("send", testenv.Args{"to": "ann", "text": "anyone?", "wait": 0.05}))
	wantTexts(t, bob.Call("messages", nil), "for your information")
}

func TestNoMailRidesOnAnAskForAClientThatNeverCancels(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	e.StandIn("codex", `echo the answer; i=0; while [ $((i += 1)) -le 2000 ]; do echo goes on; done`)
	bob := e.Connect(silentQuitter, e.Command("mcp", "--name", "bob"))
	e.Run("send", "bob", "a job")
	asked := bob.Call("ask", testenv.Args{"cli": "codex", "prompt": "hi"})
	expectTexts(t, asked.Text, "the answer", "for_the_rest")
	wantAnnouncement(t, asked)
	wantTexts(t, bob.Call("agents", nil), "a job")
}

func TestCallsEndWithinTheClientsOwnLimit(t *testing.T) {
	t.Parallel()
	// Claude Code moves a call to the background after this long.
	e := testenv.New(t).With("CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS=300")
	e.StandIn("codex", "sleep 200")
	e.Agent("ann")
	bob := e.Connect(claudePeer, e.Command("mcp", "--name", "bob"))
	wantTexts(t, bob.Call("messages", testenv.Args{"wait": 240}))
	wantTexts(t, bob.Call("send", testenv.Args{"to": "ann", "text": "well?", "wait": 240}))
	bob.Refused("ask", testenv.Args{"cli": "codex", "prompt": "hi"}, "no answer in time", "earshot ask")
}

func TestACutMessageSaysHowToGetTheRest(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	bob := e.Connect(claudePeer, e.Command("mcp", "--name", "bob"))
	id := e.JSON("send", "bob", strings.Repeat("long ", 5000)).ID
	cut := bob.Call("messages", nil).Messages[0]
	expectTexts(t, cut.ForTheRest, "history", id, fmt.Sprint("offset ", cut.NextOffset))

	type listedTool struct {
		Name string
		Meta map[string]bool `json:"_meta"`
	}
	var list struct{ Tools []listedTool }
	testenv.Must(t, json.Unmarshal(bob.Request("tools/list", nil).Await().Result, &list))
	isLoadedHistory := func(tool listedTool) bool { return tool.Name == "history" && tool.Meta["anthropic/alwaysLoad"] }
	if !slices.ContainsFunc(list.Tools, isLoadedHistory) {
		t.Error("a woken Claude Code would not have history loaded")
	}
}
