package mesh

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"earshot/logs"
	"earshot/mesh/internal/mailbox"
	"earshot/mesh/internal/presence"
	"earshot/mesh/view"
)

func TestAddresses(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		st.join("old", "team").Close()
		time.Sleep(presence.Recently + time.Minute)
		ann := st.join("ann", "team")
		_, err := ann.Send(Draft{To: "*", Text: "anyone?"})
		st.refused(err, "24 hours")

		st.join("bob", "Team")
		st.join("cy")
		_, err = st.Register(Project{}, Request{Name: "dee"})
		st.ok(err)
		st.say(st.guest(Human), "ann", "from the person")
		for address, want := range map[string][]string{
			"*": {"bob", "cy", "dee"}, "@Everyone": {"bob", "cy", "dee"}, "Group: TEAM": {"bob"},
			"Cy, group:team,, @cy,human,": {"cy", "bob", "human"}, "ann": {"ann"}, "old": {"old"},
		} {
			st.same(st.send(ann, Draft{To: address, Text: "hello"}).Stored(), want...)
		}
		for address, mention := range map[string]string{
			"cy,bbo": `did you mean "bob"`, "humn": `"human"`, "User": `"human"`, "bob cy": `"bob,cy"`, "cy,a/b": "not a valid name", "group:none": `"none"`,
			" , ": "no recipient", "changes": "ping", strings.Repeat("cy,", 2000): "limit",
		} {
			_, err := ann.Send(Draft{To: address, Text: "never stored"})
			st.refused(err, mention)
		}
		st.same(st.history(view.Query{Search: "never"}))
		if st.profiles.IsUsed("bbo") {
			st.Error("a refused name is on the roster")
		}
		st.status(ann, Draft{To: "bbo", Text: "I mean it", Create: true}, NeverJoined)
	})
}

func TestOneFailedCopyDoesNotFailTheOthers(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		ann, cy := st.join("ann"), st.join("cy")
		st.ok(os.Mkdir(st.LogPath("broken"), 0o700))
		receipt := st.send(ann, Draft{To: "broken,cy", Text: "hello"})
		if failed := receipt.Recipients[0]; failed.Status != Failed || failed.Error == "" {
			st.Errorf("got %+v", failed)
		}
		st.same(st.read(cy), "hello")
		st.same(st.history(view.Query{}), "hello")
		if _, err := ann.Send(Draft{To: "broken", Text: "hello"}); err == nil || errors.Is(err, ErrRefused) {
			st.Errorf("a send that stored nothing returned %v", err)
		}
	})
}

func TestANewerFormatIsRefused(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		ann, cy := st.join("ann"), st.join("cy")
		st.edit("future", func(string) string { return `{"v":2,"kind":"log"}` + "\n" })
		_, sendErr := ann.Send(Draft{To: "cy,future", Text: "hello"})
		_, fetchErr := st.guest("future").Fetch(st.Context(), Want{})
		for _, err := range []error{sendErr, fetchErr} {
			if err == nil || !strings.Contains(err.Error(), "upgrade earshot") {
				st.Errorf("got %v", err)
			}
		}
		st.same(st.read(cy))
	})
}

func TestAckRepliesAndThreads(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		ann, bob := st.join("ann"), st.join("bob")
		ids := st.say(ann, "bob", "one", "two", "three", "four")
		st.refused(errorOf(bob.Ack([]string{ids[0], "01ARZ3NDEKTSV4RRFFQ69G5FAV"})), "never received")
		st.refused(errorOf(ann.Ack(ids[:1])), "never received")
		for range 2 {
			st.ok(errorOf(bob.Ack([]string{" " + strings.ToLower(ids[2])})))
		}
		answer := st.send(bob, Draft{To: "ann", Text: "re two", ReplyTo: ids[1]})
		st.send(ann, Draft{To: "cy", Text: "re re two", ReplyTo: answer.ID})
		_, err := bob.Send(Draft{To: "ann", Text: "re what", ReplyTo: "01ARZ3NDEKTSV4RRFFQ69G5FAV"})
		st.refused(err, "no message")

		st.same(st.history(view.Query{Thread: answer.ID}), "re re two", "re two", "two")
		bob.Close()
		again := st.restarted()
		st.same(again.read(again.join("bob")), "one", "four")
		st.same(st.read(ann))
	})
}

