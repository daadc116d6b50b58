package mesh

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"earshot/logs"
	"earshot/mesh/internal/mailbox"
	"earshot/mesh/mail"
	"earshot/mesh/replica"
	"earshot/mesh/view"
)

func observe(s *Session, kinds ...SignKind) {
	for _, kind := range kinds {
		s.Observe(Sign{Kind: kind})
	}
}

// doing checks a name's activity as another process sees it.
func (st stage) doing(name string, want Activity) {
	st.Helper()
	agent, err := st.restarted().View().Agent(name)
	st.ok(err)
	if agent.Activity != want {
		st.Fatalf("%s is %q, want %q", name, agent.Activity, want)
	}
}

// A worker is an agent whose CLI has a bell and hooks.
type worker struct {
	*Session
	bell *doorbell
}

func (st stage) worker(name string) worker {
	s, bell := st.withBell(name)
	observe(s, SessionStarted)
	return worker{Session: s, bell: bell}
}

// takeJob has the worker rung, begin a turn and fetch.
func (w worker) takeJob() {
	w.bell.st.Helper()
	w.bell.after(time.Second, 1)
	observe(w.Session, OtherwisePrompted)
	w.bell.st.read(w.Session)
}

func (w worker) endTurn(lastWords string) { w.Observe(Sign{Kind: TurnEnded, LastWords: lastWords}) }

// noticesAfter lets time pass, checks the kinds of the notices that an asker then finds in its log, and returns their texts.
func (st stage) noticesAfter(span time.Duration, asker *Session, kinds ...string) (texts string) {
	st.Helper()
	time.Sleep(span)
	selection, err := st.mail.Select(asker.Name(), mailbox.Choice{}) // a fetch would write notices itself
	st.ok(err)
	var got []string
	for _, message := range selection.Messages {
		if message.Notice != "" {
			got = append(got, message.Notice)
			texts += message.Text
			st.ok(errorOf(asker.Ack([]string{message.ID})))
		}
	}
	st.same(got, kinds...)
	return texts
}

func (st stage) mentions(text string, wanted ...string) {
	st.Helper()
	for _, part := range wanted {
		if !strings.Contains(text, part) {
			st.Fatalf("%q is missing from %q", part, text)
		}
	}
}

func TestASilentWorkerIsRemindedOnceAndThenReported(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		lead, bob := st.join("lead"), st.worker("bob")
		job := st.request(lead, "bob")
		bob.takeJob()
		bob.endTurn(strings.Repeat("é", 2000) + " The tests pass.")
		bob.bell.after(9*time.Second, 0)
		st.mentions(bob.bell.after(2*time.Second, 1), "not answered 1 open request from lead", job)
		if bob.BellIsStale() {
			st.Error("the reminder counts as stale")
		}
		observe(bob.Session, OtherwisePrompted)
		st.noticesAfter(5*time.Second, lead)
		bob.endTurn("I have already said so.")
		text := st.noticesAfter(2*time.Second, lead, mail.NoticeIdle)
		st.mentions(text, "[earshot] bob was reminded", "é The tests pass.")
		if len(text) > 2400 || strings.Contains(text, "already said") {
			st.Errorf("the notice is %q", text)
		}

		bob.bell.after(3*time.Minute, 0)
		st.noticesAfter(0, lead)
		st.stands(job, view.RequestOpen, "bob")
	})
}

func TestAWorkerThatLeavesIsReportedAndItsSuccessorIsTold(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		lead, bob := st.join("lead"), st.worker("bob")
		job := st.request(lead, "bob")
		bob.takeJob()
		bob.Close()
		time.Sleep(10 * time.Second)
		st.join("bob").Close() // somebody was back in time
		st.noticesAfter(14*time.Second, lead)
		st.noticesAfter(3*time.Second, lead, mail.NoticeLeft)
		st.noticesAfter(2*time.Minute, lead)

		next := st.worker("bob")
		st.mentions(next.bell.after(time.Second, 1), "an earlier session", job)
		observe(next.Session, OtherwisePrompted)
		st.same(st.read(next.Session))
		if owed := next.Inherited(); len(owed) != 1 || owed[0].ID != job || owed[0].Text != "a job for bob" {
			st.Fatalf("it owes %+v", owed)
		}
		next.SawInherited()
		if owed := next.Inherited(); owed != nil {
			st.Errorf("it is told again of %+v", owed)
		}
		st.same(st.send(next.Session, Draft{To: "lead", Text: "done"}).Closed, job)
	})
}

