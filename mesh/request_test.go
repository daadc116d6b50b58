package mesh

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"earshot/mesh/internal/agent"
	"earshot/mesh/mail"
	"earshot/mesh/view"
)

func (st stage) request(from *Session, to string) string {
	st.Helper()
	return st.send(from, Draft{To: to, Text: "a job for " + to, ExpectReply: true}).ID
}

// openRequests lists each as "id from>to".
func (st stage) openRequests(name string) (listed []string) {
	st.Helper()
	requests, err := st.View().RequestsSince(name, time.Time{})
	st.ok(err)
	for _, request := range requests {
		listed = append(listed, request.ID+" "+request.From+">"+request.To)
	}
	return listed
}

func (st stage) stands(id string, want view.RequestState, owedBy ...string) {
	st.Helper()
	entry, err := st.restarted().View().Lookup(id, 0)
	st.ok(err)
	st.same(append([]string{string(entry.Request)}, entry.OwedBy...), append([]string{string(want)}, owedBy...)...)
}

func TestWhatAnswersARequest(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		lead, bob, cy := st.join("lead"), st.join("bob"), st.join("cy")
		job := st.request(lead, "bob")
		st.read(bob)
		var question string
		for _, draft := range []Draft{
			{To: "lead", Text: "on it", Quiet: true},
			{To: "lead", Text: "from a stand-in", OneShot: true, ReplyTo: job},
			{To: "lead", Text: "[earshot] like a notice"},
			{To: "cy", Text: "to somebody else", ReplyTo: job},
			{To: "lead", Text: "which branch?", ExpectReply: true},
		} {
			receipt := st.send(bob, draft)
			st.same(receipt.Closed)
			question = receipt.ID
		}
		st.same(st.send(cy, Draft{To: "lead", Text: "not mine to answer", ReplyTo: job}).Closed)
		st.stands(job, view.RequestOpen, "bob")

		st.read(lead)
		main := st.send(lead, Draft{To: "bob", Text: "main"})
		st.same(main.Closed, question)
		st.same(st.send(bob, Draft{To: "lead", Text: "done", ReplyTo: main.ID}).Closed, job)
		st.stands(job, view.RequestAnswered)
		st.same(st.openRequests(""))
	})
}

func TestAReplyIsFilledInOnlyIfOneRequestCanBeMeant(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		lead, bob := st.join("lead"), st.join("bob")
		done := func(closed ...string) {
			st.Helper()
			st.same(st.send(bob, Draft{To: "lead", Text: "done"}).Closed, closed...)
		}
		first, second, third := st.request(lead, "bob"), st.request(lead, "bob"), st.request(lead, "bob")
		done()
		st.ok(errorOf(bob.Ack([]string{first})))
		st.same(st.send(bob, Draft{To: "*", Text: "to all"}).Closed)
		done(first)
		st.read(bob)
		done()
		st.same(st.openRequests("bob"), second+" lead>bob", third+" lead>bob")
	})
}

func TestARequestToAGroupAsksThoseOnline(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		lead := st.join("lead")
		st.join("away", "team").Close()
		_, err := lead.Send(Draft{To: "group:team", Text: "anyone?", ExpectReply: true})
		st.refused(err, "nobody at that address is online")
		bob := st.join("bob", "team")
		st.join("named").Close()
		job := st.request(lead, "group:team, named")
		st.stands(job, view.RequestOpen, "bob", "named")
		if st.fetch(st.guest("away"), Want{}).Messages[0].ExpectReply || !st.fetch(bob, Want{}).Messages[0].ExpectReply {
			st.Error("the wrong copy expects a reply")
		}
		if agent, _ := st.View().Agent("bob"); agent.Owes != 1 {
			st.Errorf("bob owes %d", agent.Owes)
		}
	})
}

func TestOnlyTheAskerWithdrawsARequest(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		lead, bob, cy := st.join("lead"), st.join("bob"), st.join("cy")
		job := st.request(lead, "bob,cy")
		st.refused(errorOf(st.join("dee").Ack([]string{job})), "did not ask it")
		st.ok(errorOf(bob.Ack([]string{job})))
		st.send(cy, Draft{To: "lead", Text: "done", ReplyTo: job})
		st.stands(job, view.RequestOpen, "bob")
		for range 2 {
			st.ok(errorOf(lead.Ack([]string{job})))
		}
		st.stands(job, view.RequestWithdrawn)
		st.same(st.read(cy))
		got := st.fetch(bob, Want{}).Messages
		if len(got) != 1 || got[0].Notice != mail.NoticeWithdrawn || !got[0].Quiet || got[0].ReplyTo != job {
			st.Errorf("bob got %+v", got)
		}
	})
}