func TestMailIsReadOnlyOnceHandedOver(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		ann, bob := st.join("ann"), st.join("bob")
		st.say(ann, "bob,cy", "one", "two")
		st.same(batchTexts(st.fetch(bob, Want{Peek: true})), "one", "two")
		lost, err := bob.Fetch(st.Context(), Want{Limit: 1})
		st.ok(err)
		st.same(st.read(bob), "two")
		st.ok(lost.Done(false))

		page, err := st.View().History(view.Query{Agent: "cy"})
		st.ok(err)
		st.same(page.Entries[0].UnreadBy, "cy")
		st.same(page.Entries[1].UnreadBy, "bob", "cy")
		st.same(st.read(bob), "one")
		st.same(st.View().UnreadBy(page.Entries[1]), "cy")
	})
}

func TestAQueueLongerThanTheIndex(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		const total = 2*MaxCount + 500
		ids := st.backlog(total)
		bob := st.guest("bob")
		st.ok(errorOf(bob.Ack([]string{ids[total-2], ids[3]})))
		ids = slices.Delete(slices.Delete(ids, total-2, total-1), 3, 4)

		for len(ids) > 0 {
			again := st.restarted()
			batch := again.fetch(again.guest("bob"), Want{Limit: 700})
			for i, message := range batch.Messages {
				if message.ID != ids[i] {
					st.Fatalf("got %q out of turn", message.Text)
				}
			}
			ids = ids[len(batch.Messages):]
			if batch.Remaining != min(len(ids), MaxCount) || len(batch.Messages) == 0 {
				st.Fatalf("%d fetched and %d remaining, of %d", len(batch.Messages), batch.Remaining, len(ids))
			}
		}
		st.same(st.read(bob))
	})
}

func TestWaitingForMail(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		ann := st.join("ann")
		for _, bob := range []*Session{st.guest("bob"), st.join("cy")} {
			time.AfterFunc(time.Minute+time.Millisecond, func() { st.status(ann, Draft{To: bob.Name(), Text: "at last"}, WillWake) })
			st.same(batchTexts(st.fetch(bob, Want{Wait: time.Hour})), "at last")
			if began := time.Now(); !st.fetch(bob, Want{Wait: time.Minute}).TimedOut || time.Since(began) != time.Minute {
				st.Errorf("an empty wait ended after %v", time.Since(began))
			}
		}
		st.status(ann, Draft{To: "bob", Text: "late"}, Offline)
		st.status(ann, Draft{To: "cy", Text: "late"}, NextCall)
	})
}

func TestWaitingForAnswers(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		ann, bob, cy, dee := st.join("ann"), st.join("bob"), st.join("cy"), st.join("dee")
		ask := func(to string, script ...func(question string)) (*Batch, time.Duration) {
			receipt, began := st.send(ann, Draft{To: to, Text: "well?"}), time.Now()
			for i, step := range script {
				time.AfterFunc(time.Duration(i+1)*time.Minute-time.Millisecond, func() { step(receipt.ID) })
			}
			defer synctest.Wait()
			return st.fetch(ann, Want{Wait: time.Hour, AnswersTo: &receipt}), time.Since(began).Round(time.Minute)
		}
		var answers []string
		batch, took := ask("bob,cy",
			func(id string) { answers = append(answers, st.send(cy, Draft{To: "ann", Text: "yes", ReplyTo: id}).ID) },
			func(string) { st.status(dee, Draft{To: "ann", Text: "fyi", Quiet: true}, NextCall) },
			func(string) { answers = append(answers, st.say(bob, "ann", "no")...) },
		)
		st.same(batchTexts(batch), "yes", "fyi", "no")
		st.same(batch.Replies, answers...)
		if took != 3*time.Minute || batch.TimedOut {
			st.Errorf("it took %v", took)
		}

		batch, _ = ask("bob", func(string) { st.send(bob, Draft{To: "ann", Text: "about that other thing", ReplyTo: answers[0]}) })
		st.same(batchTexts(batch), "about that other thing")
		st.same(batch.Replies)

		_, took = ask("absent")
		if took != 0 {
			st.Errorf("it waited %v for an agent that never joined", took)
		}
		batch, took = ask(Human)
		if took != time.Hour || !batch.TimedOut {
			st.Errorf("it waited %v for the person", took)
		}
	})
}

