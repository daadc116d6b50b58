package mesh

import (
	"errors"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"earshot/logs"
	"earshot/mesh/mail"
	"earshot/mesh/view"
)

// These tests are about the copies that lie elsewhere than under the message's id, or are made after its redaction.

// neglect has a worker ignore its reminder, which earns an idle notice.
func (w worker) neglect() {
	w.bell.after(10*time.Second+time.Second, 1)
	observe(w.Session, OtherwisePrompted, TurnEnded)
}

func TestLastWordsAreLeftOutAfterARedaction(t *testing.T) {
	for _, holder := range []string{"the request", "other mail"} {
		t.Run(holder, func(t *testing.T) {
			onStage(t, Options{}, func(st stage) {
				lead, bob := st.join("lead"), st.worker("bob")
				var id string
				if holder == "the request" {
					id = st.send(lead, Draft{To: "bob", Text: secret, ExpectReply: true}).ID
				} else {
					id = st.say(st.guest("cy"), "bob", secret)[0]
					st.request(lead, "bob")
				}
				bob.takeJob()
				bob.endTurn("I used hunter2.")
				st.redact(id)
				bob.neglect()
				st.same([]string{st.noticesAfter(2*time.Second, lead, mail.NoticeIdle)}, "[earshot] bob was reminded, and ended its turn without answering."+stillOpen)
				st.holdsNoSecret()
			})
		})
	}
}

func TestLastWordsGoWithTheirRequest(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		lead, bob := st.join("lead"), st.worker("bob")
		st.redact(st.say(lead, "cy", "an earlier redaction")...)
		time.Sleep(time.Second)
		job := st.send(lead, Draft{To: "bob", Text: secret, ExpectReply: true}).ID
		bob.takeJob()
		bob.endTurn("I used hunter2.")
		bob.neglect()
		st.mentions(st.noticesAfter(2*time.Second, lead, mail.NoticeIdle), "I used hunter2.")

		st.redact(job)
		st.same(st.history(view.Query{Thread: job}), "[earshot] "+RedactedText, RedactedText)
		st.stands(job, view.RequestOpen, "bob")
		st.noticesAfter(time.Minute, lead)
	})
}

func TestLastWordsGoFromTheNoticeOfAnotherRequestToo(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		lead, cy, bob := st.join("lead"), st.join("cy"), st.worker("bob")
		job := st.send(lead, Draft{To: "bob", Text: secret, ExpectReply: true}).ID
		st.request(cy, "bob")
		bob.takeJob()
		bob.endTurn("I used hunter2.")
		bob.neglect()
		st.mentions(st.noticesAfter(2*time.Second, cy, mail.NoticeIdle), "I used hunter2.")
		st.redact(job)
		st.holdsNoSecret()
	})
}

func TestARunsFailureGoesWithItsPrompt(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		ask, err := st.NewAsk("ann", Project{}, Conversation{CLI: "codex"}, secret)
		st.ok(err)
		st.ok(ask.Begin())
		st.ok(ask.Fail(errors.New("cannot parse hunter2")))
		st.redact(ask.prompt.ID)
		st.holdsNoSecret()
	})
}

func TestRedactReachesWhatAFailedSendLeft(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		ann := st.guest("ann")
		tear := func(name, text, before string) {
			st.say(st.guest("dora"), name, text)
			st.edit(name, func(log string) string { return log[:strings.LastIndex(log, before)] })
			st.ok(os.Remove(st.LogPath("dora")))
		}
		tear("bob", secret, "keep it")
		tear("cy", secret, "}")
		tear("eve", "the key is lost", "}")
		st.redact(st.say(ann, "bob", secret)...)
		st.mentions(st.files()[st.LogPath("eve")], "the key is lost")
	})
}

func TestASearchNamesWhatHistoryDoesNotList(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		ann := st.guest("ann")
		torn := st.say(ann, "bob", "a HUNTER2 that was never sent again")[0]
		rotated := st.say(ann, "cy", "old hunter2")[0]
		st.edit("bob", func(log string) string { return log[:len(log)-10] })
		st.ok(os.Rename(st.LogPath("cy"), st.LogPath("cy")+".1"))
		st.ok(os.Remove(st.LogPath("ann")))
		listed := st.say(ann, "hunter2", "no key here", secret)[1]
		ping, err := st.Ping("ann", Project{}, "", secret)
		st.ok(err)
		ask, err := st.NewAsk("ann", Project{}, Conversation{CLI: "codex"}, secret)
		st.ok(err)
		st.ok(ask.Begin())

		ids, err := st.Unlisted("Hunter2", true)
		st.ok(err)
		st.same(ids, torn, rotated, ping.ID)
		ids, err = st.Unlisted("Hunter2", false)
		st.ok(err)
		st.same(ids, torn, rotated, ping.ID, ask.prompt.ID)
		_, err = st.Redact(append(ids, listed))
		st.ok(err)
		ids, err = st.Unlisted("hunter2", false)
		st.ok(err)
		st.same(append(ids, st.history(view.Query{Search: "hunter2"})...))
	})
}

