package mesh

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"earshot/logs"
	"earshot/mesh/internal/mailbox"
	"earshot/mesh/internal/presence"
)

// A worker is an agent whose CLI has a bell and hooks.
type worker struct {
	*Session
	bell *doorbell
}

func (st stage) worker(name string) worker {
	s, bell := st.withBell(name, false)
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
			st.ok(asker.Ack([]string{message.ID}))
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
		text := st.noticesAfter(2*time.Second, lead, NoticeIdle)
		st.mentions(text, "[earshot] bob was reminded", "é The tests pass.")
		if len(text) > 2400 || strings.Contains(text, "already said") {
			st.Errorf("the notice is %q", text)
		}

		bob.bell.after(3*time.Minute, 0)
		st.noticesAfter(0, lead)
		st.stands(job, RequestOpen, "bob")
	})
}

func TestAWorkerThatAnswersInTimeIsLeftAlone(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		lead, bob := st.join("lead"), st.worker("bob")
		st.request(lead, "bob")
		bob.takeJob()
		st.send(bob.Session, Draft{To: "lead", Text: "on it", Quiet: true})
		st.noticesAfter(5*time.Minute, lead)
		bob.Observe(Sign{Kind: BackgroundBegan, Task: "tests"})
		bob.endTurn("The tests are running.")
		st.noticesAfter(5*time.Minute, lead)
		bob.Observe(Sign{Kind: BackgroundEnded, Task: "tests"})
		observe(bob.Session, OtherwisePrompted)
		st.say(bob.Session, "lead", "done")
		bob.endTurn("Sent.")
		bob.Close()
		bob.bell.after(2*time.Minute, 0)
		st.noticesAfter(0, lead)
	})
}

func TestThePersonAtATerminalDelaysAReminderAndKeepsTheLastWords(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		lead, bob := st.join("lead"), st.worker("bob")
		st.request(lead, "bob")
		bob.takeJob()
		observe(bob.Session, PersonPrompted)
		bob.endTurn("for the person's eyes")
		bob.bell.after(remindPersonAfter-2*time.Second, 0)
		bob.bell.after(4*time.Second, 1)
		observe(bob.Session, OtherwisePrompted, TurnEnded)
		if text := st.noticesAfter(2*time.Second, lead, NoticeIdle); strings.Contains(text, "eyes") {
			st.Errorf("the notice is %q", text)
		}
	})
}

func TestATurnThatGoesWrongIsReportedAtOnce(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		lead, failing, deaf, dropping := st.join("lead"), st.worker("failing"), st.worker("deaf"), st.worker("dropping")
		st.request(lead, "failing")
		failing.takeJob()
		observe(failing.Session, TurnFailed)
		st.mentions(st.noticesAfter(2*time.Second, lead, NoticeIdle), "error")

		st.request(lead, "deaf")
		deaf.bell.after(time.Second, 1)
		observe(deaf.Session, OtherwisePrompted, TurnEnded)
		st.mentions(st.noticesAfter(2*time.Second, lead, NoticeIdle), "without fetching")

		st.request(lead, "dropping")
		dropping.takeJob()
		dropping.endTurn("")
		st.mentions(st.noticesAfter(remindAfter+bellLostAfter+3*time.Second, lead, NoticeIdle), "started no turn")
	})
}

func TestADialogIsReportedAfterHalfAMinute(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		lead, bob := st.join("lead"), st.worker("bob")
		st.request(lead, "bob")
		bob.takeJob()
		observe(bob.Session, DialogOpened)
		st.noticesAfter(29*time.Second, lead)
		st.mentions(st.noticesAfter(3*time.Second, lead, NoticeBlocked), "may be blocked")
		observe(bob.Session, Progressed, DialogOpened)
		st.noticesAfter(time.Minute, lead)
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
		st.noticesAfter(3*time.Second, lead, NoticeLeft)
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

func TestAnAskerThatWasAwayGetsItsNoticesWithItsNextFetch(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		dead := logs.Self()
		dead.Started = "another process with that pid"
		st.ok(st.profiles.Update("killed", func(p *presence.Profile) error {
			*p = presence.Profile{Seen: st.now(), Joined: true, Owner: &presence.Owner{Token: "t", Process: dead}}
			return nil
		}))
		time.Sleep(2 * time.Second)
		job := st.request(st.guest("lead"), "killed, never, human")
		time.Sleep(2 * time.Minute)
		var got []string
		for range 2 {
			for _, notice := range st.fetch(st.restarted().guest("lead"), Want{}).Messages {
				got = append(got, notice.From, notice.Notice, notice.ReplyTo)
			}
		}
		st.same(got, "killed", NoticeLeft, job, "never", NoticeUnreached, job)
	})
}

func TestARecipientOutOfReachIsReportedAfterAMinute(t *testing.T) {
	for reason, arrange := range map[string]func(stage){
		"offline":      func(st stage) { st.join("bob").Close() },
		"no bell":      func(st stage) { st.join("bob") },
		"paused":       func(st stage) { st.worker("bob"); st.ok(st.Pause("bob")) },
		"cannot ring":  func(st stage) { st.worker("bob").bell.setGuard(ErrNeedsPerson) },
		"not fetched":  func(st stage) { st.worker("bob") },
		"nobody has j": func(stage) {},
	} {
		t.Run(reason, func(t *testing.T) {
			onStage(t, Options{}, func(st stage) {
				lead := st.join("lead")
				arrange(st)
				time.Sleep(time.Second)
				st.request(lead, "bob")
				st.noticesAfter(59*time.Second, lead)
				st.mentions(st.noticesAfter(5*time.Second, lead, NoticeUnreached), reason)
				st.noticesAfter(2*time.Minute, lead)
			})
		})
	}
}

func TestTheLeadHearsInTheEndIfADelegateDies(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		lead, bob, cy := st.join("lead"), st.worker("bob"), st.worker("cy")
		st.request(lead, "bob")
		bob.takeJob()
		st.request(bob.Session, "cy")
		bob.endTurn("I have asked cy.")
		cy.takeJob()
		bob.bell.after(3*time.Minute, 0)
		st.noticesAfter(0, lead)

		cy.Close()
		st.mentions(bob.bell.after(17*time.Second, 1), "1 unread message from cy")
		observe(bob.Session, OtherwisePrompted)
		st.read(bob.Session)
		bob.endTurn("cy is gone.")
		st.mentions(bob.bell.after(12*time.Second, 1), "not answered")
		observe(bob.Session, OtherwisePrompted, TurnEnded)
		st.noticesAfter(2*time.Second, lead, NoticeIdle)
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
		notices := st.history(Query{Search: "was reminded"})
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
		st.same([]string{batch.Messages[0].Notice, took.Truncate(5 * time.Second).String()}, NoticeUnreached, "1m0s")
		st.same(append(batch.Replies, batch.Unanswered...), "bob")

		batch, took = await(Draft{To: "bob"}, 5*time.Second, bob.Close)
		st.same(append(batch.Unanswered, took.String()), "bob", "5s")
	})
}

func TestRequestsAndNoticesCrossTheLink(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		c, lead := cross(st), st.join("lead")
		back := c.to.Outbox(Lane{Machine: "near", Name: "lead"})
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
			var sent []Presence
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
		st.noticesAfter(0, lead, NoticeBlocked)

		bob.Close()
		carry()
		st.noticesAfter(17*time.Second, lead, NoticeLeft)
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