func TestOneSessionOwnsAName(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		ann, old := st.join("ann"), st.join("bob")
		usurper := st.NewSession(Identity{})
		defer usurper.Close()
		st.refused(usurper.Join(Request{Name: "Bob"}), `join as "bob-2"`)
		_, err := st.guest("bob").Fetch(st.Context(), Want{})
		st.refused(err, "only peek")
		_, err = st.Forget("bob", false)
		st.refused(err, "running")

		var ended error
		go func() { _, ended = old.Fetch(st.Context(), Want{Wait: time.Hour}) }()
		synctest.Wait()
		st.ok(usurper.Join(Request{Name: "bob", Force: true}))
		st.status(ann, Draft{To: "bob", Text: "for the new one"}, NextCall)
		time.Sleep(time.Second)
		synctest.Wait()
		st.refused(ended, "no longer")
		st.same(st.read(usurper), "for the new one")

		st.ok(usurper.Join(Request{Name: "rob"}))
		st.refused(old.Check(), "no longer")
		st.ok(old.Check())
		st.ok(old.Join(Request{Name: "bob"}))
	})
}

func TestPresence(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		ann := st.join("ann", "team")
		contained := logs.Process{PID: 1, Scope: "a container"}
		for name, process := range map[string]logs.Process{"boxed": contained, "suspended": logs.Self()} {
			st.ok(st.profiles.Update(name, func(p *presence.Profile) error {
				*p = presence.Profile{Seen: st.now(), Joined: true, Owner: &presence.Owner{Token: "t", Process: process}}
				return nil
			}))
		}
		time.Sleep(presence.OfflineAfter - time.Second)
		st.same(st.View().Online(), "ann", "boxed", "suspended")
		newcomer := st.NewSession(Identity{})
		defer newcomer.Close()
		st.refused(newcomer.Join(Request{Name: "boxed"}), "held")

		time.Sleep(2 * time.Second)
		st.same(st.View().Online(), "ann")
		st.refused(newcomer.Join(Request{Name: "suspended"}), "held")
		st.ok(newcomer.Join(Request{Name: "boxed"}))

		st.ok(os.RemoveAll(filepath.Join(st.dir, "agents")))
		time.Sleep(presence.Heartbeat + time.Second)
		st.same(st.send(newcomer, Draft{To: "group:team", Text: "still there"}).Stored(), "ann")
		ann.Close()
		st.same(st.View().Online(), "boxed")
	})
}

func TestAResumedSessionGetsItsNameBack(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		first, resumed, other := st.NewSession(Identity{Resume: "s1"}), st.NewSession(Identity{Resume: "s1"}), st.NewSession(Identity{Resume: "s2"})
		defer resumed.Close()
		st.ok(first.Join(Request{Name: "abandoned"}))
		st.ok(first.Join(Request{Name: "painter", About: "draws"}))
		if resumed.Rejoin() {
			st.Fatalf("it took %q from a live session", resumed.Name())
		}
		first.Close()
		if other.Rejoin() || !resumed.Rejoin() || resumed.Name() != "painter" {
			st.Errorf("the other is %q, the resumed %q", other.Name(), resumed.Name())
		}
		if agent, _ := st.View().Agent("painter"); agent.About != "draws" {
			st.Errorf("got %+v", agent)
		}
	})
}

func TestSearchIgnoresCaseAndEscapes(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		texts := []string{`Say "Hi" in C:\Temp`, "ПРИВЕТ мир", "日本語のテスト", "two\nLines"}
		st.say(st.join("ann"), "bob", texts...)
		st.edit("bob", func(log string) string {
			return log + `{"kind": "received", "id": "by-hand", "from": "Py", "to": "bob", "text": "\u4e2d\u6587"}` + "\n"
		})
		for search, want := range map[string]string{`"hi" IN c:\t`: texts[0], "привет": texts[1], "本語": texts[2], "o\nl": texts[3], "中文": "中文"} {
			st.same(st.history(view.Query{Search: search}), want)
		}
		st.same(st.history(view.Query{Search: "received"}))
	})
}

func TestAFeedMissesAndRepeatsNothing(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		ann := st.join("ann")
		st.say(ann, "bob", "before")
		feed := st.feed("")
		next := func() (seen []string) {
			events, err := feed.Next()
			st.ok(err)
			for _, event := range events {
				switch {
				case event.Entry != nil:
					seen = append(seen, event.Entry.Text)
				case event.Ping != nil:
					seen = append(seen, event.Ping.Summary)
				default:
					seen = append(seen, event.ReadBy+" read")
				}
			}
			return seen
		}
		st.say(ann, "zed,bob,ann", "to three")
		_, err := st.Ping("ann", Project{}, "", "a ping")
		st.ok(err)
		st.same(next(), "to three", "a ping")
		st.read(ann)
		feed = st.restarted().feed(feed.Cursor())
		st.same(next(), "ann read")
		st.same(next())
	})
}

