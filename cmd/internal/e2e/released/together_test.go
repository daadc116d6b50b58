//go:build full

package released

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"earshot/cmd/internal/testenv"
	"earshot/mesh"
)

// bothWays runs a test twice in one folder each, with the release as one binary and then as the other.
func bothWays(t *testing.T, test func(t *testing.T, one, other *testenv.Env)) {
	t.Parallel()
	t.Run("release first", func(t *testing.T) {
		t.Parallel()
		e := testenv.New(t)
		test(t, e.Released(), e)
	})
	t.Run("release second", func(t *testing.T) {
		t.Parallel()
		e := testenv.New(t)
		test(t, e, e.Released())
	})
}

func wantTexts(t *testing.T, result testenv.Result, want ...string) {
	t.Helper()
	if got := result.Texts(); !slices.Equal(got, want) {
		t.Fatalf("the mail is %.60q, want %.60q", got, want)
	}
}

func TestTogetherTheBinariesDiffer(t *testing.T) {
	e := testenv.New(t)
	if version := e.Run("--version"); version == e.Released().Run("--version") {
		t.Errorf("both are %s", version)
	}
}

func TestTogetherAQuestionGetsItsAnswer(t *testing.T) {
	bothWays(t, func(t *testing.T, one, other *testenv.Env) {
		ann := one.Agent("ann")
		bob := other.Agent("bob")
		asking := ann.Begin("send", testenv.Args{"to": "bob", "text": "ready? 准备好了吗\r\n", "wait": 60})
		question := bob.Call("messages", testenv.Args{"wait": 60})
		wantTexts(t, question, "ready? 准备好了吗\r\n")
		bob.Call("send", testenv.Args{"to": "ann", "text": "yes", "reply_to": question.Messages[0].ID})
		wantTexts(t, asking.Result(), "yes")

		for _, e := range []*testenv.Env{one, other} {
			testenv.EventuallyValue(t, "the history has both messages, as read",
				func() testenv.Result { return e.JSON("history") },
				func(r testenv.Result) bool { return len(r.History) == 2 && !strings.Contains(r.Text, "unread_by") })
			if checkup := e.Run("check"); !strings.Contains(checkup, "no damaged lines") {
				t.Error(checkup)
			}
		}
	})
}

func TestTogetherConcurrentSendsArriveOnceAndInOrder(t *testing.T) {
	t.Parallel()
	const each = 200
	e := testenv.New(t)
	e.Run("register", "bob")
	var sending sync.WaitGroup
	for name, world := range map[string]*testenv.Env{"earlier": e.Released(), "current": e} {
		sender := world.Agent(name)
		sending.Go(func() {
			for i := range each {
				sender.Send("bob", fmt.Sprint(i))
			}
		})
	}
	sending.Wait()

	readers := []*testenv.Env{e, e.Released()}
	next := map[string]int{}
	for turn := range 2 * each / 25 {
		for _, message := range readers[turn%2].JSON("messages", "--as", "bob", "--limit", "25").Messages {
			if message.Text != fmt.Sprint(next[message.From]) {
				t.Fatalf("%s's message %s came in the place of %d", message.From, message.Text, next[message.From])
			}
			next[message.From]++
		}
	}
	if next["earlier"] != each || next["current"] != each {
		t.Errorf("of %d each, these came: %v", each, next)
	}
}

// This build must read exactly what either binary marked. The release may repeat mail
// that this build marked out of order, but must never hide any that is unread.
func TestTogetherMarksInAnyOrderLoseNothing(t *testing.T) {
	for name, count := range map[string]int{"a few": 12, "many": 300} {
		t.Run(name, func(t *testing.T) {
			bothWays(t, func(t *testing.T, one, other *testenv.Env) {
				random := rand.New(rand.NewPCG(1, 2))
				senders := []*testenv.Client{one.Agent("ann"), other.Agent("cyril")}
				var unread []string
				for i := range count {
					unread = append(unread, senders[i%2].Send("bob", fmt.Sprint(i)).ID)
				}
				for turn := 0; len(unread) > 0; turn++ {
					ack := []string{"ack", "--as", "bob"}
					for range min(len(unread), count/12) {
						i := random.IntN(len(unread))
						ack = append(ack, unread[i])
						unread = slices.Delete(unread, i, i+1)
					}
					// Runs of three, so that each binary also builds on its own marks.
					[]*testenv.Env{one, other}[turn/3%2].Run(ack...)
					wantUnread(t, one, unread)
				}
			})
		})
	}
}

