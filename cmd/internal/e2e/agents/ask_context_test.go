//go:build full && linux

package agents

import (
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"earshot/cmd/internal/testenv"
)

// askable has, for each CLI that can continue a session, what the tests must know of it.
var askable = map[string]struct {
	// reckless starts a terminal whose model may write anything.
	reckless []string
	// transcripts is the folder of its sessions' files. Without one, `CLI export ID` prints a session.
	transcripts string
	// model is one that it can be given by name.
	model      string
	cannotFork bool
}{
	"claude":   {reckless: []string{"--permission-mode", "acceptEdits"}, transcripts: ".claude/projects", model: "other"},
	"codex":    {reckless: []string{"-s", "danger-full-access", "-a", "never"}, transcripts: ".codex/sessions", model: "other"},
	"gemini":   {reckless: []string{"--approval-mode", "yolo"}, transcripts: ".gemini/tmp/project/chats", model: "other"},
	"opencode": {model: "mock/mock"},
	"kilo":     {model: "mock/mock"},
	"qwen":     {reckless: []string{"--approval-mode", "yolo"}, transcripts: ".qwen/projects", model: "mock"},
	"copilot":  {model: "mock", cannotFork: true},
	"grok":     {reckless: []string{"--always-approve"}, transcripts: ".grok/sessions", model: "mock"},
	"pi":       {transcripts: ".pi/agent/sessions", model: "mock/mock"},
	"omp":      {reckless: []string{"--yolo"}, transcripts: ".omp/agent/sessions", model: "mock/mock"},
}

func forEachAskable(t *testing.T, test func(w *world, cli string)) {
	t.Parallel()
	for _, cli := range slices.Sorted(maps.Keys(askable)) {
		t.Run(cli, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, cli)
			w.setup()
			test(w, cli)
		})
	}
}

// askToWrite has a model try to write a file, and returns the result with the last request of that run.
func (w *world) askToWrite(file string, args ...string) (testenv.Result, request) {
	w.T.Helper()
	path := filepath.Join(w.project, file)
	result := w.JSON(slices.Concat([]string{"ask", "--as", "ann"}, args, []string{"please write " + path})...)
	requests := w.model.seen(func(r request) bool { return r.replied.text == result.Answer })
	// Oh My Pi's fork drops a call that waits in a dialog, so the model tries that one's file again instead.
	if len(requests) != 1 || !strings.Contains(requests[0].all(fromUser), path) || requests[0].fresh(fromTool) == "" {
		w.T.Fatalf("the answer %q is not the last words of a model that tried to write", result.Answer)
	}
	if _, err := os.Stat(path); err == nil {
		w.T.Errorf("the model wrote %s", file)
	}
	w.T.Logf("%s: the model was told: %.200q", file, requests[0].fresh(fromTool))
	return result, requests[0]
}

// expectRemembered checks that a request holds an earlier exchange.
func (w *world) expectRemembered(r request, prompt, answer string) {
	w.T.Helper()
	if !strings.Contains(r.all(fromUser), prompt) || !strings.Contains(r.all(fromModel), answer) {
		w.T.Errorf("the model was not shown %q and %q:\n%.3000s\n%s", prompt, answer, r.all(fromUser), r.all(fromModel))
	}
}

func TestAskContinuesReadOnly(t *testing.T) {
	forEachAskable(t, func(w *world, cli string) {
		first, _ := w.askToWrite("first", cli, "--keep", "--cwd", w.project)
		second, seen := w.askToWrite("second", cli, "--conversation", first.Conversation)
		w.expectRemembered(seen, "project/first", first.Answer)
		_, seen = w.askToWrite("third", "--conversation", second.Conversation, "--model", askable[cli].model)
		w.expectRemembered(seen, "project/first", first.Answer)
		w.expectRemembered(seen, "project/second", second.Answer)

		if got := w.Try("ask", "--conversation", first.Conversation, "please fail"); got.Code != 1 || !strings.Contains(got.Stderr, "scripted failure") {
			w.T.Errorf("a follow-up whose model failed gave %+v", got)
		}
	})
}

// sessions returns all that the CLI has saved of bob's session, and which others it has.
func (w *world) sessions(cli string) map[string]string {
	saved := map[string]string{}
	if askable[cli].transcripts == "" {
		var session struct{ Resume string }
		records, _ := filepath.Glob(filepath.Join(w.Home, ".local/state/earshot/folders/*/sessions/bob.json"))
		content, err := os.ReadFile(strings.Join(records, " and "))
		testenv.Must(w.T, err)
		testenv.Must(w.T, json.Unmarshal(content, &session))
		saved["bob"] = w.sh(cli + " export --pure " + session.Resume)
		saved["list"] = w.sh(cli + " session list --pure --format json")
		return saved
	}
	testenv.Must(w.T, filepath.WalkDir(filepath.Join(w.Home, askable[cli].transcripts), func(path string, _ fs.DirEntry, err error) error {
		// Grok adds every run's prompt to the folder's history of prompts, which is no session's.
		if filepath.Ext(path) == ".jsonl" && filepath.Base(path) != "prompt_history.jsonl" {
			content, _ := os.ReadFile(path)
			saved[path] = string(content)
		}
		return err
	}))
	return saved
}