func TestAFeedWaitsToLearnAllRecipients(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		feed := st.feed("")
		feed.pause = 100 * time.Millisecond
		recipients := func() (names []string) {
			events, err := feed.Next()
			st.ok(err)
			for _, event := range events {
				names = append(names, event.Entry.Recipients...)
			}
			return names
		}
		halfSend := func() Message {
			message := Message{From: "ann", To: "bob,cy", Text: "hi"}
			message.ID, message.Time = st.stamp()
			st.ok(st.mail.AppendLines("bob", logs.Encode(mailbox.Record{Kind: mailbox.KindReceived, Message: message})))
			st.same(recipients())
			return message
		}
		st.ok(st.mail.AppendLines("ann", logs.Encode(mailbox.Record{Kind: mailbox.KindSent, Message: halfSend(), Recipients: []string{"bob", "cy"}})))
		st.same(recipients(), "bob", "cy")
		halfSend()
		time.Sleep(time.Second)
		st.same(recipients(), "bob")
	})
}

func TestPingsKeepToTheirProject(t *testing.T) {
	onStage(t, Options{}, func(st stage) {

		emit := func(from string, project Project, summary string) Ping {
			ping, err := st.Ping(from, project, "", summary)
			st.ok(err)
			return ping
		}
		summaries := func(query view.PingQuery) (all []string) {
			pings, err := st.View().Pings(query)
			st.ok(err)
			for _, ping := range pings {
				all = append(all, ping.Tag+":"+ping.Summary)
			}
			return all
		}
		stale := emit("bob", shop, "long ago")
		time.Sleep(presence.Recently + time.Minute)
		ann := st.NewSession(Identity{Project: shop})
		defer ann.Close()
		st.ok(ann.Join(Request{Name: "ann"}))
		emit("bob", shop, " [api updated] orders page")
		emit("bob", blog, "elsewhere")
		emit("bob", Project{}, "for all")
		emit("ann", shop, "her own")

		st.same(summaries(view.PingQuery{Project: shop, Since: stale.ID}), ":her own", ":for all", "API_UPDATED:orders page")
		st.same(summaries(view.PingQuery{Limit: 3}), ":her own", ":for all", ":elsewhere")
		before := ann.NewPings()
		ann.SawPings()
		emit("bob", shop, "one more")
		if after := ann.NewPings(); before != 2 || after != 1 {
			st.Errorf("new pings: %d, then %d", before, after)
		}
		_, err := st.Ping("bob", shop, "", strings.Repeat("é", 501))
		st.refused(err, "500")
	})
}

func TestMailLeftUnreadDoesNotLengthenLaterMarks(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		ann, bob := st.join("ann"), st.guest("bob")
		var last string
		for i := range 200 {
			last = st.say(ann, "bob", fmt.Sprint(i))[0]
			if i != 0 && i != 90 {
				st.ok(errorOf(bob.Ack([]string{last})))
			}
		}
		st.say(ann, "bob", "new")
		unread := func(want ...string) {
			st.Helper()
			for _, st := range []stage{st, st.restarted()} {
				st.same(batchTexts(st.fetch(st.guest("bob"), Want{Peek: true})), want...)
			}
		}
		unread("0", "90", "new")
		st.edit("bob", func(log string) string {
			lines := slices.Collect(strings.Lines(log))
			if longest := slices.MaxFunc(lines, func(a, b string) int { return len(a) - len(b) }); len(longest) > 700 {
				st.Errorf("a mark grew to %s", longest)
			}
			return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return strings.Contains(line, `"id":"`+last) }), "")
		})
		unread("0", "90", "new")
		st.same(batchTexts(st.fetch(bob, Want{Limit: 1})), "0")
		unread("90", "new")
	})
}

func TestASuspendedHeartbeatDoesNotTakeANameBack(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		old, usurper := st.join("bob"), st.restarted().NewSession(Identity{})
		defer usurper.Close()
		old.mu.Lock()
		err := old.owner().update(func(*presence.Profile) {
			if usurper.Name() == "" { // meanwhile, in another process
				st.ok(os.Remove(filepath.Join(st.dir, "logs", "bob.lock.agent")))
				st.ok(usurper.Join(Request{Name: "bob", Force: true}))
			}
		})
		old.mu.Unlock()
		st.refused(err, "no longer")
		st.ok(usurper.Check())
	})
}
