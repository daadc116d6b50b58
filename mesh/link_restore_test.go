package mesh

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"earshot/logs"
	"earshot/mesh/internal/mailbox"
	"earshot/mesh/view"
)

// backUp returns the function that puts a log back as it is now.
func (st stage) backUp(name string) (restore func()) {
	content, _ := os.ReadFile(st.LogPath(name)) // a missing log is an empty one
	return func() { st.ok(os.WriteFile(st.LogPath(name), content, 0o600)) }
}

// probe does what a carrier does when the far link has started again.
func (c *crossing) probe() {
	c.flush()
	if parcel, due := c.outbox.Probe(); due {
		c.near.ok(c.from.Heed("far", c.accept(parcel)))
	}
	c.flush()
}

// readAll has bob read his mail, and tells the near side.
func (c *crossing) readAll() []string {
	texts := c.far.read(c.far.guest("bob"))
	ticks, err := c.to.Ticks([]string{"near"})
	c.far.ok(err)
	for _, note := range ticks["near"] {
		c.near.ok(c.from.Heed("far", note))
	}
	return texts
}

func TestARestoredLogGetsAllThatFollowsIt(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		c := cross(st)
		ann := st.guest("ann")
		st.say(ann, "bob", "1")
		c.flush()
		restore := c.far.backUp("bob")
		st.say(ann, "bob", "2", "3")
		c.flush()
		c.readAll()
		for range 2 {
			restore()
			c.probe()
			st.same(c.arrived(), "1", "2", "3")
		}
	})
}

func TestADeletedLogGetsOnlyWhatWasUnread(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		c := cross(st)
		ann := st.guest("ann")
		st.say(ann, "bob", "read")
		c.flush()
		c.readAll()
		st.ok(os.Remove(c.far.LogPath("bob")))
		c.probe()
		st.same(c.arrived())

		st.say(ann, "bob", "unread")
		c.flush()
		st.ok(os.Remove(c.far.LogPath("bob")))
		c.probe()
		st.same(c.arrived(), "unread")
	})
}

func TestNoMailShowsAsReadUnseenWhicheverSideIsRestored(t *testing.T) {
	for seed := range uint64(6) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			onStage(t, Options{}, func(st stage) {
				c := cross(st)
				ann := st.guest("ann")
				dice := rand.New(rand.NewPCG(seed, 1))
				st.say(ann, "bob", "first")
				c.flush()
				restoreNear, restoreFar := st.backUp("bob@far"), c.far.backUp("bob")
				var seen []string
				for step := range 120 {
					switch dice.IntN(12) {
					case 0:
						restoreNear = st.backUp("bob@far")
					case 1:
						restoreFar = c.far.backUp("bob")
					case 2:
						restoreNear()
					case 3:
						restoreFar()
					case 4:
						c.restartFar()
					case 5, 6:
						seen = append(seen, c.readAll()...)
					case 7, 8:
						c.flush()
					default:
						st.say(ann, "bob@far", fmt.Sprint(step))
					}
				}
				c.probe()
				seen = append(seen, c.readAll()...)
				for _, text := range st.history(view.Query{Agent: "bob@far", Limit: 200}) {
					if !slices.Contains(seen, text) {
						st.Errorf("bob never saw %s", text)
					}
				}
				arrived := c.arrived()
				if distinct := slices.Compact(slices.Sorted(slices.Values(arrived))); len(distinct) != len(arrived) {
					st.Errorf("some came twice: %q", arrived)
				}
			})
		})
	}
}

// A line that is set aside never shows in the far log, which must not pass for a loss for ever.
func TestALaneGoesOnAfterAParcelOfBadLines(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		c := cross(st)
		ann := st.guest("ann")
		st.say(ann, "bob", "before")
		blank := mailbox.Record{Kind: mailbox.KindReceived, Message: Message{ID: "blank", From: "ann", To: "bob", Text: strings.Repeat(" ", 200_000)}}
		st.ok(st.mail.AppendLines("bob@far", logs.Encode(blank)))
		carry := func() {
			for range 5 {
				c.outbox.Rewind()
				if parcel := c.pack(); len(parcel.Lines) > 0 {
					note, _, err := c.to.Accept("near", parcel, func([]byte, error) {})
					st.ok(err)
					st.ok(c.from.Heed("far", note))
				}
			}
		}
		carry()
		c.restartFar()
		st.say(ann, "bob", "after")
		carry()
		st.same(c.arrived(), "before", "after")
	})
}

func TestABacklogThatComesTwiceIsPassedInOneRound(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		c := cross(st)
		ann := st.guest("ann")
		for _, letter := range "abcd" {
			st.say(ann, "bob", strings.Repeat(string(letter), 200_000))
		}
		restore := st.backUp("bob@far")
		st.say(ann, "bob", "forgotten")
		c.flush()
		restore()
		st.say(ann, "bob", "new")
		c.restartNear()
		for parcel := c.pack(); len(parcel.Lines) > 0; parcel = c.pack() {
			if c.accept(parcel).Gap {
				st.Fatal("a parcel that follows on a repeated one was turned away")
			}
		}
		st.same(c.arrived()[4:], "forgotten", "new")
	})
}
