//go:build unix

package e2e

import (
	"os/exec"
	"slices"
	"testing"

	"earshot/cmd/internal/testenv"
)

func TestAForgottenAgentsJobGoesToNoOtherProject(t *testing.T) {
	t.Parallel()
	e := autoNaming(t)
	join := func(project, name string) (*testenv.Client, testenv.Result) {
		client := e.Connect(testenv.Peer{}, inProject(t, e, project, "mcp"))
		return client, client.Call("join", testenv.Args{"name": name})
	}
	lead, _ := join("shop", "lead")
	worker, _ := join("shop", "worker")
	job := lead.Call("send", testenv.Args{"to": "worker", "text": "shop's job", "expect_reply": true}).ID
	worker.Call("messages", nil)
	worker.Close()
	e.Run("forget", "--offline")

	_, inBlog := join("blog", "worker")
	wantEqual(t, "the name in blog", inBlog.You, "worker.blog")
	wantEqual(t, "what it owes", len(inBlog.Owed), 0)
	_, inShop := join("shop", "worker")
	wantEqual(t, "the name in shop", inShop.You, "worker")
	if len(inShop.Owed) != 1 || inShop.Owed[0].ID != job {
		t.Errorf("it owes %+v", inShop.Owed)
	}
}

func TestPanesRunTakesANameForItsProjectBeforeTheAgentJoins(t *testing.T) {
	w := newPaneWorld(t)
	run := func(project string, args ...string) string {
		out := w.Finish(inProject(t, w.Env, project, args...))
		if out.Code != 0 {
			t.Fatalf("%q in %s: %+v", args, project, out)
		}
		return out.Stdout
	}
	expectTexts(t, run("shop", "run", "reviewer", "--", "sleep", "600"), "started reviewer in")
	expectTexts(t, run("blog", "run", "reviewer", "--", "sleep", "600"), "started reviewer.blog in")
	run("shop", "send", "reviewer", "for shop's")
	run("blog", "send", "reviewer", "for blog's")
	wantTexts(t, w.JSON("messages", "--as", "reviewer"), "for shop's")
	wantTexts(t, w.JSON("messages", "--as", "reviewer.blog"), "for blog's")
}

func TestPanesRunInTwoProjectsAtOnceStartsBoth(t *testing.T) {
	w := newPaneWorld(t)
	var runs []*exec.Cmd
	for _, project := range []string{"shop", "blog"} {
		run := inProject(t, w.Env, project, "run", "reviewer", "--", "sleep", "600")
		testenv.Must(t, run.Start())
		runs = append(runs, run)
	}
	for _, run := range runs {
		testenv.Must(t, run.Wait())
	}
	stopped := w.Run("stop", "--all")
	if !slices.Contains([]string{"stopped reviewer\nstopped reviewer.blog\n", "stopped reviewer\nstopped reviewer.shop\n"}, stopped) {
		t.Errorf("stop said %q", stopped)
	}
}

func TestAnAgentsShellSpeaksUnderTheNameThatTheAgentGot(t *testing.T) {
	t.Parallel()
	e := autoNaming(t)
	named := e.With("EARSHOT_NAME=reviewer")
	inShop := named.Connect(testenv.Peer{}, inProject(t, named, "shop", "mcp"))
	wantEqual(t, "the name in shop", inShop.Call("agents", nil).You, "reviewer")
	inBlog := named.Connect(testenv.Peer{}, inProject(t, named, "blog", "mcp"))
	wantEqual(t, "the name in blog", inBlog.Call("agents", nil).You, "reviewer.blog")
	inShop.Close()
	e.Run("send", "reviewer.shop", "for shop's")

	named.Finish(inProject(t, named, "blog", "send", "human", "hello"))
	wantEqual(t, "the sender", e.JSON("messages", "--as", "human").Messages[0].From, "reviewer.blog")
	wantEqual(t, "the mail in blog", named.Finish(inProject(t, named, "blog", "messages")).Stdout, "")
	expectTexts(t, named.Finish(inProject(t, named, "shop", "messages")).Stdout, "for shop's")
}