func TestNoCopyLandsAfterARedaction(t *testing.T) {
	// The send waits for the lock of its second recipient, or of its own log.
	for _, locked := range []string{"cy", "ann"} {
		t.Run(locked, func(t *testing.T) {
			st := openStage(t, t.TempDir(), Options{})
			until := func(done func() bool) {
				for !done() {
					time.Sleep(time.Millisecond)
				}
			}
			var running sync.WaitGroup
			st.ok(st.restarted().logs.Append(locked, func(*logs.Reader) ([]byte, error) {
				running.Go(func() { st.say(st.guest("ann"), "bob, cy", secret) })
				until(func() bool { return len(st.history(view.Query{})) > 0 })
				page, err := st.View().History(view.Query{})
				running.Go(func() {
					if _, err := st.restarted().Redact([]string{page.Entries[0].ID}); err != nil {
						t.Error(err)
					}
				})
				until(func() bool {
					return strings.Contains(st.files()[st.LogPath("_redactions")]+st.files()[st.LogPath("bob")], `"redact`)
				})
				return nil, err
			}))
			running.Wait()
			st.holdsNoSecret()
			st.same(st.read(st.guest("cy")), RedactedText)
		})
	}
}

func TestALinkLetsInNoFurtherCopyOfWhatWasRedacted(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		c := cross(st)
		id := st.say(st.guest("ann"), "bob@far, cy@far", secret)[0]
		c.accept(c.pack())
		c.far.redact(id)
		c.lane.Name = "cy"
		c.restartNear()
		c.accept(c.pack())
		c.far.holdsNoSecret()
		st.same(c.far.read(c.far.guest("cy")), RedactedText)
	})
}

func TestARunsAnswerIsNotKeptOnceItsPromptIsRedacted(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		ann := st.guest("ann")
		id := st.say(ann, "bob", secret)[0]
		ask, err := st.NewAsk("ann", Project{}, Conversation{CLI: "codex"}, secret)
		st.ok(err)
		st.ok(ask.Begin())
		st.redact(id, ask.prompt.ID)

		st.send(st.guest("bob"), Draft{To: "ann", Text: "hunter2 is weak", ReplyTo: id, OneShot: true})
		_, err = ask.End("hunter2 is weak")
		st.ok(err)
		st.holdsNoSecret()
		st.send(st.guest("bob"), Draft{To: "ann", Text: "bob's own answer", ReplyTo: id})
		st.same(st.read(ann), RedactedText, "bob's own answer")
	})
}

func TestRedactionClosesNoRequest(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		lead, bob := st.join("lead"), st.join("bob")
		job := st.request(lead, "bob")
		st.read(bob)
		st.redact(st.say(bob, "lead", "[earshot] "+secret, "[earshot]hunter2")...)
		st.stands(job, view.RequestOpen, "bob")
		st.same(st.read(lead), "[earshot] "+RedactedText, "[earshot]*******")
	})
}

func TestRedactedMailIsNoEcho(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		ann, bob := st.guest("ann"), st.join("bob")
		first := st.say(ann, "bob", secret)[0]
		st.read(bob)
		st.redact(first, st.say(ann, "bob", "no, it is hunter2")[0])
		st.giveBell(bob).after(time.Minute, 1)
	})
}

func TestAPingsTagGoesWithItsSummary(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		ping, err := st.Ping("ann", Project{}, "", "[AKIA1234567890] is the new key")
		st.ok(err)
		st.redact(ping.ID)
		pings, err := st.View().Pings(view.PingQuery{})
		st.ok(err)
		st.same([]string{pings[0].Tag, pings[0].Summary}, "", RedactedText)
		if log := st.files()[st.LogPath(Changes)]; strings.Contains(log, "AKIA") {
			t.Error(log)
		}
	})
}
