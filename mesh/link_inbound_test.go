package mesh

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"earshot/logs"
	"earshot/mesh/internal/mailbox"
	"earshot/mesh/replica"
	"earshot/mesh/view"
)

func TestRemoteMailShowsWhateverItSaysOfItsOtherCopies(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		c := cross(st)
		arrive := func(id, name string, recipients ...string) {
			line := logs.Encode(mailbox.Record{Kind: mailbox.KindReceived, Message: Message{ID: id, From: "ann", To: "*", Text: id}, Recipients: recipients})
			c.accept(replica.Parcel{Name: name, Through: id, Settled: true, Lines: []json.RawMessage{line}})
		}
		feed := c.far.feed("")
		arrive("1", "bob", "ghost", "bob")
		arrive("2", "bob", "bob", "cy")
		arrive("2", "cy", "bob", "cy")
		arrive("3", "bob", "cy", "bob")
		arrive("3", "cy", "bob", "cy")
		events, err := feed.Next()
		st.ok(err)
		var ids []string
		for _, event := range events {
			ids = append(ids, event.Entry.ID)
		}
		st.same(ids, "1", "2", "3", "3")
		st.same(c.far.history(view.Query{}), "3", "2", "1")
	})
}

func TestBadLinesAreSetAsideOnceAndWithinABound(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		l := st.link("near")
		var reasons []error
		parcel := replica.Parcel{Name: "bob", Through: "x", Lines: slices.Repeat([]json.RawMessage{[]byte("0")}, 1000)}
		_, stored, err := l.Accept("far", parcel, func(_ []byte, reason error) { reasons = append(reasons, reason) })
		if err != nil || stored || len(reasons) != 1 || !strings.Contains(reasons[0].Error(), "1000 of 1000") {
			st.Fatalf("stored: %v, with %v and %d reasons", stored, err, len(reasons))
		}
		for range 100 {
			err = l.SetAside("far", make([]byte, 5000), reasons[0])
		}
		if kept, _ := os.ReadFile(st.LogPath(replica.QuarantineLog)); err == nil || len(kept) > replica.MaxQuarantine+32<<10 {
			st.Fatalf("%d bytes are kept, and the last error is %v", len(kept), err)
		}
		st.ok(os.Remove(st.LogPath(replica.QuarantineLog)))
		st.ok(l.SetAside("far", nil, reasons[0]))
	})
}

func TestOnlyStoredAgentsArePresent(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		roster := slices.Repeat([]replica.Presence{{Name: "away"}}, replica.MaxShown-1)
		for i := range 3 {
			roster = append(roster, replica.Presence{Name: fmt.Sprint("agent", i), Online: true})
		}
		st.same(st.mirror(st.link("near"), "far", roster), "agent0@far")
	})
}
