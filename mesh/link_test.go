package mesh

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"earshot/logs"
	"earshot/mesh/internal/mailbox"
	"earshot/mesh/internal/presence"
	"earshot/mesh/replica"
	"earshot/mesh/view"
)

// A crossing carries the lane to bob from the machine "near" to the machine "far" by hand.
type crossing struct {
	near, far stage
	from, to  *replica.Link
	outbox    *replica.Outbox
	lane      replica.Lane
}

func cross(st stage) *crossing {
	c := &crossing{near: st, far: openStage(st.T, st.TempDir(), Options{}), lane: replica.Lane{Machine: "far", Name: "bob"}}
	c.restartNear()
	c.restartFar()
	st.mirror(c.from, "far", []replica.Presence{{Name: "bob"}})
	return c
}

func (st stage) link(machine string) *replica.Link {
	st.ok(os.RemoveAll(st.profiles.Path(replica.LinkLog))) // as if its holder had died
	l, err := st.restarted().OpenLink(machine, "")
	st.ok(err)
	_, err = l.Enrol()
	st.ok(err)
	return l
}

func (st stage) mirror(l *replica.Link, machine string, roster []replica.Presence) []string {
	present, err := l.Mirror(machine, roster, true)
	st.ok(err)
	return present
}

func (c *crossing) restartFar() { c.to = c.far.link("far") }

func (c *crossing) restartNear() {
	c.from = c.near.link("near")
	c.outbox = c.from.Outbox(c.lane)
}

func (c *crossing) pack() replica.Parcel {
	parcel, err := c.outbox.Next()
	c.near.ok(err)
	return parcel
}

func (c *crossing) accept(parcel replica.Parcel) replica.Note {
	note, _, err := c.to.Accept("near", parcel, func(_ []byte, reason error) { c.far.Error(reason) })
	c.far.ok(err)
	return note
}

func (c *crossing) flush() {
	c.outbox.Rewind()
	for parcel := c.pack(); len(parcel.Lines) > 0; parcel = c.pack() {
		note := c.accept(parcel)
		c.near.ok(c.from.Heed("far", note))
		if note.Gap {
			c.outbox.Rewind()
		}
	}
	if owed := c.near.replica().Owed()["far"]; owed > 0 {
		c.near.Fatalf("%d are still owed", owed)
	}
}

// arrived reads the raw log, since a fetch would hide a repeated id.
func (c *crossing) arrived() (texts []string) {
	log, err := c.far.mail.Open("bob")
	c.far.ok(err)
	defer log.Close()
	for r := range mailbox.Parsed(log.Forward(0, log.Size(), nil), mailbox.ParseReceived) {
		texts = append(texts, r.Text)
	}
	return texts
}

func TestMailCrossesOnceAndInOrderWhateverTheCarrierDoes(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			onStage(t, Options{}, func(st stage) {
				c := cross(st)
				ann := st.guest("ann")
				dice := rand.New(rand.NewPCG(seed, 0))
				st.ok(st.mail.AppendLines("bob@far", nil))
				var sent []string
				var parcels []replica.Parcel
				var notes []replica.Note
				recent := func(of int) int { return of - 1 - dice.IntN(min(of, 4)) }
				for step := range 400 {
					switch roll := dice.IntN(20); {
					case roll < 4:
						sent = append(sent, fmt.Sprint(step))
						st.say(ann, "bob@far", fmt.Sprint(step))
					case roll < 8:
						if parcel := c.pack(); len(parcel.Lines) > 0 {
							parcels = append(parcels, parcel)
						}
					case roll < 12 && parcels != nil:
						notes = append(notes, c.accept(parcels[recent(len(parcels))]))
					case roll < 15 && notes != nil:
						st.ok(c.from.Heed("far", notes[recent(len(notes))]))
					case roll == 15:
						c.outbox.Rewind()
					case roll == 16:
						st.ok(os.RemoveAll(filepath.Join(st.dir, "agents")))
						c.restartNear()
					case roll == 17 && parcels != nil:
						// The far link dies in the middle of its write, often just before a newline.
						before, _ := os.ReadFile(c.far.LogPath("bob"))
						c.accept(parcels[recent(len(parcels))])
						if after, _ := os.ReadFile(c.far.LogPath("bob")); len(after) > len(before) {
							cut := min(len(after)-1, len(before)+dice.IntN(2*(len(after)-len(before))))
							st.ok(os.Truncate(c.far.LogPath("bob"), int64(cut)))
						}
						c.restartFar()
					}
					got := c.arrived()
					st.same(got, sent[:len(got)]...)
					if confirmed := len(sent) - st.replica().Owed()["far"]; confirmed > len(got) {
						st.Fatalf("%d count as delivered, and %d have arrived", confirmed, len(got))
					}
				}
				c.flush()
				st.same(c.arrived(), sent...)
			})
		})
	}
}