func wantUnread(t *testing.T, e *testenv.Env, want []string) {
	t.Helper()
	peek := func(binary *testenv.Env) []string {
		var ids []string
		for _, message := range binary.JSON("messages", "--as", "bob", "--peek").Messages {
			ids = append(ids, message.ID)
		}
		return ids
	}
	if got := peek(e.Current()); !slices.Equal(got, want) {
		t.Fatalf("this build finds %d unread, want %d:\n%v\n%v", len(got), len(want), got, want)
	}
	got := peek(e.Released())
	for _, id := range want {
		if !slices.Contains(got, id) {
			t.Fatalf("the release takes %s for read", id)
		}
	}
}

func TestTogetherMailThatOneFetchedIsNotRepeatedByTheOther(t *testing.T) {
	bothWays(t, func(t *testing.T, one, other *testenv.Env) {
		for _, text := range []string{"first", "second", "third"} {
			other.Run("send", "bob", text)
		}
		wantTexts(t, one.JSON("messages", "--as", "bob", "--limit", "2"), "first", "second")
		wantTexts(t, other.JSON("messages", "--as", "bob"), "third")
		wantTexts(t, one.JSON("messages", "--as", "bob"))
	})
}

func TestTogetherANameHasOneOwner(t *testing.T) {
	bothWays(t, func(t *testing.T, one, other *testenv.Env) {
		first := one.Connect(testenv.Peer{}, one.Command("mcp"))
		first.Call("join", testenv.Args{"name": "bob", "about": "reviews Go", "groups": []string{"backend"}})
		bob := other.JSON("agents").Agent("bob")
		if !bob.Online || bob.About != "reviews Go" || !slices.Equal(bob.Groups, []string{"backend"}) {
			t.Fatalf("the other binary sees %+v", bob)
		}

		second := other.Connect(testenv.Peer{}, other.Command("mcp"))
		second.Refused("join", testenv.Args{"name": "bob"}, "force")
		second.Call("join", testenv.Args{"name": "bob", "force": true})
		one.Run("send", "bob", "for the new owner")
		first.Refused("messages", nil, "bob")
		wantTexts(t, second.Call("messages", nil), "for the new owner")

		second.Kill()
		first.Call("join", testenv.Args{"name": "bob"})
	})
}

func TestTogetherRegisteringAndForgettingShow(t *testing.T) {
	bothWays(t, func(t *testing.T, one, other *testenv.Env) {
		one.Run("register", "审查", "--groups", "backend")
		other.Run("send", "group:backend", "hello")
		wantTexts(t, one.JSON("messages", "--as", "审查"), "hello")
		other.Run("forget", "审查")
		if agent := one.JSON("agents").Agent("审查"); agent.Name != "" {
			t.Errorf("still on the roster: %+v", agent)
		}
	})
}

func TestTogetherPingsAreShared(t *testing.T) {
	bothWays(t, func(t *testing.T, one, other *testenv.Env) {
		bob := other.Agent("bob")
		first := one.JSON("ping", "--tag", "API", "orders page now", "--as", "ann")
		if news := bob.Call("messages", nil).NewPings; news != 1 {
			t.Errorf("bob hears of %d new pings", news)
		}
		pings := bob.Call("get_latest_pings", nil).Pings
		if len(pings) != 1 || pings[0].From != "ann" || pings[0].Tag != "API" || pings[0].Summary != "orders page now" {
			t.Errorf("bob reads %+v", pings)
		}
		second := bob.Call("emit_change_ping", testenv.Args{"summary": "noted"})
		pings = one.JSON("pings", "--since", first.ID).Pings
		if len(pings) != 1 || pings[0].ID != second.ID {
			t.Errorf("since the first ping: %+v", pings)
		}
	})
}

func TestTogetherAPauseHoldsUntilEitherResumes(t *testing.T) {
	bothWays(t, func(t *testing.T, one, other *testenv.Env) {
		other.Agent("bob")
		for _, whom := range [][]string{{"bob"}, {}} {
			one.Run(append([]string{"pause"}, whom...)...)
			if checkup := other.JSON("check"); !isPaused(checkup.Agent("bob")) {
				t.Errorf("after pause %v: %s", whom, checkup.Text)
			}
			other.Run(append([]string{"resume"}, whom...)...)
			if checkup := one.JSON("check"); isPaused(checkup.Agent("bob")) {
				t.Errorf("after resume %v: %s", whom, checkup.Text)
			}
		}
	})
}

func isPaused(agent mesh.Agent) bool { return strings.Contains(agent.Held, "paused") }