func TestTwoAgentsThatWaitOnEachOtherGetAReminderAndANotice(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		ann, bob := st.worker("ann"), st.worker("bob")
		st.request(ann.Session, "bob")
		bob.takeJob()
		st.request(bob.Session, "ann")
		bob.endTurn("")
		ann.takeJob()
		ann.endTurn("")

		// Each takes every bell as a turn in which it fetches and says nothing.
		bells := 0
		for range 300 {
			time.Sleep(time.Second)
			for _, w := range []worker{ann, bob} {
				if len(w.bell.take()) > 0 {
					bells++
					observe(w.Session, OtherwisePrompted)
					st.read(w.Session)
					w.endTurn("")
				}
			}
		}
		notices := st.history(view.Query{Search: "was reminded"})
		if bells != 4 || len(notices) != 2 {
			st.Errorf("%d bells rang, and the notices are %q", bells, notices)
		}
	})
}

func TestAWaitOnARequestEndsWithItsAnswerOrANotice(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		lead, bob := st.guest("lead"), st.join("bob")
		await := func(draft Draft, after time.Duration, step func()) (*Batch, time.Duration) {
			draft.Text = "well?"
			receipt, began := st.send(lead, draft), time.Now()
			time.AfterFunc(after, step)
			return st.fetch(lead, Want{Wait: time.Hour, AnswersTo: &receipt, OnlyAnswers: true}), time.Since(began).Round(time.Second)
		}
		batch, took := await(Draft{To: "bob", ExpectReply: true}, time.Second, func() {
			st.read(bob)
			st.send(bob, Draft{To: "lead", Text: "on it", Quiet: true})
			time.Sleep(9 * time.Second)
			st.say(bob, "lead", "done")
		})
		st.same(batchTexts(batch), "done")
		st.same(append(batch.Unanswered, took.String()), "10s")

		batch, took = await(Draft{To: "bob", ExpectReply: true}, 0, func() {})
		st.same([]string{batch.Messages[0].Notice, took.Truncate(5 * time.Second).String()}, mail.NoticeUnreached, "1m0s")
		st.same(append(batch.Replies, batch.Unanswered...), "bob")

		batch, took = await(Draft{To: "bob"}, 5*time.Second, bob.Close)
		st.same(append(batch.Unanswered, took.String()), "bob", "5s")
	})
}

func TestRequestsAndNoticesCrossTheLink(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		c, lead := cross(st), st.join("lead")
		back := c.to.Outbox(replica.Lane{Machine: "near", Name: "lead"})
		defer back.Close()
		carry := func() {
			c.flush()
			parcel, err := back.Next()
			st.ok(err)
			if len(parcel.Lines) > 0 {
				note, _, err := c.from.Accept("far", parcel, func(_ []byte, reason error) { st.Error(reason) })
				st.ok(err)
				if note.Gap {
					st.Fatal("the parcel was turned away")
				}
				st.ok(c.to.Heed("near", note))
			}
			roster, err := c.to.Roster()
			st.ok(err)
			var sent []replica.Presence
			st.ok(json.Unmarshal(logs.Encode(roster), &sent))
			st.mirror(c.from, "far", sent)
		}
		bob := c.far.worker("bob")
		carry()
		job := st.request(lead, "bob")
		carry()
		bob.takeJob()
		observe(bob.Session, DialogOpened)
		for range 7 {
			time.Sleep(5 * time.Second)
			carry()
		}
		st.doing("bob@far", Blocked)
		st.noticesAfter(0, lead, mail.NoticeBlocked)

		bob.Close()
		carry()
		st.noticesAfter(17*time.Second, lead, mail.NoticeLeft)
		st.same(st.openRequests("lead"), job+" lead>bob@far")
		st.same(c.far.send(c.far.guest("bob"), Draft{To: "lead@near", Text: "done"}).Closed, job)
		carry()
		st.same(st.openRequests(""))
		st.same(c.far.openRequests(""))
	})
}

func TestAnAnswerClosesNoOtherJobThatWasSentInReturn(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		lead := st.join("lead")
		bob := st.join("bob")
		st.request(bob, "lead")
		st.read(lead)
		st.send(lead, Draft{To: "bob", Text: "first", ExpectReply: true})
		second := st.send(lead, Draft{To: "bob", Text: "second", ExpectReply: true})
		st.read(bob)
		st.same(st.send(bob, Draft{To: "lead", Text: "done", ReplyTo: second.ID}).Closed, second.ID)
	})
}
