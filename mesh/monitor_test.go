package mesh

import (
	"context"
	"fmt"
	"os"
	"reflect"
	"testing"
	"time"

	"earshot/mesh/view"
)

func (st stage) monitor(cursor string) *view.Monitor {
	w, err := st.View().Monitor(cursor)
	st.ok(err)
	st.Cleanup(w.Close)
	return w
}

// A slowMonitor pauses before each look, for long enough to check every name of a small folder.
type slowMonitor struct {
	*view.Monitor
	pause time.Duration
}

func (st stage) feed(cursor string) slowMonitor { return slowMonitor{st.monitor(cursor), time.Second} }

func (w slowMonitor) Next() ([]view.Event, error) {
	time.Sleep(w.pause)
	return w.Monitor.Next()
}

// watchFor returns the texts that a monitor shows in a span of time.
func (st stage) watchFor(w *view.Monitor, span time.Duration) (texts []string) {
	ctx, cancel := context.WithTimeout(st.Context(), span)
	defer cancel()
	for w.Wait(ctx) {
		events, err := w.Next()
		st.ok(err)
		for _, event := range events {
			if event.Entry != nil {
				texts = append(texts, event.Entry.Text)
			}
		}
	}
	return texts
}

func (st stage) sameRoster(w *view.Monitor) {
	st.Helper()
	_, err := w.Next()
	st.ok(err)
	want, err := st.View().Agents()
	st.ok(err)
	if got := w.Agents(); !reflect.DeepEqual(got, want) {
		st.Fatalf("the monitor has\n%+v, and the folder\n%+v", got, want)
	}
}

func (st stage) registerMany(count int) {
	for i := range count {
		_, err := st.Register(Project{}, Request{Name: fmt.Sprint("old", i)})
		st.ok(err)
	}
}

func TestAMonitorShowsALiveAgentsMailAtItsNextLook(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		st.registerMany(200)
		ann := st.join("ann")
		w := st.monitor("")
		st.say(ann, "old99", "one")
		st.say(st.guest(Human), "old98", "two")
		st.say(ann, "newcomer,old97", "three")
		st.same(st.watchFor(w, 300*time.Millisecond), "one", "two", "three")
		st.sameRoster(w)
		st.same(st.watchFor(w, 20*time.Second))
	})
}

func TestAMonitorFindsByPollingWhatNamesThatWereNotInUseDo(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		st.registerMany(200)
		w := st.monitor("")
		st.say(st.guest("old1"), "old99", "one")
		st.join("old50")
		st.join("stranger")
		_, err := st.Forget("old2", false)
		st.ok(err)
		st.ok(os.Remove(st.LogPath("old3")))
		st.ok(os.Remove(st.profiles.Path("old3")))
		st.same(st.watchFor(w, 4*time.Second), "one")
		st.sameRoster(w)
	})
}

func TestAMonitorsRosterAgesWithoutAChangeToAnyFile(t *testing.T) {
	var skipped time.Duration
	onStage(t, Options{Now: func() time.Time { return time.Now().Add(skipped) }}, func(st stage) {
		st.registerMany(2)
		st.send(st.guest("old0"), Draft{To: "old1", Text: "job", ExpectReply: true})
		w := st.monitor("")
		st.ok(st.Pause("old0"))
		st.sameRoster(w)
		skipped = 8 * 24 * time.Hour
		st.watchFor(w, time.Second)
		st.sameRoster(w)
	})
}

func TestAMonitorResumesAtACursor(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		st.registerMany(2)
		st.say(st.guest("old0"), "old1", "before")
		cursor := st.monitor("").Cursor()
		st.say(st.guest("old0"), "old1", "meanwhile")
		st.same(st.watchFor(st.monitor(cursor), time.Second), "meanwhile")
	})
}

func TestThePersonIsNeededForUnreadMailOpenRequestsAndDialogs(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		ann, bob, human := st.join("ann"), st.join("bob"), st.guest(Human)
		w := st.monitor("")
		needs := func(calling int, want ...string) {
			st.Helper()
			st.watchFor(w, 300*time.Millisecond)
			once := st.monitor("").Needs()
			for _, needs := range []view.Needs{once, w.Needs()} {
				var got []string
				for _, entry := range needs.Mail {
					got = append(got, entry.Text)
				}
				for _, agent := range needs.Blocked {
					got = append(got, agent.Name)
				}
				st.same(got, want...)
				calls := needs.Calling(time.Now())
				if count := len(calls.Mail) + len(calls.Blocked); count != calling {
					st.Fatalf("%d of %q call the person, not %d", count, got, calling)
				}
			}
		}
		needs(0)
		question := st.send(ann, Draft{To: Human, Text: "which?", ExpectReply: true})
		st.send(ann, Draft{To: Human, Text: "fyi", Quiet: true})
		st.say(bob, Human, "done")
		observe(bob, PersonPrompted, DialogOpened)
		needs(2, "which?", "fyi", "done", "bob")
		st.read(human)
		time.Sleep(30 * time.Second)
		needs(2, "which?", "bob")
		st.send(human, Draft{To: "ann", Text: "that", ReplyTo: question.ID})
		bob.Close()
		needs(0)
	})
}

func TestAMonitorThatSkipsEventsKeepsItsRoster(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		st.registerMany(200)
		ann := st.join("ann")
		w := st.monitor("")
		st.say(ann, "old99", "one")
		for _, want := range []bool{true, false} {
			grown, err := w.Skip()
			st.ok(err)
			if grown != want {
				st.Fatalf("Skip reported %v", grown)
			}
		}
		roster, err := st.View().Agents()
		st.ok(err)
		if !reflect.DeepEqual(w.Agents(), roster) {
			st.Fatalf("the monitor has %+v", w.Agents())
		}
		st.say(ann, "old99", "two")
		st.same(st.watchFor(w, time.Second), "two")
	})
}

func TestTheRosterListsWhatAgentsDoes(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		st.registerMany(3)
		_, err := st.Forget("old0", false)
		st.ok(err)
		st.say(st.join("ann"), "old1,script", "mail keeps script on the roster")
		roster, err := st.View().Roster()
		st.ok(err)
		var listed []string
		for _, agent := range roster {
			listed = append(listed, fmt.Sprint(agent.Name, " ", st.View().Counted(agent).Unread))
		}
		st.same(listed, "ann 0", "old1 1", "old2 0", "script 1")
	})
}