func TestALaneOutlivesTheLossOfLinesOnEitherSide(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		c := cross(st)
		ann := st.guest("ann")
		st.say(ann, "bob", "1", "2")
		c.accept(c.pack())
		// A power cut takes back a line that was sent before it was synced.
		st.edit("bob@far", func(log string) string { return log[:strings.LastIndex(log, `{"kind"`)] })
		st.say(ann, "bob", "3")
		c.flush()
		st.same(c.arrived(), "1", "2", "3")

		st.edit("bob@far", func(log string) string { return strings.Replace(log, `"text":"1"`, `"text":"edited"`, 1) })
		st.say(ann, "bob", "4")
		c.flush()
		st.ok(os.Remove(st.LogPath("bob@far")))
		st.say(ann, "bob", "5")
		c.flush()
		st.same(c.arrived(), "1", "2", "3", "4", "5")

		st.ok(os.Remove(c.far.LogPath("bob")))
		st.say(ann, "bob", "6")
		c.flush()
		st.same(c.arrived(), "5", "6")
	})
}

func TestReadTicksCrossInAnyOrder(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		c := cross(st)
		bob := c.far.guest("bob")
		ids := st.say(st.guest("ann"), "bob", "1", "2", "3")
		c.flush()
		for _, step := range []struct{ read, unread int }{{1, 2}, {0, 1}, {2, 0}} {
			st.ok(errorOf(bob.Ack(ids[step.read : step.read+1])))
			ticks, err := c.to.Ticks([]string{"near", "other"})
			st.ok(err)
			st.ok(c.from.Heed("far", ticks["near"][0]))
			entry, _ := st.View().Lookup(ids[step.read], 0)
			if agent, _ := st.View().Agent("bob@far"); agent.Unread != step.unread || len(entry.UnreadBy) > 0 || len(ticks) != 1 {
				st.Fatalf("after %+v, %d are unread and the ticks are %v", step, agent.Unread, ticks)
			}
		}
	})
}

func TestANewMachineGetsADaysPingsAndNoLocalRepository(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		c := cross(st)
		unpushed := Project{Name: "shop", Key: "/src/shop"}
		for _, summary := range []string{"old", "new"} {
			time.Sleep(25 * time.Hour)
			_, err := st.Ping("ann", unpushed, "", summary)
			st.ok(err)
		}
		c.outbox = c.from.Outbox(replica.Lane{Machine: "far", Name: Changes})
		c.flush()
		all, _ := c.far.View().Pings(view.PingQuery{})
		if own, _ := c.far.View().Pings(view.PingQuery{Project: unpushed}); len(all) != 1 || all[0].Summary != "new" || len(own) != 0 {
			st.Fatalf("all pings are %v, and those of the same path %v", all, own)
		}
	})
}

func TestALinkWhoseProfileCannotBeReadIsRefusedWithItsPath(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		path := st.profiles.Path(replica.LinkLog)
		st.ok(os.MkdirAll(path, 0o700))
		_, err := st.OpenLink("near", "")
		st.mentions(fmt.Sprint(err), filepath.Base(path))
	})
}

func TestRemoteNamesAndPresence(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		l := st.link("near")
		ann := st.join("ann")
		st.mirror(l, "far", []replica.Presence{{Name: "robert", Online: true, Joined: true}, {Name: Human, Seen: time.Now()}})
		goesTo := func(to string, want ...string) {
			st.Helper()
			st.same(st.send(ann, Draft{To: to, Text: "hi"}).Stored(), want...)
		}
		goesTo("*", "robert@far")
		goesTo("Robert, ann@near, human", "robert@far", "ann", Human)
		st.status(ann, Draft{To: "newcomer@far", Text: "hi"}, NeverJoined)
		for to, mention := range map[string]string{"robret": `"robert@far"`, "all@far": "write *", "changes@far": "pings"} {
			_, err := ann.Send(Draft{To: to, Text: "hi"})
			st.refused(err, mention)
		}
		st.refused(st.Pause("robert"), "on far")

		_, err := st.Register(Project{}, Request{Name: "robert"})
		st.ok(err)
		name, _ := st.Known(Project{}, "robert")
		_, err = st.Forget("robert", false)
		st.ok(err)
		st.same([]string{name}, "robert")
		goesTo("robert", "robert@far")

		st.status(ann, Draft{To: "robert", Text: "hi"}, NextCall)
		time.Sleep(presence.OfflineAfter)
		st.status(ann, Draft{To: "robert", Text: "hi"}, Offline)
		st.status(ann, Draft{To: "human@far", Text: "hi"}, Offline)

		st.mirror(l, "far", []replica.Presence{{Name: "gone"}})
		st.mirror(l, "far", nil)
		if agents, _ := st.View().Agents(); slices.ContainsFunc(agents, func(a view.Agent) bool { return a.Name == "gone@far" }) {
			st.Fatal("an agent that its own machine forgot is still listed")
		}
		st.mirror(l, "far", []replica.Presence{{Name: "gone"}})
		name, _ = st.Known(Project{}, "gone")
		st.same([]string{name}, "gone@far")
	})
}

