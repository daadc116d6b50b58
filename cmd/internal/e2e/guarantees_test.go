//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"earshot/cmd/internal/testenv"
	"earshot/logs"
	"earshot/mesh"
)

// Each test here is named after a promise in docs/guarantees.md.

func TestPromise1ASuccessfulSendSurvives(t *testing.T) {
	t.Parallel()
	t.Run("the death of both ends", func(t *testing.T) {
		t.Parallel()
		e := testenv.New(t)
		ann, bob := e.Agent("ann"), e.Agent("bob")
		ann.Send("bob", "last words")
		ann.Kill()
		bob.Kill()
		wantTexts(t, e.Agent("bob").Call("messages", nil), "last words")
	})
	t.Run("because it was synced first", func(t *testing.T) {
		t.Parallel()
		e := testenv.New(t)
		calls := e.Finish(underStrace(e, "-y -e trace=write,fsync,fdatasync", "send", "bob,cyril", "hello")).Stderr
		for _, name := range []string{"bob", "cyril"} {
			log := "/" + name + `\.jsonl>`
			wantInOrder(t, calls, `sync\(\d+<[^>]*/mesh>`, `sync\(\d+<[^>]*/mesh/logs>`, `write\(\d+<[^>]*`+log, `sync\(\d+<[^>]*`+log, `write\(1<[^>]*>, "sent `)
		}
	})
	t.Run("and a failed sync is no success", func(t *testing.T) {
		t.Parallel()
		e := testenv.New(t)
		e.Run("register", "bob")
		const failSyncs = "-o /dev/null -e trace=fsync,fdatasync -e inject=fsync,fdatasync:error=EIO"
		ann := e.Connect(testenv.Peer{}, underStrace(e, failSyncs, "mcp"))
		e.Run("register", ann.Name)
		ann.Refused("send", testenv.Args{"to": "bob", "text": "hello"}, "input/output error", "bob.jsonl")
	})
}

func TestPromise2MessagesArriveWholeAndInOrder(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	e.Run("register", "bob")
	sent := map[string][]string{}
	var calls []testenv.Pending
	for _, name := range []string{"ann", "cyril", "dorothy"} {
		sender := e.Agent(name)
		for i := range 15 { // without waiting for any answer
			text := fmt.Sprint(i, strings.Repeat(" "+name+"\r\n\x00\u202e\"é", i*i%7*600))
			sent[name], calls = append(sent[name], text), append(calls, sender.Begin("send", testenv.Args{"to": "bob", "text": text}))
		}
	}
	for _, call := range calls {
		if result := call.Result(); result.IsError {
			t.Fatal(result.Text)
		}
	}
	got := map[string][]string{}
	for _, message := range e.JSON("messages", "--as", "bob").Messages {
		got[message.From] = append(got[message.From], message.Text)
	}
	for name := range sent {
		if !slices.Equal(got[name], sent[name]) {
			t.Errorf("from %s came %.10q", name, got[name])
		}
	}
}

func TestPromise3MailIsHandedOverOnce(t *testing.T) {
	t.Parallel()
	t.Run("and is unread until then", func(t *testing.T) {
		t.Parallel()
		e := testenv.New(t)
		long := strings.Repeat("more than a pipe holds ", 5000)
		e.Run("send", "bob", long)
		stalled := stallOnOutput(e, "messages", "--as", "bob")
		testenv.Must(t, stalled.Kill())
		_, _ = stalled.Wait()
		wantTexts(t, e.JSON("messages", "--as", "bob"), long)
		wantTexts(t, e.JSON("messages", "--as", "bob"))
	})
	t.Run("even if the reader dies later", func(t *testing.T) {
		t.Parallel()
		e := testenv.New(t)
		bob := e.Agent("bob")
		e.Run("send", "bob", "once")
		wantTexts(t, bob.Call("messages", nil), "once")
		bob.Call("agents", nil)
		bob.Kill()
		wantTexts(t, e.Agent("bob").Call("messages", nil))
	})
	t.Run("unless it dies before the mark", func(t *testing.T) {
		t.Parallel()
		e := testenv.New(t)
		bob := e.Agent("bob")
		id := e.JSON("send", "bob", "twice").ID
		// While the test has the log's lock, the mark cannot be written.
		testenv.Must(t, logs.NewFolder(filepath.Dir(e.Log("bob"))).Append("bob", func(*logs.Reader) ([]byte, error) {
			wantTexts(t, bob.Call("messages", nil), "twice")
			bob.Kill()
			return nil, nil
		}))
		if again := e.Agent("bob").Call("messages", nil); len(again.Messages) != 1 || again.Messages[0].ID != id {
			t.Errorf("%s should come again, but: %s", id, again.Text)
		}
	})
}

