package mesh

import (
	"slices"
	"strings"
	"testing"

	"earshot/mesh/view"
)

func TestARepeatedSendArrivesOnceWhereverTheFirstDied(t *testing.T) {
	for writes := 0; ; writes++ {
		w := newWorld(t)
		draft := Draft{To: "ann, bob, cy", Text: "the job", ExpectReply: true, Try: Try{Key: "k1"}}
		wasKilled := w.sendUntilKilled(draft, writes)

		w.instant()
		draft.Try.IsRepeat = true
		receipt, err := w.startCommand(Human).session.Send(draft)
		if err != nil || !slices.Equal(receipt.Stored(), []string{"ann", "bob", "cy"}) {
			t.Fatalf("after %d writes: %+v, %v", writes, receipt, err)
		}
		draft.Try.IsRepeat = false // the first try, which was held up on its way
		_, _ = w.startCommand(Human).session.Send(draft)
		for _, name := range []string{"ann", "bob", "cy", Human} {
			if records := w.records(name); len(records) != 1 || records[0].ID != receipt.ID || !records[0].ExpectReply {
				t.Errorf("after %d writes, %s has %+v", writes, name, records)
			}
		}
		if !wasKilled {
			return
		}
	}
}

func TestARepeatedPingIsStoredOnce(t *testing.T) {
	w := newWorld(t)
	for _, try := range []Try{{Key: "k1"}, {Key: "k1", IsRepeat: true}, {Key: "k2"}} {
		if _, err := w.folder.PingOnce(try, Human, Project{}, "", "moved"); err != nil {
			t.Fatal(err)
		}
	}
	if pings, _ := w.folder.View().Pings(view.PingQuery{}); len(pings) != 2 {
		t.Errorf("got %+v", pings)
	}
}

func TestARepeatedSendIsOneMessageAlthoughARecipientWasForgotten(t *testing.T) {
	for writes := 0; ; writes++ {
		w := newWorld(t)
		for _, name := range []string{"ann", "bob"} {
			if _, err := w.folder.Register(Project{}, Request{Name: name}); err != nil {
				t.Fatal(err)
			}
		}
		draft := Draft{To: "*", Text: "the news", Try: Try{Key: "k1"}}
		wasKilled := w.sendUntilKilled(draft, writes)

		w.instant()
		if _, err := w.folder.Forget("ann", true); err != nil {
			t.Fatal(err)
		}
		draft.Try.IsRepeat = true
		if _, err := w.startCommand(Human).session.Send(draft); err != nil {
			t.Fatal(err)
		}
		page, err := w.folder.View().History(view.Query{})
		if err != nil || len(page.Entries) != 1 || len(w.records("bob")) != 1 || !w.folder.profiles.Profile("ann").Forgotten {
			t.Errorf("after %d writes, the history is %+v, %v", writes, page.Entries, err)
		}
		if !wasKilled {
			return
		}
	}
}

func TestARepeatedSendFindsItsCopyBehindMuchLaterMail(t *testing.T) {
	for writes := 0; ; writes++ {
		w := newWorld(t)
		draft := Draft{To: "ann, bob", Text: "the news", Try: Try{Key: "k1"}}
		wasKilled := w.sendUntilKilled(draft, writes)

		w.instant()
		if err := w.folder.mail.AppendLines("ann", []byte(strings.Repeat(strings.Repeat(" ", MaxText)+"\n", 3))); err != nil {
			t.Fatal(err)
		}
		draft.Try.IsRepeat = true
		if _, err := w.startCommand(Human).session.Send(draft); err != nil || len(w.records("ann")) != 1 {
			t.Errorf("after %d writes, ann has %+v, %v", writes, w.records("ann"), err)
		}
		if !wasKilled {
			return
		}
	}
}

// sendUntilKilled has the person send a draft from a command that dies after this many writes. It reports whether that died.
func (w *world) sendUntilKilled(draft Draft, writes int) bool {
	command := w.startCommand(Human)
	command.beforeWrite = func() error {
		command.isDead = writes == 0
		writes--
		return nil
	}
	_, _ = command.session.Send(draft)
	return command.isDead
}
