package mesh

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"earshot/mesh/internal/mailbox"
	"earshot/mesh/replica"
	"earshot/mesh/view"
)

// jobs lists each request since a time as "text>to state answer".
func (st stage) jobs(since time.Time) (listed []string) {
	st.Helper()
	jobs, err := st.restarted().View().RequestsSince("", since)
	st.ok(err)
	for _, job := range jobs {
		line := fmt.Sprintf("%s>%s %s", job.Text, job.To, job.State)
		if job.Answer != nil {
			line += " " + job.Answer.Text
		}
		listed = append(listed, line)
	}
	return listed
}

func (st stage) ask(from *Session, to, text, replyTo string) string {
	st.Helper()
	return st.send(from, Draft{To: to, Text: text, ExpectReply: true, ReplyTo: replyTo}).ID
}

func TestAnAnswerClosesOnlyTheRequestThatItNames(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		lead, bob, cy := st.join("lead"), st.join("bob"), st.join("cy")
		job := st.ask(lead, "bob", "build it", "")
		status := st.ask(lead, "bob", "how far are you?", job)
		halfway := st.send(bob, Draft{Text: "halfway", ReplyTo: status})
		st.same(halfway.Closed, status)
		st.same(st.send(bob, Draft{Text: "well, a third", ReplyTo: status}).Closed)
		st.stands(job, view.RequestOpen, "bob")

		docs := st.ask(lead, "bob", "and the docs", job)
		help := st.ask(bob, "cy", "help me", docs)
		helped := st.send(cy, Draft{Text: "here", ReplyTo: help}).ID
		st.same(st.send(bob, Draft{To: "lead", Text: "docs done", ReplyTo: helped}).Closed, docs)
		goOn := st.send(lead, Draft{Text: "go on", ReplyTo: halfway.ID}).ID
		st.same(st.send(bob, Draft{Text: "built", ReplyTo: goOn}).Closed, job)
		st.same(st.restarted().openRequests(""))

		log, _ := os.ReadFile(st.LogPath("lead"))
		if replies := strings.Count(string(log), `"text":`) - 1; strings.Count(string(log), `"closes":[`) != replies {
			st.Errorf("not all %d replies say what they close:\n%s", replies, log)
		}
	})
}

func TestAReplyThatDoesNotSayWhatItClosesClosesItsThread(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		began := st.now()
		lead := st.guest("lead")
		job := st.ask(lead, "bob", "job", "")
		more := st.ask(lead, "bob", "more", job)
		st.send(st.guest("bob"), Draft{Text: "done", ReplyTo: more})
		for _, name := range []string{"lead", "bob"} {
			st.edit(name, func(log string) string { return strings.ReplaceAll(log, `,"closes":["`+more+`"]`, "") })
		}
		st.same(st.jobs(began), "job>bob answered done", "more>bob answered done")
	})
}

func TestAnAnswerClosesARequestThatItsSendersLogHasLost(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		lead := st.guest("lead")
		job := st.request(lead, "bob")
		st.ok(os.Remove(st.LogPath("bob")))
		st.send(st.guest("bob"), Draft{Text: "done", ReplyTo: job})
		if counts, _ := lead.Ack([]string{job}); counts.Closed != 1 {
			st.Errorf("it was still open: %+v", counts)
		}
	})
}

func TestARequestHasFailedIfAnyRecipientSaysSo(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		lead, bob, cy := st.join("lead"), st.join("bob"), st.join("cy")
		for _, to := range []string{"bob,cy", "cy,bob"} {
			job := st.request(lead, to)
			st.refused(errorOf(bob.Send(Draft{To: "lead", Text: "no", Failed: true})), "which request failed")
			st.refused(errorOf(bob.Send(Draft{ReplyTo: job, Text: "no", Failed: true, Quiet: true})), "cannot be quiet")
			st.same(st.send(bob, Draft{ReplyTo: job, Text: "no disk", Failed: true}).Closed, job)
			st.stands(job, view.RequestOpen, "cy")
			st.send(cy, Draft{ReplyTo: job, Text: "done"})
			st.stands(job, view.RequestFailed)

			st.edit("bob", func(log string) string { return log[:strings.LastIndex(log, `{"kind":"sent"`)] })
			st.stands(job, view.RequestFailed)
		}
	})
}

func TestALateAnswerIsToldOfTheWithdrawalAndClosesNoOtherRequest(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		lead, bob := st.join("lead"), st.join("bob")
		job := st.request(lead, "bob")
		extra := st.ask(lead, "bob", "extra", job)
		st.read(bob)
		counts, err := lead.Ack([]string{extra})
		st.ok(err)
		st.same(counts.WithdrawnFrom, "bob")

		st.same(st.send(bob, Draft{To: "lead", Text: "done, but which?"}).Closed)
		notice := st.fetch(bob, Want{}).Messages[0].ID
		for _, id := range []string{extra, notice} {
			late := st.send(bob, Draft{Text: "done", ReplyTo: id})
			st.same(late.Closed)
			st.same(late.Withdrawn, extra)
		}
		st.stands(extra, view.RequestWithdrawn)
		st.stands(job, view.RequestOpen, "bob")

		st.ok(errorOf(lead.Ack([]string{job})))
		st.same(st.send(bob, Draft{To: "lead", Text: "done"}).Withdrawn, job)
	})
}