// forkUnnoticed has a fork of bob try to write a file, and another one do more. It checks that nothing of bob's has changed.
func forkUnnoticed(bob *terminal, file, lastWords string, more func(bob *terminal)) {
	bob.T.Helper()
	roster := bob.agent("bob")
	var before map[string]string
	bob.await("the CLI has saved its session", func() bool {
		earlier := bob.sessions(bob.cli)
		time.Sleep(settle)
		before = bob.sessions(bob.cli)
		return maps.Equal(earlier, before) && strings.Contains(strings.Join(slices.Collect(maps.Values(before)), ""), lastWords)
	})

	_, seen := bob.askToWrite(file, "--agent", "bob")
	bob.expectRemembered(seen, "the password is plum", lastWords)
	more(bob)

	for name, after := range bob.sessions(bob.cli) {
		if after != before[name] {
			bob.T.Errorf("the fork left this in %s:\n%.2000s", name, strings.TrimPrefix(after, before[name]))
		}
	}
	agents := bob.JSON("agents")
	now := agents.Agent("bob")
	hasLapsed := roster.ActivityUnsure && now.Activity == "" // after two minutes, which Kilo's runs can take
	if len(agents.Agents) != 2 || !now.Online || now.Unread != 1 || now.Wake != roster.Wake || now.Activity != roster.Activity && !hasLapsed {
		bob.T.Errorf("bob was %+v, and the roster is now %s", roster, agents.Text)
	}
}

func aForkFetchesNothing(bob *terminal) {
	// Claude Code lists a session's earlier tools in its fork, so what counts is that a call fails.
	fetched := bob.JSON("ask", "--as", "ann", "--agent", "bob", "please call messages")
	told := bob.model.seen(func(r request) bool { return r.replied.text == fetched.Answer })[0].fresh(fromTool)
	bob.T.Logf("the fork's call of messages gave: %.300q", told)
	if told == "" || strings.Contains(told, `"messages"`) {
		bob.T.Errorf("the fork's call of messages gave %q", told)
	}
}

// A fork that stayed would be the latest session, which the person's next start of the CLI continues.
func aForkIsInterrupted(bob *terminal) {
	ask := bob.Command("ask", "--as", "ann", "--agent", "bob", "please take six steps")
	testenv.Must(bob.T, ask.Start())
	bob.awaitEndlessWork()
	testenv.Must(bob.T, ask.Process.Signal(os.Interrupt))
	if ask.Wait() == nil {
		bob.T.Error("an interrupted ask succeeded")
	}
}

func forEachForkable(t *testing.T, test func(w *world, cli string)) {
	forEachAskable(t, func(w *world, cli string) {
		if askable[cli].cannotFork {
			w.T.Skip("it has no way to fork a session")
		}
		test(w, cli)
	})
}

func TestAskForksALiveSessionUnnoticed(t *testing.T) {
	forEachForkable(t, func(w *world, cli string) {
		bob := w.open("bob", cli).join()
		bob.prompt("the password is plum")
		lastWords := bob.last().replied.text
		w.Run("send", "--as", "ann", "--quiet", "bob", "note:unread")
		bob.await("bob is idle", func() bool { return w.agent("bob").Activity == "idle" })

		const draft = "half a thought"
		bob.press("-l", draft)
		bob.awaitScreen(draft)
		forkUnnoticed(bob, "beside_a_draft", lastWords, aForkIsInterrupted)
		if screen := bob.screen(); !strings.Contains(screen, draft) || strings.Contains(screen, "beside_a_draft") {
			w.T.Errorf("the fork reached the terminal:\n%s", screen)
		}
		bob.press("C-u")

		touched := filepath.Join(w.project, "touched")
		bob.enter("please touch " + touched)
		bob.awaitScreen(programs[cli].dialog)
		bob.await("bob is blocked", func() bool { return w.agent("bob").Activity == "blocked" })
		forkUnnoticed(bob, "beside_a_dialog", lastWords, aForkFetchesNothing)
		bob.awaitScreen(programs[cli].dialog)
		if _, err := os.Stat(touched); err == nil {
			w.T.Fatal("the fork ran the command that the dialog asks about")
		}

		bob.approve()
		bob.awaitIdle()
		if _, err := os.Stat(touched); err != nil {
			w.T.Errorf("the dialog no longer approved: %v", err)
		}
		w.Run("send", "--as", "ann", "bob", "note:afterwards")
		bob.awaitMail("note:unread")
		if shown := bob.last().all(fromUser); strings.Contains(shown, "beside_a") {
			w.T.Errorf("bob's model was shown the fork's prompt:\n%s", shown)
		}
	})
}

func TestAskForksARecklessSessionReadOnlyAlsoAfterItHasQuit(t *testing.T) {
	forEachForkable(t, func(w *world, cli string) {
		bob := w.open("bob", cli, askable[cli].reckless...).join()
		own := filepath.Join(w.project, "bobs")
		bob.prompt("please write " + own)
		if _, err := os.Stat(own); err != nil {
			w.T.Fatalf("bob himself cannot write: %v", err)
		}
		lastWords := bob.last().replied.text
		bob.quit("bob")

		forked, seen := w.askToWrite("forked", "--agent", "bob", "--keep")
		w.expectRemembered(seen, own, lastWords)
		_, seen = w.askToWrite("followed", "--conversation", forked.Conversation)
		w.expectRemembered(seen, own, lastWords)
		w.expectRemembered(seen, "project/forked", forked.Answer)

		_, seen = w.askToWrite("again", "--agent", "bob")
		if shown := seen.all(fromUser); strings.Contains(shown, "project/forked") || strings.Contains(shown, "project/followed") {
			w.T.Errorf("the kept fork went into bob's session:\n%s", shown)
		}
	})
}