func TestPromise4MailGoesOnlyToTheOwner(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	owner, rival := e.Agent("bob"), e.Agent("bob")
	wait := owner.Begin("messages", testenv.Args{"wait": 240})
	awaitWaiting(e, "bob")
	suspend(t, owner.Cmd.Process)
	id := e.JSON("send", "bob", "for the owner").ID

	wantTexts(t, rival.Call("messages", nil))
	rival.Refused("join", testenv.Args{"name": "bob"}, "is held")
	rival.Refused("ack", testenv.Args{"ids": id}, "never received")
	for _, command := range [][]string{{"messages"}, {"ack", id}} {
		if outcome := e.Try(append(command, "--as", "bob")...); outcome.Code != 2 || outcome.Stdout != "" {
			t.Errorf("%s under a held name: %+v", command[0], outcome)
		}
	}
	testenv.Must(t, owner.Cmd.Process.Signal(syscall.SIGCONT))
	wantTexts(t, wait.Result(), "for the owner")

	wait = owner.Begin("messages", testenv.Args{"wait": 240})
	awaitWaiting(e, "bob")
	wantTexts(t, rival.Call("join", testenv.Args{"name": "bob", "force": true}))
	e.Run("send", "bob", "for the new owner")
	if result := wait.Result(); !result.IsError || !strings.Contains(result.Text, "no longer") {
		t.Errorf("the former owner's wait returned %s", result.Text)
	}
	wantTexts(t, rival.Call("messages", nil), "for the new owner")
}

func TestPromise5DamageStaysLocal(t *testing.T) {
	t.Parallel()
	// The log is the header, one, two, three, four, and a mark through two.
	replace := func(i int, with string) func([]string) []string {
		return func(lines []string) []string { return slices.Replace(lines, i, i+1, with) }
	}
	for name, c := range map[string]struct {
		edit   func(lines []string) []string
		unread string
	}{
		"a torn tail":               {func(l []string) []string { return append(l, `{"kind":"rec`) }, "three four"},
		"a tail of zeros":           {func(l []string) []string { return append(l, strings.Repeat("\x00", 5000)) }, "three four"},
		"junk":                      {func(l []string) []string { return slices.Insert(l, 2, "\xff<<<<<<< HEAD\n\n[1]\n") }, "three four"},
		"a deleted header":          {replace(0, ""), "three four"},
		"a deleted old message":     {replace(1, ""), "three four"},
		"a deleted last read":       {replace(2, ""), "three four"},
		"a deleted first unread":    {replace(3, ""), "four"},
		"a mangled unread":          {replace(4, `{"kind":"received","id":`+"\n"), "three"},
		"a deleted mark":            {replace(5, ""), "one two three four"},
		"a mark without a line end": {func(l []string) []string { return replace(5, strings.TrimSpace(l[5]))(l) }, "three four"},
		"edited texts": {func(l []string) []string {
			return []string{strings.NewReplacer(`one"`, `the first"`, `four"`, `4"`, `":"`, `": "`).Replace(strings.Join(l, ""))}
		}, "three 4"},
		"CRLF and a BOM": {func(l []string) []string {
			return []string{"\ufeff", strings.ReplaceAll(strings.Join(l, ""), "\n", "\r\n")}
		}, "three four"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := testenv.New(t)
			ann, bob := e.Agent("ann"), e.Agent("bob")
			for _, text := range []string{"one", "two", "three", "four"} {
				ann.Send("bob", text)
			}
			wantTexts(t, bob.Call("messages", testenv.Args{"limit": 2}), "one", "two")
			wantTexts(t, bob.Call("messages", testenv.Args{"peek": true}), "three", "four")

			edited := strings.Join(c.edit(slices.Collect(strings.Lines(contentOf(e.Log("bob"))))), "")
			putFile(t, e.Log("bob"), edited)
			ann.Send("bob", "five")
			want := append(strings.Fields(c.unread), "five")
			wantTexts(t, e.JSON("messages", "--as", "bob", "--peek"), want...)
			wantTexts(t, bob.Call("messages", nil), want...)
			wantTexts(t, bob.Call("messages", nil))
			if !strings.HasPrefix(contentOf(e.Log("bob")), edited) {
				t.Error("the damage was not kept")
			}
		})
	}
}