func TestThePersonsMessageGetsNoReplyToUnasked(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		bob := st.join("bob")
		question := st.ask(bob, Human, "OK to force-push main?", "")
		st.same([]string{st.send(st.Person(), Draft{To: "bob", Text: "Not read yet"}).LeftOpen}, question)
		st.read(st.Person())
		receipt := st.send(st.Person(), Draft{To: "bob", Text: "Yes, the logo looks good"})
		entry, err := st.View().Lookup(receipt.ID, 0)
		st.ok(err)
		st.same([]string{entry.ReplyTo, receipt.LeftOpen}, "", question)
		st.stands(question, view.RequestOpen, Human)

		second := st.ask(bob, Human, "And the tags?", "")
		st.ask(st.join("cy"), Human, "May I merge?", "")
		st.same([]string{st.send(st.Person(), Draft{To: "bob", Text: "No"}).LeftOpen}, second)
	})
}

func TestThePersonWithdrawsAnybodysRequest(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		lead, bob := st.join("lead"), st.join("bob")
		job := st.request(lead, "bob,cy,human")
		st.send(st.guest("cy"), Draft{Text: "done", ReplyTo: job})
		st.read(lead)
		st.read(bob)
		from, err := st.Withdraw(job)
		st.ok(err)
		st.same(from, "bob", Human)
		st.stands(job, view.RequestWithdrawn)
		st.same(st.read(st.Person()))
		told, toldAsker := st.fetch(bob, Want{}).Messages, st.fetch(lead, Want{}).Messages
		if len(told) != 1 || !told[0].Quiet || len(toldAsker) != 1 || toldAsker[0].Quiet || toldAsker[0].From != Human {
			st.Errorf("bob got %+v, and lead %+v", told, toldAsker)
		}
		st.refused(errorOf(st.Withdraw(job)), "no longer open (withdrawn)")
		st.refused(errorOf(st.Withdraw(told[0].ID)), "is no request")
		time.Sleep(2 * time.Hour)
		st.same(st.read(lead))
	})
}

func TestRequestsSinceListsWhatHasClosedInThePeriod(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		lead, bob := st.guest("lead"), st.guest("bob")
		st.ask(lead, "bob", "ancient", "")
		time.Sleep(24 * time.Hour)
		st.ask(lead, "bob", "forgotten", "")
		time.Sleep(mailbox.RequestLife - 3*time.Hour)
		st.send(bob, Draft{Text: "early", ReplyTo: st.ask(lead, "bob", "yesterday's", "")})
		long := st.ask(lead, "bob,cy", "long", "")
		time.Sleep(time.Hour)
		evening := st.now()
		time.Sleep(time.Hour)
		st.send(bob, Draft{Text: "no disk", ReplyTo: long, Failed: true})
		st.ok(errorOf(lead.Ack([]string{st.ask(lead, "bob", "needless", "")})))
		st.send(bob, Draft{Text: "done", ReplyTo: st.ask(lead, "bob", "quick", "")})
		time.Sleep(8 * time.Hour)
		st.same(st.jobs(evening), "forgotten>bob lapsed", "long>bob failed no disk", "long>cy open", "needless>bob withdrawn", "quick>bob answered done")
		st.same(st.jobs(time.Time{}), "long>cy open")
		st.same(st.history(view.Query{Agent: "bob", Since: evening, Search: "n"})[:1], "done")
		st.same(st.history(view.Query{Since: evening, Search: "long"}))
	})
}

// A pair is two linked machines, whose mail is carried by hand.
type pair struct {
	stages map[string]stage
	links  map[string]*replica.Link
}

func linkPair(st stage) pair {
	far := openStage(st.T, st.TempDir(), Options{})
	p := pair{map[string]stage{"near": st, "far": far}, map[string]*replica.Link{"near": st.link("near"), "far": far.link("far")}}
	st.mirror(p.links["near"], "far", []replica.Presence{{Name: "bob"}})
	far.mirror(p.links["far"], "near", []replica.Presence{{Name: "lead"}})
	return p
}

func (p pair) carry(from, to, name string) {
	st := p.stages[from]
	outbox := p.links[from].Outbox(replica.Lane{Machine: to, Name: name})
	defer outbox.Close()
	parcel, err := outbox.Next()
	st.ok(err)
	note, _, err := p.links[to].Accept(from, parcel, func(_ []byte, reason error) { st.Error(reason) })
	st.ok(err)
	st.ok(p.links[from].Heed(to, note))
}

func TestRequestsEndAlikeOnBothSidesOfALink(t *testing.T) {
	onStage(t, Options{}, func(near stage) {
		began := near.now()
		p := linkPair(near)
		far := p.stages["far"]
		lead, bob := near.guest("lead"), far.guest("bob")
		job := near.ask(lead, "bob@far", "job", "")
		var ids []string
		for _, text := range []string{"fails", "lead's", "near's", "far's"} {
			ids = append(ids, near.ask(lead, "bob@far", text, job))
		}
		p.carry("near", "far", "bob")
		far.send(bob, Draft{Text: "no disk", ReplyTo: ids[0], Failed: true})
		near.ok(errorOf(lead.Ack(ids[1:2])))
		near.ok(errorOf(near.Withdraw(ids[2])))
		far.ok(errorOf(far.Withdraw(ids[3])))
		p.carry("near", "far", "bob")
		for _, id := range ids[1:] {
			far.same(far.send(bob, Draft{Text: "late", ReplyTo: id}).Withdrawn, id)
		}
		p.carry("far", "near", "lead")
		for to, st := range map[string]stage{">bob@far ": near, ">bob ": far} {
			st.same(st.jobs(began), "job"+to+"open", "fails"+to+"failed no disk", "lead's"+to+"withdrawn", "near's"+to+"withdrawn", "far's"+to+"withdrawn")
		}
	})
}