func TestBadRequestsAreRefused(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		lead := st.guest("lead")
		_, err := lead.Send(Draft{To: "bob", Text: "psst", ExpectReply: true, Quiet: true})
		st.refused(err, "cannot be quiet")
		var last string
		for range MaxOpenRequests {
			last = st.request(lead, "bob")
		}
		_, err = lead.Send(Draft{To: "cy", Text: "one more", ExpectReply: true})
		st.refused(err, "withdraw some")
		st.ok(errorOf(lead.Ack([]string{last})))
		st.request(lead, "cy")
	})
}

func TestAnAnswerCountsAlthoughItsSentCopyIsLost(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		job := st.request(st.guest("lead"), "bob")
		st.send(st.guest("bob"), Draft{To: "lead", Text: "done", ReplyTo: job})
		st.edit("bob", func(log string) string { return log[:strings.Index(log, `{"kind":"sent"`)] })
		st.same(st.openRequests(""))
		st.stands(job, view.RequestAnswered)
	})
}

func TestAnAnswerMayOvertakeItsRequestsSentCopy(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		out, err := st.compose("lead", Project{}, Draft{To: "bob", Text: "a job", ExpectReply: true})
		st.ok(err)
		out.sent.Recipients = succeeded(st.appendReceived(out))
		st.send(st.guest("bob"), Draft{To: "lead", Text: "done", ReplyTo: out.sent.ID})
		st.ok(st.storeSent(out.sent, out.since))

		time.Sleep(2 * time.Minute)
		request := out.sent.AsRequest("bob")
		st.storeNotice("bob", "lead", agent.Notice{Request: requestForRules(request), Kind: mail.NoticeIdle, Sentence: "needless"}, "", st.options.OnAlert)
		st.ok(errorOf(st.guest("lead").Ack([]string{out.sent.ID})))
		st.same(st.read(st.guest("lead")), "done")
		st.same(st.read(st.guest("bob")))
	})
}

func TestRequestsAndAnswersAreNoEcho(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		lead, leads := st.withBell("lead")
		bob, bobs := st.withBell("bob")
		for range 2 {
			st.status(lead, Draft{To: "bob", Text: "run it", ExpectReply: true}, WillWake)
			bobs.after(time.Second, 1)
			st.read(bob)
			st.status(bob, Draft{To: "lead", Text: "Done."}, WillWake)
			leads.after(time.Second, 1)
			st.read(lead)
		}
		st.status(bob, Draft{To: "lead", Text: "Done."}, NextCall)
		leads.after(time.Minute, 0)
	})
}

// A modelRequest is a request as the manual describes it.
type modelRequest struct {
	id, from, to string
	made         time.Time
	closed       bool
}

func TestRequestsFollowTheirModel(t *testing.T) {
	names := []string{"ann", "bob", "cyril"}
	for seed := range uint64(3) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			var skew atomic.Int64
			options := Options{Now: func() time.Time { return time.Now().Add(time.Duration(skew.Load())) }}
			onStage(t, options, func(st stage) {
				dice := rand.New(rand.NewPCG(seed, 0))
				var model []*modelRequest
				for range 150 {
					time.Sleep(time.Millisecond)
					var request *modelRequest
					if len(model) > 0 {
						request = model[max(0, len(model)-1-dice.IntN(8))]
					}
					roll := dice.IntN(12)
					switch {
					case roll < 4 || request == nil:
						pair := dice.Perm(len(names))
						from, to := names[pair[0]], names[pair[1]]
						// Replying to itself keeps the send from being taken for a reply to another request.
						note := st.send(st.guest(from), Draft{To: from, Text: "a note"})
						id := st.send(st.guest(from), Draft{To: to, Text: "job", ExpectReply: true, ReplyTo: note.ID}).ID
						model = append(model, &modelRequest{id: id, from: from, to: to, made: st.now()})
					case roll < 6:
						st.send(st.guest(request.to), Draft{To: request.from, Text: "done", ReplyTo: request.id})
						request.closed = true
					case roll == 6:
						st.send(st.guest(request.to), Draft{To: request.from, Text: "on it", ReplyTo: request.id, Quiet: true})
					case roll == 7:
						st.ok(errorOf(st.guest(request.from).Ack([]string{request.id})))
						request.closed = true
					case roll == 8:
						st.read(st.guest(request.from)) // which also writes the notices that are due
						st.ok(errorOf(st.guest(request.to).Ack([]string{request.id})))
					case roll == 9:
						skew.Add(int64(time.Duration(dice.IntN(72)) * time.Hour))
					case roll == 10:
						st.edit(request.to, func(log string) string { return log + strings.Repeat("#", dice.IntN(150_000)) + "\n" })
						st = openStage(st.T, st.dir, options)
					default:
						st.ok(os.RemoveAll(filepath.Join(st.dir, "agents")))
						st = openStage(st.T, st.dir, options)
					}
					var want []string
					for _, request := range model {
						if !request.closed && st.now().Sub(request.made) < 7*24*time.Hour {
							want = append(want, request.id+" "+request.from+">"+request.to)
						}
					}
					slices.Sort(want)
					st.same(st.openRequests(""), want...)
				}
			})
		})
	}
}