func TestPromise6OnlyTheLogsMatter(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	ann, bob := e.Agent("ann"), e.Agent("bob")
	e.Run("pause")
	deleteTheRest := func() {
		entries, _ := os.ReadDir(e.Dir)
		for _, entry := range entries {
			if entry.Name() != "logs" {
				_ = os.RemoveAll(filepath.Join(e.Dir, entry.Name())) // a server may be writing there again
			}
		}
	}
	var sent, got []string
	for round := range 12 {
		// These are long enough for an index to be saved every few rounds.
		sent = append(sent, ann.Send("bob", strings.Repeat("x", 100_000)).ID, ann.Send("bob", "short").ID)
		fetch := bob.Begin("messages", testenv.Args{"limit": 1})
		if round%3 != 0 {
			deleteTheRest()
		}
		for _, message := range fetch.Result().Messages {
			got = append(got, message.ID)
		}
		if round%4 == 3 {
			bob.Close()
			deleteTheRest()
			bob = e.Agent("bob")
		}
	}
	bob.Close()
	deleteTheRest()
	for _, message := range e.JSON("messages", "--as", "bob").Messages {
		got = append(got, message.ID)
	}
	if !slices.Equal(got, sent) {
		t.Errorf("sent %q,\nbut got %q", sent, got)
	}
	if history := e.JSON("history").History; len(history) != len(sent) {
		t.Errorf("the history has %d of %d messages", len(history), len(sent))
	}
}

func TestPromise7NothingElseHoldsUpASend(t *testing.T) {
	t.Parallel()
	const hang, fail = `echo $$ >>started; exec sleep 600`, `echo $$ >>started; echo broken >&2; exit 1`
	// sendsPass shows that sends did not wait for a stand-in that hangs: its first run outlives them.
	sendsPass := func(e *testenv.Env, sender *testenv.Client, script string) {
		sender.Send("bob", "first")
		var pid int
		testenv.Eventually(e.T, "the stand-in runs", func() bool {
			line, _, _ := strings.Cut(contentOf(filepath.Join(e.Home, "started")), "\n")
			pid, _ = strconv.Atoi(line)
			return pid > 0
		})
		sender.Send("bob", "second")
		if script == hang && syscall.Kill(pid, 0) != nil {
			e.T.Error("the send waited until the stand-in was given up")
		}
		e.Run("send", "bob", "third")
		wantTexts(e.T.(*testing.T), e.JSON("messages", "--as", "bob", "--peek"), "first", "second", "third")
	}
	for how, script := range map[string]string{"hung": hang, "failing": fail} {
		t.Run("a "+how+" tmux", func(t *testing.T) {
			t.Parallel()
			e := testenv.New(t).With("EARSHOT_TMUX")
			e.StandIn("tmux", "cd '"+e.Home+"'; "+script)
			sendsPass(e, e.Agent("ann"), script)
		})
		t.Run("a "+how+" bell", func(t *testing.T) {
			t.Parallel()
			e := testenv.New(t)
			e.StandIn("codex", "cd '"+e.Home+"'; "+script)
			bob := e.Connect(codexPeer("t", "t", "user", "user"), e.Command("mcp", "--name", "bob"))
			sendsPass(e, bob, script) // from the very process whose bell it is
		})
	}
	t.Run("a stalled viewer", func(t *testing.T) {
		t.Parallel()
		e := testenv.New(t)
		ann, long := e.Agent("ann"), strings.Repeat("more than a pipe holds\n", 2000)
		ann.Send("bob", long)
		stallOnOutput(e, "watch", "bob")
		suspend(t, stallOnOutput(e, "watch"))
		for range 20 {
			if status := ann.Send("bob", long).Recipients[0].Status; status != mesh.NeverJoined {
				t.Fatal(status)
			}
		}
		if stored := strings.Count(contentOf(e.Log("bob")), `"kind":"received"`); stored != 21 {
			t.Errorf("%d of 21 are stored", stored)
		}
	})
}
