//go:build full && linux

package platforms

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"earshot/cmd/internal/testenv"
	"earshot/logs"
	"earshot/watch"
)

// twoSides returns one folder as its own system sees it, and through a mount.
func twoSides(t *testing.T) (near, far *testenv.Env) {
	t.Parallel()
	near = testenv.New(t).WithTmux()
	mount := filepath.Join(near.Root, "mnt")
	mirror(t, near.Dir, mount)
	return near.With("EARSHOT_TMUX=off"), near.With("EARSHOT_DIR=" + mount)
}

var numberedText = regexp.MustCompile(`w\d-\d+-x*-end`)

func numbered(writer, n int) string {
	return fmt.Sprintf("w%d-%d-%s-end", writer, n, strings.Repeat("x", n*7%40))
}

// flood has the writers send total messages to bob at once, while bob reads. It
// checks that the log and bob got each whole, once and in order, and returns their texts.
func flood(t *testing.T, e *testenv.Env, bob *testenv.Client, writers []*testenv.Client, total int) []string {
	t.Helper()
	var sending sync.WaitGroup
	defer sending.Wait()
	for w, writer := range writers {
		sending.Go(func() {
			for n := range total / len(writers) {
				response, _ := writer.Begin("send", testenv.Args{"to": "bob", "text": numbered(w, n)}).Answer()
				if result, err := response.ToolResult(); err != nil || result.IsError {
					t.Errorf("writer %d, message %d: %v %s", w, n, err, result.Text)
					return
				}
			}
		})
	}
	var heard []string
	for len(heard) < total {
		texts := bob.Call("messages", testenv.Args{"wait": 60}).Texts()
		heard = append(heard, texts...)
		if len(texts) == 0 {
			t.Fatalf("only %d messages arrived", len(heard))
		}
	}
	sending.Wait()
	heard = append(heard, bob.Call("messages", testenv.Args{"wait": 2}).Texts()...)

	log, err := os.ReadFile(e.Log("bob"))
	testenv.Must(t, err)
	var logged []string
	next := make([]int, len(writers))
	for line := range strings.Lines(string(log)) {
		var record struct{ Kind, Text string }
		if err := json.Unmarshal([]byte(line), &record); err != nil {
			t.Fatalf("the log has the damaged line %q", line)
		}
		if record.Kind == "received" && numberedText.MatchString(record.Text) {
			w := int(record.Text[1] - '0')
			if record.Text != numbered(w, next[w]) {
				t.Fatalf("the log has %s where %s belongs", record.Text, numbered(w, next[w]))
			}
			next[w]++
			logged = append(logged, record.Text)
		}
	}
	if len(logged) != total {
		t.Fatalf("the log has %d messages", len(logged))
	}
	sameAsLog(t, "the messages tool", heard, logged)
	return logged
}

func sameAsLog(t *testing.T, where string, got, logged []string) {
	t.Helper()
	for i := range max(len(got), len(logged)) {
		if i >= len(got) || i >= len(logged) || got[i] != logged[i] {
			t.Fatalf("%s has %d messages, and departs from the log's %d at number %d", where, len(got), len(logged), i)
		}
	}
}

func TestMountCarriesAThousandMessages(t *testing.T) {
	near, far := twoSides(t)
	testenv.Must(t, os.WriteFile(filepath.Join(far.Home, ".tmux.conf"), []byte("set -g history-limit 10000\n"), 0o600))
	bob := far.Agent("bob")
	viewers := map[string]string{"the pane": pane(far, "bob")}
	viewers["watch.sh"] = strings.TrimSpace(far.Tmux("new-session", "-dP", "-F", "#{pane_id}",
		filepath.Join(repo, "scripts/watch.sh"), "bob", filepath.Join(far.Vars["EARSHOT_DIR"], "logs/bob.jsonl")).Stdout)
	far = far.With("EARSHOT_TMUX=off")
	near.Run("send", "bob", "ready?")
	hears(t, bob, "ready?")
	for _, id := range viewers {
		shows(far, id, "ready?")
	}

	logged := flood(t, near, bob, []*testenv.Client{near.Agent("w0"), far.Agent("w1"), near.Agent("w2"), far.Agent("w3")}, 1000)
	for viewer, id := range viewers {
		sameAsLog(t, viewer, numberedText.FindAllString(shows(far, id, logged[len(logged)-1]), -1), logged)
	}
	var history []string
	for args := (testenv.Args{"agent": "bob"}); args["before"] != ""; {
		page := bob.Call("history", args)
		for _, entry := range page.History {
			history = append(history, numberedText.FindAllString(entry.Text, 1)...)
		}
		args["before"] = page.NextBefore
	}
	slices.Reverse(history)
	sameAsLog(t, "history", history, logged)
}

func TestMountHidesNoOwner(t *testing.T) {
	near, far := twoSides(t)
	far = far.With("EARSHOT_TMUX=off")
	owner := near.Connect(testenv.Peer{}, near.Command("mcp"))
	rival := far.Connect(testenv.Peer{}, far.Command("mcp"))
	for n := range 10 {
		// The rival's side sees the profile, which then grows while its size is cached.
		name := fmt.Sprint("agent", n)
		near.Run("register", name)
		rival.Call("agents", nil)
		_, err := os.Stat(filepath.Join(far.Vars["EARSHOT_DIR"], "agents", name+".json"))
		testenv.Must(t, err)
		owner.Call("join", testenv.Args{"name": name, "about": strings.Repeat("long ", 50)})
		if n%2 == 0 && !rival.Call("agents", nil).Agent(name).Online {
			t.Errorf("%s is not online beyond the mount", name)
		}
		rival.Refused("join", testenv.Args{"name": name}, "held")
	}
}

func TestMountHidesNoMail(t *testing.T) {
	near, far := twoSides(t)
	ann := near.Agent("ann")
	bob := far.With("EARSHOT_TMUX=off").Agent("bob")
	for n := range 50 {
		ann.Send("bob", fmt.Sprint(n))
		if texts := bob.Call("messages", nil).Texts(); !slices.Equal(texts, []string{fmt.Sprint(n)}) {
			t.Fatalf("right after message %d was sent, bob got %q", n, texts)
		}
	}
}

// Readers that refresh a size at the same moment can each be left with an older one.
func TestMountServesManyReadersOfAGrowingLog(t *testing.T) {
	near, far := twoSides(t)
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	log, err := os.Create(filepath.Join(near.Dir, "log.jsonl"))
	testenv.Must(t, err)
	folder := logs.NewFolder(far.Vars["EARSHOT_DIR"])
	const total = 5000
	running.Go(func() {
		defer log.Close()
		for n := range total {
			fmt.Fprintln(log, n)
			time.Sleep(100 * time.Microsecond)
		}
	})
	for range 3 {
		running.Go(func() {
			for ctx.Err() == nil {
				r, err := folder.Open("log")
				if err == nil {
					if strings.Contains(string(r.Bytes(r.Size()-100, r.Size())), "\x00") {
						t.Error("a reader saw zeros")
					}
					err = r.Err()
					r.Close()
				}
				if err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	n := 0
	for line := range watch.Lines(ctx, folder.Path("log"), 0, time.Millisecond) {
		if string(line.Text) != fmt.Sprint(n) {
			t.Fatalf("line %d is %q", n, line.Text)
		}
		n++
		if n == total {
			return
		}
	}
	t.Fatalf("the stream ended after %d lines", n)
}
