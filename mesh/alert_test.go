package mesh

import (
	"os"
	"sync"
	"testing"
	"time"

	"earshot/mesh/replica"
)

// An alertLog collects what Options.OnAlert is told.
type alertLog struct {
	mu     sync.Mutex
	alerts []string
}

func (l *alertLog) add(alert Alert) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.alerts = append(l.alerts, alert.Kind+" "+alert.From+": "+alert.Text)
}

func (l *alertLog) take() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	taken := l.alerts
	l.alerts = nil
	return taken
}

func TestMailToThePersonAlertsOnceUnlessItIsQuiet(t *testing.T) {
	var log alertLog
	onStage(t, Options{OnAlert: log.add}, func(st stage) {
		ann := st.join("ann")
		st.say(ann, "bob", "not for the person")
		st.send(ann, Draft{To: Human, Text: "progress", Quiet: true})
		st.say(ann, "bob, human, Human", "a question")
		st.read(st.guest(Human))
		st.same(log.take(), "message ann: a question")
	})
}

func TestMailFromAnotherMachineAlertsOnceHoweverOftenItComes(t *testing.T) {
	var log, expected alertLog
	onStage(t, Options{OnAlert: log.add}, func(st stage) {
		c := cross(st)
		c.lane.Name = Human
		c.restartNear()
		st.ok(os.Remove(c.far.profiles.Path(replica.LinkLog))) // as if its holder had died
		var err error
		c.to, err = openStage(st.T, c.far.dir, Options{BeforeAlert: expected.add, OnAlert: log.add}).OpenLink("far", "")
		st.ok(err)

		ann := st.guest("ann")
		st.say(ann, "human@far", "a question")
		st.send(ann, Draft{To: "human@far", Text: "progress", Quiet: true})
		parcel := c.pack()
		c.accept(parcel)
		c.accept(parcel)
		st.same(log.take(), "message ann@near: a question")
		st.same(expected.take(), "message ann@near: a question")
	})
}

func TestADialogAlertsOnceAlsoIfItHoldsUpThePersonsRequests(t *testing.T) {
	var log alertLog
	onStage(t, Options{OnAlert: log.add}, func(st stage) {
		bob := st.worker("bob")
		for range 2 {
			st.send(st.guest(Human), Draft{To: "bob", Text: "a job", ExpectReply: true})
		}
		bob.takeJob()
		observe(bob.Session, DialogOpened)
		time.Sleep(time.Minute)
		st.same(log.take(), "blocked bob: bob may be blocked on a dialog that only you can answer.")
		needs := st.monitor("").Needs()
		if calling := needs.Calling(time.Now()); len(needs.Mail) != 2 || len(calling.Mail) != 0 || len(calling.Blocked) != 1 {
			t.Fatalf("of %+v, these call: %+v", needs, calling)
		}
	})
}

func TestADialogOnAnotherMachineAlertsByItsNoticeAndCountsOnce(t *testing.T) {
	var log alertLog
	onStage(t, Options{}, func(st stage) {
		c := cross(st)
		c.lane.Name = Human
		c.restartNear()
		st.ok(os.Remove(c.far.profiles.Path(replica.LinkLog))) // as if its holder had died
		var err error
		c.to, err = openStage(st.T, c.far.dir, Options{OnAlert: log.add}).OpenLink("far", "")
		st.ok(err)
		c.far.mirror(c.to, "near", []replica.Presence{{Name: "bob", Joined: true}})
		bob := st.worker("bob")
		c.far.send(c.far.guest(Human), Draft{To: "bob@near", Text: "a job", ExpectReply: true})
		pair{stages: map[string]stage{"far": c.far}, links: map[string]*replica.Link{"near": c.from, "far": c.to}}.carry("far", "near", "bob")
		bob.takeJob()
		observe(bob.Session, DialogOpened)
		time.Sleep(time.Minute)
		c.accept(c.pack())
		roster, err := c.from.Roster()
		st.ok(err)
		c.far.mirror(c.to, "near", roster)

		if alerts := log.take(); len(alerts) != 1 {
			t.Errorf("the alerts are %q", alerts)
		}
		needs := c.far.monitor("").Needs()
		if calling := needs.Calling(time.Now()); len(needs.Mail) != 1 || len(calling.Mail) != 0 || len(calling.Blocked) != 1 {
			t.Errorf("of %+v, these call: %+v", needs, calling)
		}
	})
}

func TestAWithdrawnQuestionNoLongerCalls(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		ann := st.join("ann")
		question := st.send(ann, Draft{To: Human, Text: "which?", ExpectReply: true})
		st.ok(errorOf(ann.Ack([]string{question.ID})))
		needs := st.monitor("").Needs()
		if calling := needs.Calling(time.Now()); len(needs.Mail) == 0 || len(calling.Mail)+len(calling.Blocked) != 0 {
			t.Fatalf("of %+v, these call: %+v", needs, calling)
		}
	})
}

func TestANoticeToThePersonAlertsOnce(t *testing.T) {
	var log alertLog
	onStage(t, Options{OnAlert: log.add}, func(st stage) {
		bob := st.worker("bob")
		st.send(st.guest(Human), Draft{To: "bob", Text: "a job", ExpectReply: true})
		bob.takeJob()
		observe(bob.Session, TurnFailed)
		time.Sleep(time.Minute)
		st.same(log.take(), "message bob: [earshot] bob stopped on an error without answering."+stillOpenFor(Human))
	})
}