func TestALinkInAnotherContainerKeepsTheFolderWhileItBeats(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		beat := func() {
			st.ok(st.profiles.Update(replica.LinkLog, func(p *presence.Profile) error {
				p.Seen, p.Owner = time.Now(), &presence.Owner{Token: "other"}
				return nil
			}))
		}
		beat()
		time.AfterFunc(presence.Heartbeat, beat)
		l, err := st.OpenLink("near", "")
		st.ok(err)
		st.refused(l.Hold(st.Context()), "already has a link")
		died := time.Now()
		l, err = st.OpenLink("near", "")
		st.ok(err)
		err = l.Take(st.Context())
		if err != nil || time.Since(died) < 2*presence.Heartbeat || time.Since(died) > 13*time.Second {
			st.Fatalf("after %v: %v", time.Since(died), err)
		}
	})
}

func TestANewLinkDoesNotSearchALongLogAgain(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		c := cross(st)
		id := st.say(st.guest("ann"), "bob", "first")[0]
		c.flush()
		c.far.say(c.far.guest("cy"), "bob", strings.Repeat("x", MaxText), strings.Repeat("y", MaxText))
		c.accept(replica.Parcel{Name: "bob", After: id, Through: id})
		// Only a link that went back to the start could notice this.
		c.far.edit("bob", func(log string) string { return strings.Replace(log, "ann@near", "ann@nEEr", 1) })
		c.restartFar()
		if note := c.accept(replica.Parcel{Name: "bob", After: id, Through: id}); note.Gap {
			st.Fatal("the saved place was not used")
		}
	})
}

func TestOldPingsAreLookedForOnce(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		c := cross(st)
		var newest string
		ping := func(from string) {
			r := mailbox.PingRecord{Kind: mailbox.KindPing, Ping: Ping{From: from, Summary: "moved"}}
			r.ID, r.Time = st.stamp()
			newest = r.ID
			st.ok(st.mail.AppendLines(Changes, logs.Encode(r)))
		}
		ping("cy@third")
		c.outbox = c.from.Outbox(replica.Lane{Machine: "far", Name: Changes})
		c.pack()
		ping("ann")
		time.Sleep(25 * time.Hour)
		if len(c.pack().Lines) != 1 {
			st.Fatal("a second search passed over a ping that was owed")
		}
		ping("cy@third")
		time.Sleep(25 * time.Hour)
		c.outbox = c.from.Outbox(replica.Lane{Machine: "far", Name: Changes})
		if parcel := c.pack(); len(parcel.Lines) > 0 || parcel.After != newest {
			st.Fatalf("the search went on to %q", parcel.After)
		}
	})
}

func TestAMailboxDoesNotShadowARemoteAgent(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		l := st.link("near")
		ann := st.join("ann")
		goesTo := func(text, want string) {
			st.Helper()
			st.same(st.send(ann, Draft{To: "bob", Text: text}).Stored(), want)
		}
		goesTo("early", "bob")
		st.mirror(l, "third", []replica.Presence{{Name: "bob"}}) // only a mailbox, too
		goesTo("still early", "bob")
		st.mirror(l, "far", []replica.Presence{{Name: "bob", Joined: true}})
		goesTo("late", "bob@far")

		st.same(st.history(view.Query{Agent: "bob"}), "still early", "early")
		if agents, _ := st.View().Agents(); !slices.ContainsFunc(agents, func(a view.Agent) bool { return a.Name == "bob" && a.Unread == 2 }) {
			st.Fatalf("the stranded mail does not show in %+v", agents)
		}
		st.same(st.read(st.guest("bob")), "early", "still early")
		_, err := st.Forget("bob", false)
		st.ok(err)
		goesTo("later", "bob@far")
		_, err = st.Register(Project{}, Request{Name: "bob"})
		st.ok(err)
		goesTo("here", "bob")
	})
}
